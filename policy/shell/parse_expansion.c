/* Parameters, substitutions and arithmetic. */
#include "policy/shell/parser.h"

static void
add_hazard(struct parser *p, struct word_builder *b, const char *why)
{
	word_add_effect(p, b, EFFECT_HAZARD)->text = why;
}

/* From after the opening parenthesis to after the closing one. */
static const struct command *
parse_substitution(struct parser *p, struct word_builder *b, enum effect_kind kind)
{
	struct parser outer = *p;

	parser_descend(p);
	p->outer_heredocs |= p->heredocs != NULL;
	p->heredocs = NULL;
	p->in_substitution = true;
	p->in_braces = false;

	struct effect *effect = word_add_effect(p, b, kind);
	effect->commands = parse_list(p);
	parser_expect(p, ")", "a closing )");
	if (p->heredocs != NULL)
		parser_unsupported(
		    p, "a here-document that starts in a substitution and ends outside it");
	/* bash 5.2 reprints a substitution, and loses a ; after a here-document. */
	if (p->heredocs_seen > outer.heredocs_seen && p->commands_seen > outer.commands_seen + 1)
		add_hazard(p, b,
		    "bash may misread several commands and a here-document in one substitution");

	p->depth = outer.depth;
	p->heredocs = outer.heredocs;
	p->heredocs_end = outer.heredocs_end;
	p->outer_heredocs = outer.outer_heredocs;
	p->in_substitution = outer.in_substitution;
	p->in_braces = outer.in_braces;
	return effect->commands;
}

void
parse_process_substitution(struct parser *p, struct word_builder *b)
{
	size_t start = p->at;
	bool is_output = parser_peek(p) == '>';

	p->script->needs_bash = true;
	parser_accept(p, is_output ? ">(" : "<(");
	if (parser_peek(p) == '(')
		parser_unsupported(p, "<(( without a blank between the parentheses");
	parse_substitution(p, b, is_output ? EFFECT_OUTPUT_COMMANDS : EFFECT_COMMANDS);
	word_add_typed(p, b, SEGMENT_PIPE, start, false);
}

void
parse_backticks(struct parser *p, struct word_builder *b, enum quoting quoting)
{
	size_t start = p->at;
	struct buf inner = { 0 };
	bool continued = false;

	for (p->at++; p->at < p->length && p->text[p->at] != '`'; p->at++) {
		char c = p->text[p->at], next = p->text[p->at + 1];

		if (c == '\\' && next == '\n') {
			continued = true;
			p->at++;
			continue;
		}
		if (c == '\\' && next == '"' && (p->in_braces || quoting == QUOTING_HEREDOC)) {
			parser_unsupported(p, "\\\" in backticks at this place");
			break;
		}
		if (c == '\\' && is_one_of(next, quoting == QUOTING_DOUBLE ? "$`\\\"" : "$`\\"))
			p->at++;
		buf_putc(&inner, p->text[p->at]);
	}
	if (p->at == p->length)
		parser_unexpected(p, "a closing `");
	parser_advance(p);
	if (continued && strpbrk(buf_text(&inner), "#'<") != NULL)
		parser_unsupported(p, "a continued line in backticks");

	struct span within = parser_span(p, start);
	size_t length = inner.length;
	struct parser nested = parser_nested(p, arena_take(p->arena, &inner), length, &within);
	parser_descend(&nested);
	word_add_effect(p, b, EFFECT_COMMANDS)->commands = parse_all(&nested);
	word_add_typed(p, b, SEGMENT_OTHER, start, quoting != QUOTING_NONE);
}

void
parse_arithmetic(struct parser *p, struct word_builder *b, const char *ends)
{
	struct word_builder expression;
	size_t open = 0;

	parser_descend(p);
	word_begin(p, &expression);
	for (char c; (c = parser_peek(p)) != '\0' && (open > 0 || !is_one_of(c, ends));) {
		if (c == '$') {
			parse_dollar(p, &expression, QUOTING_HEREDOC);
		} else if (c == '`') {
			parse_backticks(p, &expression, QUOTING_HEREDOC);
		} else if (c == '"') {
			parser_advance(p);
			word_read_quoted(p, &expression, QUOTING_DOUBLE);
			p->script->needs_bash = true;
		} else if (is_one_of(c, "'\\{}") || (open == 0 && is_one_of(c, ")]"))) {
			parser_unsupported(
			    p, "a single quote, backslash or stray bracket in arithmetic");
		} else {
			open += c == '(' || c == '[';
			open -= c == ')' || c == ']';
			word_add(p, &expression, SEGMENT_TEXT, p->text + p->at, 1, true);
			parser_advance(p);
		}
	}
	word_add_effect(p, b, EFFECT_ARITHMETIC)->expression = word_finish(p, &expression);
	p->depth--;
}

