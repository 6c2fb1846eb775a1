#include "policy/shell/parser.h"

#include "lib/text.h"
#include "protocol/tools/catalog.h"

void
parser_fail(struct parser *p, const char *why)
{
	if (p->script->error == NULL)
		p->script->error = why;
	p->at = p->length;
}

void
parser_unexpected(struct parser *p, const char *wanted)
{
	if (p->script->error != NULL) {
		p->at = p->length;
	} else if (parser_peek(p) == '\0') {
		parser_fail(
		    p, arena_printf(p->arena, "the line is unfinished: %s is missing", wanted));
	} else {
		char *found = text_escaped(p->text + p->at, 20);
		parser_fail(
		    p, arena_printf(p->arena, "syntax error at `%s`: expected %s", found, wanted));
		free(found);
	}
}

void
parser_unsupported(struct parser *p, const char *what)
{
	parser_fail(p, arena_printf(p->arena, "%s cannot be judged; write it more plainly", what));
}

char
parser_peek(struct parser *p)
{
	while (p->text[p->at] == '\\' && p->text[p->at + 1] == '\n') {
		p->at += 2;
		if (p->at == p->length)
			parser_fail(p, "the line is unfinished: it ends in a backslash");
	}
	return p->text[p->at];
}

void
parser_advance(struct parser *p)
{
	if (p->at < p->length)
		p->token_end = ++p->at;
}

/* Where `symbol` ends if it stands at `at`, or else 0. */
static size_t
symbol_end(const struct parser *p, size_t at, const char *symbol)
{
	for (; *symbol != '\0'; symbol++, at++) {
		while (p->text[at] == '\\' && p->text[at + 1] == '\n')
			at += 2;
		if (p->text[at] != *symbol)
			return 0;
	}
	return at;
}

bool
parser_sees(struct parser *p, const char *symbol)
{
	return parser_peek(p) == *symbol && symbol_end(p, p->at, symbol) != 0;
}

bool
parser_accept(struct parser *p, const char *symbol)
{
	size_t end = parser_peek(p) == *symbol ? symbol_end(p, p->at, symbol) : 0;

	if (end != 0)
		p->token_end = p->at = end;
	return end != 0;
}

void
parser_expect(struct parser *p, const char *symbol, const char *wanted)
{
	if (!parser_accept(p, symbol))
		parser_unexpected(p, wanted);
}

bool
parser_at_word_end(struct parser *p)
{
	char c = parser_peek(p);

	if (c == '<' || c == '>')
		return symbol_end(p, p->at + 1, "(") == 0;
	return c == '\0' || is_one_of(c, " \t\n;&|()");
}

bool
parser_accept_keyword(struct parser *p, const char *keyword)
{
	parser_skip_blanks(p);

	size_t at = p->at, token_end = p->token_end;
	if (!parser_accept(p, keyword))
		return false;
	if (parser_at_word_end(p))
		return true;
	p->at = at;
	p->token_end = token_end;
	return false;
}

bool
parser_sees_keyword(struct parser *p, const char *list)
{
	char word[sizeof("function") + 1];
	size_t length = 0;

	parser_skip_blanks(p);
	size_t at = p->at;
	while (length < sizeof(word) && !parser_at_word_end(p))
		word[length++] = p->text[p->at++];
	p->at = p->script->error == NULL ? at : p->length;
	return name_in_n(list, word, length);
}

void
parser_expect_keyword(struct parser *p, const char *keyword)
{
	if (!parser_accept_keyword(p, keyword))
		parser_unexpected(p, arena_printf(p->arena, "`%s`", keyword));
}

const char *
parser_name(struct parser *p)
{
	if (is_digit(parser_peek(p)))
		return "";

	size_t start = p->at, length = 0;
	for (; is_name_char(parser_peek(p)); length++)
		parser_advance(p);

	char *name = arena_alloc(p->arena, length + 1);
	for (size_t i = 0; i < length; start++)
		if (is_name_char(p->text[start]))
			name[i++] = p->text[start];
	return name;
}

void
parser_skip_blanks(struct parser *p)
{
	while (parser_peek(p) == ' ' || parser_peek(p) == '\t')
		p->at++;
	if (parser_peek(p) == '#')
		p->at += strcspn(p->text + p->at, "\n");
}

bool
parser_skip_newlines(struct parser *p)
{
	bool any = false;

	for (parser_skip_blanks(p); parser_peek(p) == '\n'; parser_skip_blanks(p)) {
		p->at++;
		parse_heredocs(p);
		any = true;
	}
	return any;
}

void
parser_descend(struct parser *p)
{
	if (++p->depth > AST_MAX_DEPTH)
		parser_fail(p, "the line is nested more than 16 deep");
}

struct span
parser_span(const struct parser *p, size_t start)
{
	size_t end = p->token_end > start ? p->token_end : start;

	return (struct span){
		.text = p->text + start,
		.length = end - start,
		.start = p->within != NULL ? p->within->start : start,
		.end = p->within != NULL ? p->within->end : end,
	};
}

struct parser
parser_nested(
    const struct parser *outer, const char *text, size_t length, const struct span *within)
{
	struct parser p = { .arena = outer->arena,
		.script = outer->script,
		.text = text,
		.length = length,
		.within = within,
		.depth = outer->depth };

	if (p.script->error != NULL)
		p.at = length;
	return p;
}

/* A terminal or a reader would take a control character differently from the parser. */
struct script *
ast_check_text(struct arena *arena, const char *text, size_t length)
{
	struct script *script = ARENA_NEW(arena, struct script);

	if (length > COMMAND_MAX_BYTES)
		script->error = "the line is longer than 64 KiB";
	for (size_t at = 0, size; at < length && script->error == NULL; at += size) {
		uint32_t c = (unsigned char)text[at];

		size = 1;
		if ((c >= ' ' && c < 0x7f) || c == '\n' || c == '\t')
			continue;
		size = utf8_decode(text + at, length - at, &c);
		if (size == 0)
			script->error = "the line is not valid UTF-8";
		else if (unicode_is_control(c))
			script->error = arena_printf(arena,
			    "the line holds the control character U+%04X; only newline and tab may be sent",
			    c);
		else
			script->deceptive |= unicode_is_deceptive(c);
	}
	script->commands = ARENA_NEW(arena, struct command);
	script->commands->kind = COMMAND_LIST;
	return script;
}

static struct script *
parse_script(struct arena *arena, const char *text, size_t length, const struct span *within,
    int depth, bool may_trust_cat)
{
	struct script *script = ast_check_text(arena, text, length);
	struct parser p = { .arena = arena,
		.script = script,
		.text = text,
		.length = length,
		.within = within,
		.depth = depth,
		.may_trust_cat = may_trust_cat };

	if (script->error == NULL)
		script->commands = parse_all(&p);
	return script;
}

struct script *
ast_parse(
    struct arena *arena, const char *text, size_t length, const struct span *within, int depth)
{
	/* Of a line inside another, it is not known what that one has made of cat. */
	struct script *script = parse_script(arena, text, length, within, depth, within == NULL);

	return script->trusts_cat && script->may_redefine
	    ? parse_script(arena, text, length, within, depth, false)
	    : script;
}
