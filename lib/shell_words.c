#include "lib/shell_words.h"

#include <string.h>

#include "lib/buf.h"

#define BLANKS " \t\n"

/* Appends the word at `at`. Returns where it ends, or NULL if it is unfinished. */
static const char *
read_word(const char *at, struct buf *word)
{
	char quote = '\0';

	for (; *at != '\0' && (quote != '\0' || strchr(BLANKS, *at) == NULL); at++) {
		if (*at == quote) {
			quote = '\0';
		} else if (quote == '\0' && (*at == '\'' || *at == '"')) {
			quote = *at;
		} else if (*at != '\\' || quote == '\'') {
			buf_putc(word, *at);
		} else if (*++at == '\0') {
			return NULL;
		} else if (*at != '\n') {
			if (quote == '"' && strchr("$`\"\\", *at) == NULL)
				buf_putc(word, '\\');
			buf_putc(word, *at);
		}
	}
	return quote == '\0' ? at : NULL;
}

static const char *
skip_blanks(const char *at)
{
	for (;; at += 2) {
		at += strspn(at, BLANKS);
		if (at[0] != '\\' || at[1] != '\n')
			return at;
	}
}

char **
shell_words_split(const char *line, struct error *err)
{
	/* Each word but the last takes at least a byte and a blank. */
	char **words = xcalloc(strlen(line) / 2 + 2, sizeof(*words));
	size_t count = 0;

	for (const char *at = skip_blanks(line); *at != '\0'; at = skip_blanks(at)) {
		struct buf word = { 0 };

		at = read_word(at, &word);
		words[count++] = buf_take(&word);
		if (at == NULL) {
			shell_words_free(words);
			error_set(err, ERR_BAD_REQUEST,
			    "the command has an open quote or ends in a backslash");
			return NULL;
		}
	}
	return words;
}

void
shell_words_free(char **words)
{
	for (size_t i = 0; words != NULL && words[i] != NULL; i++)
		free(words[i]);
	free(words);
}