/*
 * Within double quotes, whether '…' quotes anything in ${x…} depends on the operator, and $'…' is
 * expanded once more. Either is taken only if it holds nothing that could matter.
 */
static void
read_ambiguous_quotes(struct parser *p)
{
	struct word_builder piece;

	p->script->needs_bash = true;
	word_begin(p, &piece);
	word_read_piece(p, &piece);

	const struct word *word = word_finish(p, &piece);
	if (!word->literal || strpbrk(word->text, "$`\\\"'{}()") != NULL ||
	    memchr(word->span.text, '"', word->span.length) != NULL)
		parser_unsupported(p, "single quotes around special characters in a quoted ${…}");
}

/* The word after the operator in ${x:-word}, up to the closing brace. */
static void
parse_operand(struct parser *p, struct word_builder *b, enum quoting quoting)
{
	struct word_builder operand;

	word_begin(p, &operand);
	for (char c; (c = parser_peek(p)) != '\0' && c != '}';) {
		bool quoted = quoting != QUOTING_NONE;

		if (quoted && (c == '\'' || parser_sees(p, "$'")))
			read_ambiguous_quotes(p);
		else if (quoted && (parser_sees(p, "<(") || parser_sees(p, ">(")))
			parser_unsupported(p, "<( in a quoted ${…}");
		else if (c == '$')
			parse_dollar(p, &operand, quoting);
		else
			word_read_piece(p, &operand);
	}
	word_take_effects(b, operand.word);
}

static const char *
parse_parameter_name(struct parser *p)
{
	const char *name = parser_name(p);

	if (*name != '\0')
		return name;
	if (is_one_of(parser_peek(p), "@*#?$!-")) {
		name = arena_copy(p->arena, p->text + p->at, 1);
		parser_advance(p);
		if (*name == '$' && is_one_of(parser_peek(p), "({['\""))
			parser_unsupported(p, "this form of ${…}");
		return name;
	}
	if (!is_digit(parser_peek(p)))
		parser_unsupported(p, "this form of ${…}");
	while (is_digit(parser_peek(p)))
		parser_advance(p);
	return "1";
}

static void
parse_parameter_operator(
    struct parser *p, struct word_builder *b, const char *name, enum quoting quoting)
{
	bool colon = parser_accept(p, ":");
	char c = parser_peek(p);

	if (is_one_of(c, "-=?+") || (!colon && is_one_of(c, "#%/^,"))) {
		p->script->needs_bash |= is_one_of(c, "/^,");
		parse_operand(p, b, quoting);
		if (c == '=')
			word_add_effect(p, b, EFFECT_ASSIGNMENT)->text = name;
		return;
	}
	p->script->needs_bash = true;
	if (colon) {
		parse_arithmetic(p, b, "}");
	} else if (parser_accept(p, "@")) {
		if (!is_one_of(parser_peek(p), "QEAKakuUL"))
			add_hazard(p, b, "${x@P} runs what the variable holds");
		parser_name(p);
	} else {
		parser_accept(p, "*");
	}
}

/* From after the ${ to after the closing brace. */
static void
parse_parameter(struct parser *p, struct word_builder *b, size_t start, enum quoting quoting)
{
	bool was_in_braces = p->in_braces;
	enum segment_kind kind = SEGMENT_VARIABLE;

	parser_descend(p);
	p->in_braces = true;
	if (!parser_sees(p, "#}") && parser_accept(p, "#")) {
		kind = SEGMENT_NUMBER;
	} else if (!parser_sees(p, "!}") && parser_accept(p, "!")) {
		add_hazard(p, b, "${!x} can run what the variable holds");
		kind = SEGMENT_OTHER;
	}

	const char *name = parse_parameter_name(p);
	if (kind == SEGMENT_VARIABLE && name_length(name) == 0)
		kind = is_one_of(*name, "#?$") ? SEGMENT_NUMBER : SEGMENT_OTHER;
	if (parser_accept(p, "[")) {
		p->script->needs_bash = true;
		if (!parser_accept(p, "@") && !parser_accept(p, "*"))
			parse_arithmetic(p, b, "]");
		parser_expect(p, "]", "a closing ]");
		kind = kind == SEGMENT_NUMBER ? kind : SEGMENT_OTHER;
	}
	if (parser_peek(p) != '}') {
		parse_parameter_operator(p, b, name, quoting);
		kind = SEGMENT_OTHER;
	}
	parser_expect(p, "}", "a closing }");
	p->in_braces = was_in_braces;
	p->depth--;

	struct segment *segment = word_add_typed(p, b, kind, start, quoting != QUOTING_NONE);
	segment->name = name;
	segment->multiword =
	    kind == SEGMENT_OTHER && memchr(segment->text, '@', segment->length) != NULL;
}

