/* Lists, pipelines and simple commands. */
#include "policy/shell/parser.h"

#define CLOSING_KEYWORDS "} then elif else fi do done esac"
#define KEYWORDS CLOSING_KEYWORDS " { ! if while until for select case in function coproc [[ ]]"
#define DECLARING_BUILTINS "declare typeset local export readonly"

struct command *
parser_new_command(struct parser *p, enum command_kind kind)
{
	struct command *command = ARENA_NEW(p->arena, struct command);

	command->kind = kind;
	return command;
}

static struct command *
command_around(struct parser *p, enum command_kind kind, struct command *children, size_t start)
{
	struct command *command = parser_new_command(p, kind);

	command->children = children;
	command->span = parser_span(p, start);
	return command;
}

/* From after the opening parenthesis of name=(…). Only the effects of the elements are kept. */
static void
parse_array(struct parser *p, struct word_builder *b)
{
	size_t start = p->at - 1;

	p->script->needs_bash = true;
	if (p->heredocs != NULL)
		parser_unsupported(p, "an array before a here-document's text");
	for (parser_skip_newlines(p); !parser_accept(p, ")"); parser_skip_newlines(p)) {
		if (parser_peek(p) == '[')
			parser_unsupported(p, "a subscript in an array's list");
		word_take_effects(b, parse_word(p));
		if (p->script->error != NULL)
			return;
	}
	if (!parser_at_word_end(p))
		parser_unexpected(p, "a blank after the array");
	word_add_typed(p, b, SEGMENT_OTHER, start, false);
}

/* Most words are told from an assignment without copying their start. */
static bool
may_be_assignment(const struct parser *p)
{
	size_t length = name_length(p->text + p->at);

	return length > 0 && is_one_of(p->text[p->at + length], "=+[\\");
}

/* NULL, with nothing read, unless an assignment starts here. */
static struct assignment *
parse_assignment(struct parser *p)
{
	size_t start = p->at, token_end = p->token_end;
	struct word_builder b;

	if (!may_be_assignment(p))
		return NULL;

	struct assignment *assignment = ARENA_NEW(p->arena, struct assignment);
	assignment->name = parser_name(p);
	word_begin(p, &b);
	bool subscripted = parser_accept(p, "[");
	if (subscripted) {
		if (!is_digit(parser_peek(p)) ||
		    p->text[p->at + strspn(p->text + p->at, DIGITS)] != ']')
			word_add_effect(p, &b, EFFECT_HAZARD)->text =
			    "bash evaluates a subscript as code";
		parse_arithmetic(p, &b, "]");
		parser_accept(p, "]");
	}
	bool appends = parser_accept(p, "+=");
	if (!appends && !parser_accept(p, "=")) {
		if (subscripted) {
			parser_unsupported(p, "a program's name with [ in it");
		} else if (p->script->error == NULL) {
			p->at = start;
			p->token_end = token_end;
		}
		return NULL;
	}
	p->script->needs_bash |= subscripted || appends;
	b.start = p->at;
	bool array = parser_accept(p, "(");
	if (array)
		parse_array(p, &b);
	while (!parser_at_word_end(p))
		word_read_piece(p, &b);
	assignment->partial = subscripted || appends || array;
	assignment->value = word_finish(p, &b);
	return assignment;
}

static struct word *
parse_argument(struct parser *p, const struct word *program)
{
	struct word_builder b;

	word_begin(p, &b);
	while (!parser_at_word_end(p))
		word_read_piece(p, &b);
	if (parser_peek(p) == '(' && program != NULL && p->text[p->at - 1] == '=' &&
	    name_in(DECLARING_BUILTINS, program->text)) {
		parser_advance(p);
		parse_array(p, &b);
	}
	return word_finish(p, &b);
}

/* After a redirection it is no keyword, but it becomes one when bash reprints a substitution. */
static void
refuse_keyword(struct parser *p, const struct command *command)
{
	const struct word *program = command->words;

	if (program != NULL && !program->quoted &&
	    (name_in(KEYWORDS, program->text) ||
		(command->redirects != NULL && strcmp(program->text, "time") == 0)))
		parser_fail(
		    p, arena_printf(p->arena, "syntax error: `%s` is out of place", program->text));
}

static bool
picks_programs(const char *text)
{
	return name_in_n("PATH BASH_CMDS BASH_ALIASES", text, name_length(text));
}

static bool
may_redefine(const struct command *command)
{
	const struct word *program = command->words;

	for (const struct assignment *a = command->assignments; a != NULL; a = a->next)
		if (picks_programs(a->name))
			return true;
	for (const struct word *word = program; word != NULL; word = word->next)
		if (picks_programs(word->text) && strchr(word->text, '\n') == NULL)
			return true;
	return program != NULL &&
	    (!program->literal ||
		name_in("alias hash enable source . eval trap command builtin", program->text));
}

