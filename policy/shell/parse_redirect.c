/* Redirections and here-documents. */
#include "policy/shell/parser.h"

struct heredoc {
	struct heredoc *next;
	struct redirect *redirect; /* its target is the delimiter, until the text replaces it */
	bool strips_tabs;
};

/* Longer symbols come before those that they start with. */
static const struct {
	const char *symbol;
	enum redirect_kind kind;
	bool needs_bash;
} symbols[] = {
	{ "<<<", REDIRECT_TEXT, true },
	{ "<<-", REDIRECT_TEXT },
	{ "<<", REDIRECT_TEXT },
	{ "<&", REDIRECT_COPY },
	{ "<>", REDIRECT_WRITE },
	{ "<", REDIRECT_READ },
	{ "&>>", REDIRECT_WRITE, true },
	{ "&>", REDIRECT_WRITE, true },
	{ ">&", REDIRECT_COPY },
	{ ">>", REDIRECT_WRITE },
	{ ">|", REDIRECT_WRITE },
	{ ">", REDIRECT_WRITE },
};

bool
parser_at_redirect(struct parser *p)
{
	char c = parser_peek(p);

	return c == '&' ? parser_sees(p, "&>") : (c == '<' || c == '>') && parser_at_word_end(p);
}

/* Whether a word that was just read is the 2 of 2> or the {name} of {name}>. */
bool
word_names_descriptor(struct parser *p, const struct word *word)
{
	const char *text = word->text;

	if (!is_one_of(parser_peek(p), "<>") || *text == '\0')
		return false;

	bool plain = word->literal && !word->quoted;
	if (plain && text[strspn(text, DIGITS)] == '\0') {
		if (strlen(text) > 4)
			parser_unsupported(p, "a descriptor above 9999");
		p->script->needs_bash |= text[1] != '\0';
		return true;
	}
	size_t length = text[0] == '{' ? name_length(text + 1) : 0;
	if (length > 0 && text[length + 1] == '[')
		parser_unsupported(p, "a descriptor kept in an array");
	return plain && length > 0 && strcmp(text + 1 + length, "}") == 0;
}

static void
queue_heredoc(struct parser *p, struct redirect *redirect)
{
	const struct span *typed = &redirect->target->span;
	struct heredoc *heredoc = ARENA_NEW(p->arena, struct heredoc);

	if (strpbrk(redirect->target->text, "$`\\\n\t()") != NULL ||
	    memchr(typed->text, '$', typed->length) != NULL || *redirect->target->text == '\0')
		parser_unsupported(p, "this delimiter of a here-document");
	heredoc->redirect = redirect;
	heredoc->strips_tabs = strcmp(redirect->symbol, "<<-") == 0;
	*(p->heredocs == NULL ? &p->heredocs : p->heredocs_end) = heredoc;
	p->heredocs_end = &heredoc->next;
	p->heredocs_seen++;
}

struct redirect *
parse_redirect(struct parser *p, const struct word *descriptor)
{
	struct redirect *redirect = ARENA_NEW(p->arena, struct redirect);
	size_t i = 0;

	while (!parser_accept(p, symbols[i].symbol) && i + 1 < COUNT_OF(symbols))
		i++;
	redirect->kind = symbols[i].kind;
	redirect->symbol = symbols[i].symbol;
	redirect->descriptor = redirect->symbol[0] != '<';
	p->script->needs_bash |= symbols[i].needs_bash;
	if (descriptor != NULL && descriptor->text[0] == '{') {
		redirect->variable =
		    arena_copy(p->arena, descriptor->text + 1, strlen(descriptor->text) - 2);
		p->script->needs_bash = true;
	} else if (descriptor != NULL) {
		redirect->descriptor = (int)strtol(descriptor->text, NULL, 10);
	}

	parser_skip_blanks(p);
	/* Here the dash is a word by itself: >&-ls runs ls. */
	if (redirect->kind == REDIRECT_COPY && parser_accept(p, "-")) {
		p->script->needs_bash |= !parser_at_word_end(p);
		redirect->target = ast_word(p->arena, "-", true);
		return redirect;
	}
	redirect->target = parse_word(p);
	if (redirect->kind == REDIRECT_TEXT && strcmp(redirect->symbol, "<<<") != 0)
		queue_heredoc(p, redirect);
	return redirect;
}

/* Appends one line without its newline. Continued lines are joined before anything else is done. */
static void
read_line(struct parser *p, bool joins, struct buf *out)
{
	while (p->at < p->length && p->text[p->at] != '\n') {
		size_t size = joins && p->text[p->at] == '\\' && p->at + 1 < p->length ? 2 : 1;

		if (size == 2 && p->text[p->at + 1] == '\n')
			p->script->needs_bash = true;
		else
			buf_append(out, p->text + p->at, size);
		p->at += size;
	}
	p->at += p->at < p->length;
}

static void
read_heredoc_text(struct parser *p, const struct heredoc *heredoc, struct buf *text)
{
	const struct word *delimiter = heredoc->redirect->target;
	size_t length = strlen(delimiter->text);
	struct buf line = { 0 };

	for (;;) {
		if (p->at == p->length) {
			parser_unexpected(p, "the end of a here-document");
			break;
		}
		buf_truncate(&line, 0);
		read_line(p, !delimiter->quoted, &line);

		const char *content = buf_text(&line);
		content += heredoc->strips_tabs ? strspn(content, "\t") : 0;
		if (strcmp(content, delimiter->text) == 0)
			break;
		/* In a substitution bash also ends the text at such a line. */
		if (p->in_substitution && strncmp(content, delimiter->text, length) == 0 &&
		    strchr(content, ')') != NULL)
			parser_unsupported(p, "a ) on the line of a here-document's delimiter");
		buf_puts(text, content);
		buf_putc(text, '\n');
	}
	buf_free(&line);
}

static void
parse_heredoc(struct parser *p, const struct heredoc *heredoc)
{
	struct redirect *redirect = heredoc->redirect;
	struct buf read = { 0 };
	size_t start = p->at, token_end = p->token_end;

	read_heredoc_text(p, heredoc, &read);
	p->token_end = p->at;
	struct span within = parser_span(p, start);
	p->token_end = token_end;

	size_t length = read.length;
	const char *text = arena_take(p->arena, &read);
	if (redirect->target->quoted) {
		redirect->target = ast_word(p->arena, text, true);
		return;
	}

	struct parser nested = parser_nested(p, text, length, &within);
	struct word_builder b;
	word_begin(&nested, &b);
	word_read_quoted(&nested, &b, QUOTING_HEREDOC);
	redirect->target = word_finish(&nested, &b);
}

/* Called at the start of each line. */
void
parse_heredocs(struct parser *p)
{
	if (p->outer_heredocs)
		parser_unsupported(
		    p, "a substitution of several lines before a here-document's text");
	for (; p->heredocs != NULL; p->heredocs = p->heredocs->next)
		parse_heredoc(p, p->heredocs);
}