/* What the list prints if it is a bare cat with a here-document that expands nothing; or NULL. */
static const char *
text_of_cat(const struct command *list)
{
	const struct command *cat = list->children;

	if (cat == NULL || cat->next != NULL || cat->kind != COMMAND_SIMPLE ||
	    cat->assignments != NULL || cat->words == NULL || cat->words->next != NULL ||
	    !cat->words->literal || strcmp(cat->words->text, "cat") != 0)
		return NULL;

	const struct redirect *input = cat->redirects;
	if (input == NULL || input->next != NULL || !name_in("<< <<-", input->symbol) ||
	    input->descriptor != 0 || input->variable != NULL || !input->target->literal)
		return NULL;
	return input->target->text;
}

static void
parse_command_substitution(
    struct parser *p, struct word_builder *b, size_t start, enum quoting quoting)
{
	const char *text = text_of_cat(parse_substitution(p, b, EFFECT_COMMANDS));

	/* bash's versions disagree on continued lines here. */
	if (text != NULL && p->may_trust_cat && quoting == QUOTING_DOUBLE && !p->in_braces &&
	    memmem(p->text + start, p->at - start, "\\\n", 2) == NULL) {
		size_t length = strlen(text);

		while (length > 0 && text[length - 1] == '\n')
			length--;
		word_add(p, b, SEGMENT_TEXT, text, length, true);
		p->script->trusts_cat = true;
		return;
	}

	struct segment *segment =
	    word_add_typed(p, b, SEGMENT_OTHER, start, quoting != QUOTING_NONE);
	if (segment->length == strlen("$(pwd)") &&
	    memcmp(segment->text, "$(pwd)", segment->length) == 0) {
		segment->kind = SEGMENT_VARIABLE;
		segment->name = "PWD";
	}
}

void
parse_dollar(struct parser *p, struct word_builder *b, enum quoting quoting)
{
	size_t start = p->at;
	bool quoted = quoting != QUOTING_NONE;

	parser_advance(p);
	char c = parser_peek(p);
	if (parser_accept(p, "((")) {
		parse_arithmetic(p, b, ")");
		parser_expect(p, "))", "a closing )); write $( ( for a subshell");
		word_add_typed(p, b, SEGMENT_NUMBER, start, quoted);
	} else if (parser_accept(p, "(")) {
		parse_command_substitution(p, b, start, quoting);
	} else if (parser_accept(p, "{")) {
		parse_parameter(p, b, start, quoting);
	} else if (c == '[') {
		parser_unsupported(p, "$[…]");
	} else if (!quoted && is_one_of(c, "'\"")) {
		p->script->needs_bash = true;
		parser_advance(p);
		if (c == '\'')
			word_read_ansi(p, b);
		else
			word_read_quoted(p, b, QUOTING_DOUBLE);
	} else if (is_letter(c) || c == '_') {
		const char *name = parser_name(p);
		word_add_typed(p, b, SEGMENT_VARIABLE, start, quoted)->name = name;
	} else if (is_one_of(c, DIGITS "@*#?$!-")) {
		parser_advance(p);
		if (c == '$' && is_one_of(parser_peek(p), "({['"))
			parser_unsupported(p, "$$ right before a bracket or a quote");
		word_add_typed(
		    p, b, is_one_of(c, "#?$") ? SEGMENT_NUMBER : SEGMENT_OTHER, start, quoted)
		    ->multiword = c == '@';
	} else if (p->in_braces) {
		/* Quotes are removed from the operand first, so "${x:-"$"(…)}" runs a command. */
		parser_unsupported(p, "a lone $ in ${…}");
	} else {
		b->lone_dollar |= !quoted;
		word_add(p, b, SEGMENT_TEXT, p->text + start, 1, quoted);
	}
}
