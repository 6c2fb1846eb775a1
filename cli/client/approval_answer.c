#include "cli/client/approval_answer.h"

#include <string.h>
#include <strings.h>

#include "cli/args/options.h"
#include "cli/ui/print.h"
#include "lib/text.h"

#define BLANKS " \t\r\n"
#define MEANING_COLUMN 18
#define PUNCTUATION ",.:;!"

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

static bool
offers_proposal(const json_t *card)
{
	return json_is_object(json_object_get(card, "proposal"));
}

static bool
proposes_more(const json_t *card)
{
	return json_get_bool(json_object_get(card, "proposal"), "wider", false);
}

static bool
offers_choice(const json_t *card, bool with_prefix)
{
	json_t *choice;
	size_t i;

	json_array_foreach(json_object_get(card, "always"), i, choice)
		if ((json_get_text(choice, "prefix") != NULL) == with_prefix)
			return true;
	return false;
}

const char *
approval_answer_hint(const json_t *card)
{
	if (offers_proposal(card) || offers_choice(card, false))
		return "[y] once, [a] always, [n] deny, [n TEXT] say why, [?] more";
	if (offers_choice(card, true))
		return "[y] once, [a WORDS] always for that prefix, [n] deny, [?] more";
	return "[y] once, [n] deny, [n TEXT] say why";
}

bool
approval_answer_wants_help(const char *line)
{
	line = text_skip_blanks(line);
	return *line == '?' && text_is_blank(line + 1);
}

static void
print_choice(FILE *to, bool is_offered, const char *answer, const char *meaning)
{
	if (!is_offered)
		return;
	int columns = print_styled(to, STYLE_BOLD, "  %s", answer);

	print_styled(to, STYLE_PLAIN, "%*s%s\n", MEANING_COLUMN - columns, "", meaning);
}

void
approval_answer_print_help(FILE *to, const json_t *card)
{
	bool plain = offers_proposal(card) || offers_choice(card, false);
	bool prefix = offers_choice(card, true);

	print_choice(to, true, "y", "allow it once");
	print_choice(to, plain, "a", "allow it, and from now on what follows \"always covers\"");
	print_choice(to, proposes_more(card) && offers_choice(card, false), "a exact",
	    "allow it, and from now on only this very call");
	print_choice(
	    to, prefix, "a WORDS", "allow it, and from now on each command that starts with WORDS");
	print_choice(to, plain || prefix, "a … everywhere", "remember that in every workspace");
	print_choice(
	    to, plain || prefix, "a … for 2h", "remember it only that long; or 90s, 30m, 7d");
	print_choice(to, true, "n", "deny it");
	print_choice(to, true, "n TEXT", "deny it, and tell the caller why");
}

void
approval_answer_print_commands(FILE *to, const json_t *cards)
{
	bool wider = false, exact = false, prefix = false;
	json_t *card;
	size_t i;

	json_array_foreach(cards, i, card) {
		wider |= proposes_more(card);
		exact |= offers_choice(card, false);
		prefix |= offers_choice(card, true);
	}
	print_styled(to, STYLE_PLAIN,
	    "Answer with `signalbox approve ID` or `signalbox deny ID [--reason TEXT]`.\n");
	if (!wider && !exact && !prefix)
		return;
	print_styled(to, STYLE_PLAIN, "To be asked no more, add to approve:\n");
	print_choice(to, wider, "--proposed", "for what follows \"always covers\"");
	print_choice(to, exact, "--always", "for exactly this call");
	print_choice(to, prefix, "--prefix WORDS", "for each command that starts with WORDS");
	print_choice(to, true, "--everywhere", "in every workspace");
	print_choice(to, true, "--for 2h", "for that long");
}

static bool
starts_a_part(const json_t *card, const char *prefix)
{
	json_t *part;
	size_t i;

	/* A part that no prefix can cover has no "words". It fits, so the hub says why not. */
	json_array_foreach(json_object_get(card, "parts"), i, part)
		if (text_starts_with_words(json_get_text(part, "words"), prefix) ||
		    text_starts_with_words(json_get_text(part, "command"), prefix))
			return true;
	return false;
}