static struct command *
parse_simple(struct parser *p)
{
	struct command *command = parser_new_command(p, COMMAND_SIMPLE);
	struct word **words = &command->words;
	struct assignment **assignments = &command->assignments;
	struct redirect **redirects = &command->redirects;

	p->commands_seen++;
	for (;; parser_skip_blanks(p)) {
		if (parser_at_redirect(p)) {
			*redirects = parse_redirect(p, NULL);
			redirects = &(*redirects)->next;
			continue;
		}
		if (parser_at_word_end(p))
			break;
		if (command->words == NULL && (*assignments = parse_assignment(p)) != NULL) {
			assignments = &(*assignments)->next;
			continue;
		}

		struct word *word = parse_argument(p, command->words);
		if (word_names_descriptor(p, word)) {
			*redirects = parse_redirect(p, word);
			redirects = &(*redirects)->next;
			continue;
		}
		*words = word;
		words = &word->next;
		if (word == command->words)
			refuse_keyword(p, command);
	}
	p->script->may_redefine |= may_redefine(command);
	if (command->assignments != NULL || command->redirects != NULL)
		return command;
	if (command->words == NULL)
		parser_unexpected(p, "a command");
	else if (command->words->next == NULL && parser_peek(p) == '(')
		return parse_function_body(p);
	return command;
}

static void
parse_trailing_redirects(struct parser *p, struct command *command)
{
	for (struct redirect **end = &command->redirects;; end = &(*end)->next) {
		const struct word *descriptor = NULL;

		parser_skip_blanks(p);
		if (is_one_of(parser_peek(p), DIGITS "{")) {
			descriptor = parse_word(p);
			if (!word_names_descriptor(p, descriptor))
				parser_unexpected(p, "a redirection");
		}
		if (!parser_at_redirect(p))
			return;
		*end = parse_redirect(p, descriptor);
	}
}

struct command *
parse_command(struct parser *p)
{
	parser_skip_blanks(p);

	size_t start = p->at;
	struct command *command = parse_compound(p);
	if (command != NULL)
		parse_trailing_redirects(p, command);
	else
		command = parse_simple(p);
	command->span = parser_span(p, start);
	return command;
}

static struct command *parse_pipeline(struct parser *p);

/* NULL, with nothing read, unless the keyword `time` starts here. */
static struct command *
parse_timed(struct parser *p)
{
	size_t start = p->at;

	if (!parser_accept_keyword(p, "time"))
		return NULL;

	struct word *keyword = ast_word(p->arena, "time", true);
	keyword->span = parser_span(p, start);
	parser_accept_keyword(p, "-p");
	parser_accept_keyword(p, "--");
	parser_skip_blanks(p);
	/* With other options, or alone, it is judged as the program of that name. */
	if ((is_one_of(parser_peek(p), "-\n;&|)") && !parser_at_redirect(p)) ||
	    parser_peek(p) == '\0') {
		p->at = p->script->error == NULL ? start : p->length;
		return NULL;
	}
	p->script->needs_bash = true;
	parser_descend(p);
	struct command *command = command_around(p, COMMAND_TIME, parse_pipeline(p), start);
	command->words = keyword;
	p->depth--;
	return command;
}

static bool
accept_pipe(struct parser *p)
{
	parser_skip_blanks(p);
	if (parser_accept(p, "|&"))
		return p->script->needs_bash = true;
	return !parser_sees(p, "||") && parser_accept(p, "|");
}

static struct command *
parse_pipeline(struct parser *p)
{
	bool negated = false;

	parser_skip_blanks(p);
	size_t start = p->at;
	while (parser_accept_keyword(p, "!"))
		negated = !negated;

	struct command *first = parse_timed(p);
	if (first == NULL) {
		first = parse_command(p);
		for (struct command *last = first; accept_pipe(p); last = last->next) {
			parser_skip_newlines(p);
			last->next = parse_command(p);
		}
		if (first->next != NULL)
			first = command_around(p, COMMAND_PIPELINE, first, start);
	}
	return negated ? command_around(p, COMMAND_NOT, first, start) : first;
}

/* Pipelines joined by && and ||, as a chain of items. */
static struct command *
parse_conditional(struct parser *p)
{
	struct command *first = parse_pipeline(p);

	for (struct command *last = first;; last = last->next) {
		parser_skip_blanks(p);
		bool both = parser_accept(p, "&&");
		if (!both && !parser_accept(p, "||"))
			return first;
		parser_skip_newlines(p);
		last->next = parse_pipeline(p);
		last->next->separator = both ? SEPARATOR_AND : SEPARATOR_OR;
	}
}

static bool
at_list_end(struct parser *p)
{
	char c = parser_peek(p);

	return c == '\0' || c == ')' || c == ';' || p->script->error != NULL ||
	    (is_one_of(c, "}tefd") && parser_sees_keyword(p, CLOSING_KEYWORDS));
}

struct command *
parse_list(struct parser *p)
{
	struct command *list = parser_new_command(p, COMMAND_LIST), **end = &list->children;

	for (;;) {
		bool new_line = parser_skip_newlines(p);
		if (at_list_end(p))
			return list;

		size_t start = p->at;
		struct command *items = parse_conditional(p);
		bool background = parser_accept(p, "&");
		if (background)
			items = command_around(p, COMMAND_SUBSHELL,
			    command_around(p, COMMAND_LIST, items, start), start);
		items->separator = new_line ? SEPARATOR_NEWLINE : SEPARATOR_SEQUENCE;
		*end = items;
		while (*end != NULL)
			end = &(*end)->next;
		if (background || parser_peek(p) == '\n')
			continue;
		if (parser_sees(p, ";;") || parser_sees(p, ";&") || !parser_accept(p, ";"))
			return list;
	}
}

struct command *
parse_all(struct parser *p)
{
	struct command *list = parse_list(p);

	if (parser_peek(p) != '\0')
		parser_unexpected(p, "a command or the end of the line");
	if (p->heredocs != NULL)
		parser_unexpected(p, "the text of a here-document");
	return list;
}
