/* Words and their quoting. */
#include "lib/text.h"
#include "policy/shell/parser.h"

static struct word *
word_new(struct arena *arena)
{
	struct cached_word {
		struct word word;
		struct word_cache cache;
	} *both = ARENA_NEW(arena, struct cached_word);

	both->word.cache = &both->cache;
	return &both->word;
}

struct word *
ast_word(struct arena *arena, const char *text, bool literal)
{
	struct word *word = word_new(arena);

	word->segments = ARENA_NEW(arena, struct segment);
	*word->segments = (struct segment){ .kind = literal ? SEGMENT_TEXT : SEGMENT_OTHER,
		.quoted = literal,
		.text = text,
		.length = strlen(text) };
	word->span = (struct span){ .text = text, .length = strlen(text) };
	word->text = text;
	word->literal = literal;
	return word;
}

void
word_begin(struct parser *p, struct word_builder *b)
{
	parser_peek(p);
	*b = (struct word_builder){ .word = word_new(p->arena), .start = p->at };
	b->effects_end = &b->word->effects;
}

struct segment *
word_add(struct parser *p, struct word_builder *b, enum segment_kind kind, const char *text,
    size_t length, bool quoted)
{
	struct segment *last = b->last;

	b->word->quoted |= quoted;
	if (kind == SEGMENT_TEXT && last != NULL && last->kind == kind && last->quoted == quoted &&
	    last->text + last->length == text) {
		last->length += length;
		return last;
	}
	b->last = ARENA_NEW(p->arena, struct segment);
	*b->last =
	    (struct segment){ .kind = kind, .quoted = quoted, .text = text, .length = length };
	*(last != NULL ? &last->next : &b->word->segments) = b->last;
	return b->last;
}

/* Adds what has been read since `start`, as it was typed. */
struct segment *
word_add_typed(
    struct parser *p, struct word_builder *b, enum segment_kind kind, size_t start, bool quoted)
{
	struct span span = parser_span(p, start);

	return word_add(p, b, kind, span.text, span.length, quoted);
}

struct effect *
word_add_effect(struct parser *p, struct word_builder *b, enum effect_kind kind)
{
	struct effect *effect = ARENA_NEW(p->arena, struct effect);

	effect->kind = kind;
	*b->effects_end = effect;
	b->effects_end = &effect->next;
	return effect;
}

void
word_take_effects(struct word_builder *b, const struct word *from)
{
	*b->effects_end = from->effects;
	while (*b->effects_end != NULL)
		b->effects_end = &(*b->effects_end)->next;
}

static void
take_character(struct parser *p, struct word_builder *b, bool quoted)
{
	if (p->at < p->length)
		word_add(p, b, SEGMENT_TEXT, p->text + p->at, 1, quoted);
	parser_advance(p);
}

static void
read_single_quoted(struct parser *p, struct word_builder *b)
{
	size_t length = strcspn(p->text + p->at, "'");

	word_add(p, b, SEGMENT_TEXT, p->text + p->at, length, true);
	p->at += length;
	if (p->at == p->length)
		parser_unexpected(p, "a closing '");
	parser_advance(p);
}

/* From after the opening quote to after the closing one; in a here-document, to the end. */
void
word_read_quoted(struct parser *p, struct word_builder *b, enum quoting quoting)
{
	const char *escapable = quoting == QUOTING_DOUBLE ? "$`\\\"" : "$`\\";

	word_add(p, b, SEGMENT_TEXT, p->text + p->at, 0, true);
	for (char c; (c = parser_peek(p)) != '\0';) {
		if (c == '"' && quoting == QUOTING_DOUBLE) {
			parser_advance(p);
			return;
		}
		if (c == '$') {
			parse_dollar(p, b, quoting);
		} else if (c == '`') {
			parse_backticks(p, b, quoting);
		} else {
			p->at += c == '\\' && is_one_of(p->text[p->at + 1], escapable);
			take_character(p, b, true);
		}
	}
	if (quoting == QUOTING_DOUBLE)
		parser_unexpected(p, "a closing \"");
}

static uint32_t
read_digits(const char **at, const char *end, unsigned base, int most)
{
	static const char digits[] = DIGITS "abcdef";
	uint32_t value = 0;

	for (; most > 0 && *at < end; most--, (*at)++) {
		const char *digit = memchr(digits, is_letter(**at) ? **at | 0x20 : **at, base);
		if (digit == NULL)
			break;
		value = value * base + (uint32_t)(digit - digits);
	}
	return value;
}

/* Decodes the escape after a backslash. False if its value depends on bash's version or locale. */
static bool
decode_escape(const char **at, const char *end, struct buf *out)
{
	static const char letters[] = "abeEfnrtv\\'\"?", values[] = "\a\b\033\033\f\n\r\t\v\\'\"?";
	char c = **at;
	uint32_t value;

	if (is_one_of(c, letters)) {
		value = (uint32_t)values[strchr(letters, *(*at)++) - letters];
	} else if (c >= '0' && c <= '7') {
		value = read_digits(at, end, 8, 3) & 0xff;
	} else if (is_one_of(c, "xuU")) {
		const char *digits = ++*at;
		value = read_digits(at, end, 16, c == 'x' ? 2 : c == 'u' ? 4 : 8);
		if (*at == digits || (c != 'x' && value > 0x7f))
			return false;
	} else {
		buf_putc(out, '\\');
		return c != 'c';
	}
	buf_putc(out, (char)value);
	/* bash marks quoted text with the last two. */
	return value != 0 && value != 0x01 && value != 0x7f;
}