/* Where the last word before `end` starts. */
static size_t
last_word(const char *text, size_t end)
{
	end = text_trim_end(text, end);
	while (end > 0 && strchr(BLANKS, text[end - 1]) == NULL)
		end--;
	return end;
}

/* Moves a closing "everywhere" or "for 2h" from the words into the answer. */
static bool
take_limit(char *words, json_t *answer)
{
	size_t last = last_word(words, strlen(words)), before = last_word(words, last), cut;

	if (strcasecmp(words + last, "everywhere") == 0) {
		json_object_set_new(answer, "everywhere", json_true());
		cut = last;
	} else if (text_trim_end(words + before, last - before) == strlen("for") &&
	    strncasecmp(words + before, "for", strlen("for")) == 0 &&
	    option_duration_s(words + last) > 0 && json_object_get(answer, "for") == NULL) {
		json_object_set_new(answer, "for", json_integer(option_duration_s(words + last)));
		cut = before;
	} else {
		return false;
	}
	words[text_trim_end(words, cut)] = '\0';
	return true;
}

/* Words that the command itself starts with are a prefix, whatever else they could mean. */
static void
read_always(char *words, const json_t *card, json_t *answer)
{
	while (*words != '\0' && !starts_a_part(card, words) && take_limit(words, answer))
		;
	bool is_exact = strcasecmp(words, "exact") == 0 || strcasecmp(words, "exactly") == 0;

	if (*words == '\0' && offers_proposal(card))
		json_object_set_new(answer, "proposed", json_true());
	else if (*words != '\0' && (!is_exact || starts_a_part(card, words)))
		json_object_set_new(answer, "prefix", json_text(words));
}

/* Without its first word, "no need to push" would say the opposite. */
static void
read_reason(const char *line, size_t word_length, json_t *answer)
{
	size_t marks = strspn(line + word_length, PUNCTUATION);
	const char *reason = text_skip_blanks(line + word_length + marks);
	bool is_sentence = marks == 0 && strncasecmp(line, "no", strlen("no")) == 0;

	if (*reason != '\0')
		json_object_set_new(answer, "reason", json_text(is_sentence ? line : reason));
}

json_t *
approval_answer_read(const char *line, const json_t *card)
{
	char *text = text_trimmed(line);
	size_t length = strcspn(text, BLANKS PUNCTUATION), word_length = strcspn(text, BLANKS);
	const char *decision = NULL;
	json_t *answer = NULL;

	for (size_t i = 0; i < COUNT_OF(answers); i++)
		if (strlen(answers[i].word) == length &&
		    strncasecmp(text, answers[i].word, length) == 0)
			decision = answers[i].decision;
	/* "n.txt is wrong" does not start with an answer. */
	if (text_equal(decision, "deny") &&
	    length + strspn(text + length, PUNCTUATION) == word_length) {
		answer = json_build("{s:s}", "decision", decision);
		read_reason(text, length, answer);
	} else if (text_equal(decision, "always") && length == word_length) {
		answer = json_build("{s:s}", "decision", decision);
		read_always(text + length + strspn(text + length, BLANKS), card, answer);
	} else if (text_equal(decision, "once") && text[length] == '\0') {
		answer = json_build("{s:s}", "decision", decision);
	}
	free(text);
	/* A mistyped time is better met with the list of answers than with a word on prefixes. */
	if (text_starts_with_words(json_get_text(answer, "prefix"), "for") &&
	    !approval_answer_fits(answer, card)) {
		json_decref(answer);
		return NULL;
	}
	return answer;
}

bool
approval_answer_fits(const json_t *answer, const json_t *card)
{
	const char *prefix = json_get_text(answer, "prefix");

	return prefix == NULL || starts_a_part(card, prefix);
}
