#include "policy/programs/languages/graphql.h"

#include "policy/shell/names.h"

#define IGNORED " \t\r\n,"

/* A name, a string or one other character. At the end, and after an error, it is empty. */
struct token {
	const char *text;
	size_t length;
	bool failed;
};

/* Servers differ on block strings and on line ends in strings, so both count as errors. */
static size_t
string_length(const char *text)
{
	size_t i = 1;

	if (strncmp(text, "\"\"\"", 3) == 0)
		return 0;
	for (; text[i] != '"'; i++) {
		i += text[i] == '\\';
		if (text[i] == '\0' || is_one_of(text[i], "\r\n"))
			return 0;
	}
	return i + 1;
}

static void
advance(struct token *token)
{
	const char *at = token->text + token->length;

	for (at += strspn(at, IGNORED); *at == '#'; at += strspn(at, IGNORED)) {
		/* They also differ on what ends a comment. */
		while (*at >= ' ' && *at <= '~')
			at++;
		token->failed |= *at != '\0' && *at != '\n';
	}
	token->text = at;
	token->length = *at == '"' ? string_length(at)
	    : name_length(at) > 0  ? name_length(at)
				   : *at != '\0';
	token->failed |= *at == '"' && token->length == 0;
	if (token->failed)
		*token = (struct token){ .text = "", .failed = true };
}

static bool
is(const struct token *token, const char *text)
{
	return name_in_n(text, token->text, token->length);
}

/* Passes over a group that `open` starts, if one is next. */
static void
skip_group(struct token *token, const char *open)
{
	if (!is(token, open))
		return;
	for (size_t depth = 0; token->length > 0;) {
		depth += is(token, "( {");
		depth -= is(token, ") }");
		advance(token);
		if (depth == 0)
			return;
	}
	token->failed = true;
}

bool
graphql_only_queries(const char *document)
{
	return strcasestr(document, "mutation") == NULL;
}

const char *
graphql_mutation(const char *document, size_t *length)
{
	struct token token = { .text = document }, first = { 0 };

	advance(&token);
	if (!is(&token, "mutation"))
		return NULL;
	advance(&token);
	if (name_length(token.text) > 0)
		advance(&token);
	skip_group(&token, "(");
	if (!is(&token, "{"))
		return NULL;
	for (advance(&token); !is(&token, "}");) {
		struct token field = token;

		advance(&token);
		if (is(&token, ":")) {
			advance(&token);
			field = token;
			advance(&token);
		}
		first = first.text != NULL ? first : field;
		if (name_length(field.text) == 0 || field.length != first.length ||
		    strncmp(field.text, first.text, field.length) != 0)
			return NULL;
		skip_group(&token, "(");
		skip_group(&token, "{");
	}
	advance(&token);
	*length = first.length;
	return token.length == 0 && !token.failed ? first.text : NULL;
}