/* From after the $' to after the closing quote. */
void
word_read_ansi(struct parser *p, struct word_builder *b)
{
	const char *start = p->text + p->at, *end = start;
	struct buf decoded = { 0 };
	bool certain = true;

	while (*end != '\0' && *end != '\'')
		end += end[0] == '\\' && end[1] != '\0' ? 2 : 1;
	p->at = (size_t)(end - p->text);
	if (*end == '\0') {
		parser_unexpected(p, "a closing '");
		return;
	}
	parser_advance(p);
	for (const char *at = start; at < end && certain;) {
		if (*at++ == '\\')
			certain = decode_escape(&at, end, &decoded);
		else
			buf_putc(&decoded, at[-1]);
	}

	size_t length = decoded.length;
	const char *text = arena_take(p->arena, &decoded);
	if (certain && utf8_valid(text, length)) {
		word_add(p, b, SEGMENT_TEXT, text, length, true);
	} else {
		text = arena_printf(p->arena, "$'%.*s'", (int)(end - start), start);
		word_add(p, b, SEGMENT_OTHER, text, strlen(text), true);
	}
}

/* One character, quoted string or expansion, outside quotes. */
void
word_read_piece(struct parser *p, struct word_builder *b)
{
	char c = parser_peek(p);

	if (c == '\'') {
		parser_advance(p);
		read_single_quoted(p, b);
	} else if (c == '"') {
		parser_advance(p);
		word_read_quoted(p, b, QUOTING_DOUBLE);
	} else if (c == '\\') {
		if (++p->at == p->length)
			parser_fail(p, "the line is unfinished: it ends in a backslash");
		take_character(p, b, true);
	} else if (c == '$') {
		parse_dollar(p, b, QUOTING_NONE);
	} else if (c == '`') {
		parse_backticks(p, b, QUOTING_NONE);
	} else if ((c == '<' || c == '>') && !parser_at_word_end(p)) {
		parse_process_substitution(p, b);
	} else {
		take_character(p, b, false);
	}
}

/* A range such as {Z..a} yields backticks and backslashes, which bash then acts on. */
static bool
has_mixed_range(const char *shape)
{
	for (const char *at = strchr(shape, '{'); at != NULL; at = strchr(at + 1, '{'))
		if (is_letter(at[1]) && at[2] == '.' && at[3] == '.' && is_letter(at[4]) &&
		    (at[1] & 0x20) != (at[4] & 0x20) && is_one_of(at[5], ".}"))
			return true;
	return false;
}

/* Finds globs, braces and tildes in a copy of the word in which only unquoted text shows. */
static void
find_patterns(struct parser *p, struct word_builder *b, size_t length)
{
	struct word *word = b->word;
	char *shape = arena_copy(p->arena, word->text, length), *at = shape;

	for (const struct segment *s = word->segments; s != NULL; at += s->length, s = s->next)
		if (s->kind != SEGMENT_TEXT || s->quoted)
			memset(at, '"', s->length);

	const char *bracket = strchr(shape, '['), *open = strchr(shape, '{');
	const char *close = strrchr(shape, '}');
	word->has_glob =
	    strpbrk(shape, "*?") != NULL || (bracket != NULL && strchr(bracket, ']') != NULL);
	word->has_tilde = shape[0] == '~' ||
	    (name_length(shape) > 0 && is_one_of(shape[name_length(shape)], "=+[") &&
		(strstr(shape, "=~") != NULL || strstr(shape, ":~") != NULL));
	if (open == NULL || close == NULL || close < open)
		return;
	word->has_braces = memchr(open, ',', (size_t)(close - open)) != NULL ||
	    memmem(open, (size_t)(close - open), "..", 2) != NULL;
	p->script->needs_bash |= word->has_braces;
	/* Braces are expanded first, so {$,}{x@P} would make an expansion that nobody saw. */
	if (word->has_braces && (b->lone_dollar || has_mixed_range(shape)))
		parser_unsupported(p, "a brace expansion that can yield $, ` or \\");
}

struct word *
word_finish(struct parser *p, struct word_builder *b)
{
	struct word *word = b->word;
	size_t length = 0;

	for (const struct segment *s = word->segments; s != NULL; s = s->next)
		length += s->length;

	char *text = arena_alloc(p->arena, length + 1), *at = text;
	word->literal = true;
	for (const struct segment *s = word->segments; s != NULL; at += s->length, s = s->next) {
		memcpy(at, s->text, s->length);
		word->literal &= s->kind == SEGMENT_TEXT;
	}
	word->text = text;
	word->span = parser_span(p, b->start);
	if (strpbrk(text, "*?[{~") != NULL)
		find_patterns(p, b, length);
	word->literal &= !word->has_glob && !word->has_braces;
	return word;
}

struct word *
parse_word(struct parser *p)
{
	struct word_builder b;

	parser_skip_blanks(p);
	word_begin(p, &b);
	if (parser_at_word_end(p))
		parser_unexpected(p, "a word");
	while (!parser_at_word_end(p))
		word_read_piece(p, &b);
	return word_finish(p, &b);
}

/* After =~, a word also holds | and anything in parentheses. */
struct word *
parse_regex_word(struct parser *p)
{
	struct word_builder b;
	size_t open = 0;

	parser_skip_blanks(p);
	word_begin(p, &b);
	for (char c; (c = parser_peek(p)) != '\0';) {
		if (open == 0 && c != '(' && c != '|' && parser_at_word_end(p))
			break;
		open += c == '(';
		open -= c == ')';
		word_read_piece(p, &b);
	}
	if (b.last == NULL)
		parser_unexpected(p, "a regex");
	return word_finish(p, &b);
}
