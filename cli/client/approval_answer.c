#include "cli/client/approval_answer.h"

#include <string.h>
#include <strings.h>

#include "lib/text.h"

static const struct {
	const char *word, *decision;
} answers[] = {
	{ "y", "once" },
	{ "yes", "once" },
	{ "o", "once" },
	{ "once", "once" },
	{ "a", "always" },
	{ "always", "always" },
	{ "n", "deny" },
	{ "no", "deny" },
	{ "d", "deny" },
	{ "deny", "deny" },
};

const char *
approval_answer_hint(const json_t *card)
{
	const json_t *choices = json_object_get(card, "always");
	size_t count = json_array_size(choices);

	if (count == 0)
		return "[y] once, [n] deny";
	if (json_get_text(json_array_get(choices, 0), "prefix") != NULL)
		return "[y] once, [a WORDS] always for that prefix, [n] deny";
	return count == 1 ? "[y] once, [a] always, [n] deny"
			  : "[y] once, [a] always, [a WORDS] always for that prefix, [n] deny";
}

json_t *
approval_answer_read(const char *line)
{
	const char *word = text_skip_blanks(line);
	size_t length = strcspn(word, " \t\r\n");
	const char *prefix = text_skip_blanks(word + length);
	size_t prefix_length = text_trim_end(prefix, strlen(prefix));

	for (size_t i = 0; i < COUNT_OF(answers); i++)
		if (strlen(answers[i].word) == length &&
		    strncasecmp(word, answers[i].word, length) == 0 &&
		    (prefix_length == 0 || text_equal(answers[i].decision, "always")))
			return json_build("{s:s, s:o*}", "decision", answers[i].decision, "prefix",
			    prefix_length > 0 ? json_bytes(prefix, prefix_length) : NULL);
	return NULL;
}

bool
approval_answer_fits(const json_t *answer, const json_t *card)
{
	const char *prefix = json_get_text(answer, "prefix");
	json_t *part;
	size_t i;

	if (prefix == NULL)
		return true;
	/* A part that no prefix can cover has no "words". It fits, so the hub says why not. */
	json_array_foreach(json_object_get(card, "parts"), i, part)
		if (text_starts_with_words(json_get_text(part, "words"), prefix) ||
		    text_starts_with_words(json_get_text(part, "command"), prefix))
			return true;
	return false;
}
