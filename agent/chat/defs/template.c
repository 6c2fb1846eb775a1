#include "agent/chat/defs/template.h"

#include <string.h>

#include "lib/shell_words.h"
#include "lib/text.h"

#define ALL "$ARGUMENTS"

struct substitution {
	const char *arguments;
	json_t *words;
	size_t highest; /* the highest $N in the template */
};

static size_t
position_at(const char *at)
{
	return at[0] == '$' && at[1] >= '1' && at[1] <= '9' && (at[2] < '0' || at[2] > '9')
	    ? (size_t)(at[1] - '0')
	    : 0;
}

/* Quotes group words, but a lone apostrophe is just a character. */
static json_t *
split_words(const char *arguments)
{
	struct error ignored;
	char **words = shell_words_split(arguments, &ignored);
	json_t *list = json_array();

	if (words == NULL) {
		for (const char *at = arguments; *(at = text_skip_blanks(at)) != '\0';
		     at += strcspn(at, " \t\r\n"))
			json_array_append_new(list, json_bytes(at, strcspn(at, " \t\r\n")));
		return list;
	}
	for (char **word = words; *word != NULL; word++)
		json_array_append_new(list, json_text(*word));
	shell_words_free(words);
	return list;
}

/* `quote` is the one that is open in a shell line at this point: it is closed around the words. */
static void
put_words(struct buf *out, const json_t *words, size_t from, size_t to, bool for_shell, char quote)
{
	for (size_t i = from; i < to && i < json_array_size(words); i++) {
		const char *word = json_string_value(json_array_get(words, i));

		if (i > from)
			buf_putc(out, ' ');
		buf_append(out, &quote, quote != '\0');
		if (for_shell)
			text_shell_quote(out, word);
		else
			buf_puts(out, word);
		buf_append(out, &quote, quote != '\0');
	}
}

static json_t *
fill(const struct substitution *values, const char *start, const char *end, bool for_shell)
{
	struct buf out = { 0 };
	char quote = '\0';

	for (const char *at = start; at < end;) {
		size_t position = position_at(at);

		if (text_starts_with(at, ALL)) {
			if (for_shell)
				put_words(&out, values->words, 0, SIZE_MAX, true, quote);
			else
				buf_puts(&out, values->arguments);
			at += strlen(ALL);
		} else if (position > 0) {
			put_words(&out, values->words, position - 1,
			    position == values->highest ? SIZE_MAX : position, for_shell, quote);
			at += 2;
		} else if (for_shell && *at == '\\' && quote != '\'' && at + 1 < end) {
			buf_append(&out, at, 2);
			at += 2;
		} else {
			if (for_shell && (*at == '\'' || *at == '"') &&
			    (quote == '\0' || quote == *at))
				quote = (char)(quote == '\0' ? *at : '\0');
			buf_putc(&out, *at++);
		}
	}
	return json_take_buf(&out);
}

static void
add_mentions(const json_t *text, json_t *mentions)
{
	const char *start = json_string_value(text);

	for (const char *at = start; (at = strchr(at, '@')) != NULL; at++) {
		size_t length = strcspn(at + 1, " \t\r\n`,;)\"'");

		while (length > 0 && strchr(".:!?", at[length]) != NULL)
			length--;
		if (length > 0 && (at == start || strchr(" \t\n(", at[-1]) != NULL))
			json_array_append_new(
			    mentions, json_build("{s:o}", "mention", json_bytes(at + 1, length)));
	}
}

void
template_expand(const char *template, const char *arguments, json_t *pieces)
{
	struct substitution values = { arguments, split_words(arguments) };
	json_t *mentions = json_array();

	for (const char *at = template; *at != '\0'; at++)
		if (position_at(at) > values.highest)
			values.highest = position_at(at);
	for (const char *at = template; *at != '\0';) {
		const char *open = strstr(at, "!`"),
			   *close = open != NULL ? strchr(open + 2, '`') : NULL;
		const char *end = close != NULL ? open : at + strlen(at);
		json_t *text = fill(&values, at, end, false);

		add_mentions(text, mentions);
		json_array_append_new(pieces, json_build("{s:o}", "text", text));
		if (close != NULL)
			json_array_append_new(pieces,
			    json_build("{s:o}", "shell", fill(&values, open + 2, close, true)));
		at = close != NULL ? close + 1 : end;
	}
	if (*arguments != '\0' && values.highest == 0 && strstr(template, ALL) == NULL)
		json_array_append_new(
		    pieces, json_build("{s:o}", "text", json_sprintf("\n\n%s", arguments)));
	json_array_extend(pieces, mentions);
	json_decref(mentions);
	json_decref(values.words);
}
