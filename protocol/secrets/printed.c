#include "protocol/secrets/printed.h"

#include <string.h>
#include <sys/param.h>

#include "lib/text.h"
#include "protocol/secrets/assignments.h"
#include "protocol/secrets/looks.h"
#include "protocol/secrets/names.h"
#include "protocol/secrets/secrets.h"
#include "protocol/secrets/words.h"

#define COMMAND_MAX_BYTES KIB(4)
#define KEY_LINES_MAX 200
#define RANDOM_WORD_MIN_BYTES 16

/* clang-format off */

#define NAME_AND_WORD "(?:passw(?:or)?d|secret|token|(?:api|access)[_-]?key) [\"']?+\\K[\\w+/=.!-]++(?![(\\[])"

/* What a secret's format shows, from \K on. A pattern that starts with fixed text is 20 times as quick. */
static const struct form {
	const char *pattern;
	enum looks least, least_in_settings;
} forms[] = {
	{ "://[^\\s/:@\\[\"'`]{0,100}+:\\K[^\\s/\"'`]{1,500}(?=@[\\w\\[$%{<-])", LOOKS_WORD, LOOKS_COMMON },
	{ "://\\K[\\w-]{20,500}+(?=(?::[\\w-]{0,20}+)?@)", LOOKS_MIXED, LOOKS_WORD },
	/* These prefixes start names too, and any JSON in base64. */
	{ "\\b(?-i:sk-|npm_|pypi-|hf_)\\K[\\w-]{16,}+", LOOKS_RANDOM, LOOKS_MIXED },
	{ "(?<![\\w-])(?-i:eyJ)\\K[\\w-]{8,}+\\.[\\w-]{8,}+\\.[\\w-]{8,}+", LOOKS_WORD, LOOKS_WORD },
	{ "\\b(?-i:AKIA|ASIA)\\K(?-i:[A-Z0-9]{16})\\b", LOOKS_WORD, LOOKS_WORD },
	{ "\\b" SURE_TOKEN_PREFIX "\\K(?!(?-i:[a-z]++[_-][a-z_-]{1,100}+)\\b)[\\w-]{16,}+", LOOKS_WORD, LOOKS_WORD },
	{ "hooks\\.slack\\.com/services/\\w++/\\w++/\\K\\w++|/api/webhooks/\\d++/\\K[\\w-]++", LOOKS_RANDOM, LOOKS_WORD },
	{ "authorization\\\\?+[\"']?+ ?[:=] ?\\\\?+[\"']?+(?:basic|bearer|token|api-?key) \\K[\\w.~+/=-]++", LOOKS_PHRASE, LOOKS_COMMON },
	{ "bearer \\K[\\w.~+/=-]++", LOOKS_RANDOM, LOOKS_WORD },
	{ "[?&](?:key|sig|signature|x-amz-signature)=\\K[\\w.~%+/=-]++", LOOKS_RANDOM, LOOKS_WORD },
	{ "[:;] (?<=cookie: |\\G; )[\\w.-]++=\\K[\\w.~%+/=:-]++", LOOKS_RANDOM, LOOKS_WORD },
	{ "--(?:proxy-)?user[= ][\"']?+[\\w.@-]{0,100}+:\\K[^\\s\"']++", LOOKS_MIXED, LOOKS_COMMON },
	{ " -" NAME_AND_WORD, LOOKS_MIXED, LOOKS_MIXED },
	{ " set [\\w./:@-]{0,100}?" NAME_AND_WORD, LOOKS_MIXED, LOOKS_MIXED },
	{ "echo [\"']?+\\K[^\\s\"']++(?=[\"']?+ \\| [^\\n]{0,100}?--(?:password-stdin|with-token))", LOOKS_WORD, LOOKS_WORD },
	{ " '(?<=identified by '|with password '|encrypted password '|login password ')\\K[^'\\s]++(?=')", LOOKS_MIXED, LOOKS_COMMON },
};

static const char key_start_pattern[] = "-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----";
/* A line of it, behind whatever grep, a diff or a string literal puts before it. */
static const char key_line_pattern[] =
	"\\G(?:[^\\n]{0,8}?(?:\\n|\\\\n)(?:[^\\n]{0,100}+\\n){0,3}?(?:[^\\n]{0,200}?[\\s:\"'`#>-])??| ?)"
	"\\K(?:(?:(?<![A-Za-z0-9+/])|(?<=\\\\n))[A-Za-z0-9+/]{16,}+={0,2}(?=[\\r\\n\"'`\\\\ ]|-----END|$)"
	"|[A-Za-z0-9+/=]{2,}+(?=(?:\\\\r|\\\\n|[\\s\"'+,])++(?:[^\\n]{0,200}?[:-])?-----END))";

/* Among secrets, a value that spells a password, whatever its name. */
static const char password_pattern[] =
	"=[\"']?+\\K(?=[\\w-]{0,100}?(?:secret|passw|\\d[a-z]++\\d++[a-z]))[\\w!#%&*^-]{8,}+(?=[\"']?+[ \\t]*+(?:\\r?\\n|$))";

/* The start of a diff of a file, or of a line that a search found in one. */
#define DOTENV "\\.env(?:[._-][\\w.-]{0,40}?)?"
static const char dotenv_pattern[] = "\\.env(?:[._-][\\w.-]{0,40}?)?(?=\\r?\\n(?:\\+\\+\\+ |@@ )|:|-\\d++-)";

/* clang-format on */

static void
hide(bool *hidden, struct span span)
{
	memset(hidden + span.start, true, span.end - span.start);
}

static size_t
line_end(const char *text, size_t at, size_t end)
{
	const char *newline = memchr(text + at, '\n', end - at);

	return newline != NULL ? (size_t)(newline - text) : end;
}

static size_t
line_start(const char *text, size_t floor, size_t at)
{
	const char *newline = memrchr(text + floor, '\n', at - floor);

	return newline != NULL ? (size_t)(newline - text) + 1 : floor;
}

static void
mark_forms(const char *text, struct span within, enum printed_source source, bool *hidden)
{
	static struct pattern patterns[COUNT_OF(forms)];

	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		enum looks least =
		    source == SOURCE_UNKNOWN ? forms[i].least : forms[i].least_in_settings;

		for (struct span rest = within, found;
		     pattern_find(&patterns[i], forms[i].pattern, text, rest, &found);
		     rest.start = found.end)
			if (looks_of(text + found.start, found.end - found.start) >= least)
				hide(hidden, found);
	}
}

static void
mark_keys(const char *text, struct span rest, bool *hidden)
{
	static struct pattern start, line;

	for (struct span found; pattern_find(&start, key_start_pattern, text, rest, &found);) {
		rest.start = found.end;
		for (int i = 0; i < KEY_LINES_MAX &&
		     pattern_find(&line, key_line_pattern, text, rest, &found) &&
		     memmem(text + rest.start, found.start - rest.start, "-----", 5) == NULL;
		     i++) {
			hide(hidden, found);
			rest.start = found.end;
		}
	}
}

/* Those of the marks in `found`, which are for the text from `line.start`, that look the part. */
static void
keep_passwords(const char *text, struct span line, const bool *found, bool *hidden)
{
	for (size_t at = line.start; at < line.end; at++) {
		size_t start = at;

		while (at < line.end && found[at - line.start])
			at++;
		if (at > start && strchr("$`[<{(", text[start]) == NULL &&
		    looks_of(text + start, at - start) >= LOOKS_WORD)
			hide(hidden, (struct span){ start, at });
	}
}

/* A line with an option may be a command that takes a password there, as mysql -p does. */
static void
mark_commands(const char *text, struct span rest, bool *hidden)
{
	static struct pattern option;

	for (struct span flag; pattern_find(&option, " -[a-z-]", text, rest, &flag);) {
		size_t floor = flag.start - MIN(flag.start - rest.start, COMMAND_MAX_BYTES / 4);
		struct span line = { line_start(text, floor, flag.start), 0 };

		while (utf8_is_continuation(text[line.start]))
			line.start++;
		line.end = line_end(text, flag.start,
		    line.start +
			utf8_cut(text + line.start, rest.end - line.start, COMMAND_MAX_BYTES));
		bool *found = secrets_find_arguments(text + line.start, line.end - line.start);

		if (found != NULL)
			keep_passwords(text, line, found, hidden);
		free(found);
		rest.start = line.end;
	}
}

static bool
is_in_word(char byte)
{
	return byte != '\0' &&
	    (strchr("+_-=", byte) != NULL || (byte >= '0' && byte <= '9') ||
		((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'));
}

/* Not a digest or a commit that pins a version, nor a part of a path or a host's name. */
static void
mark_random_words(const char *text, struct span rest, bool *hidden)
{
	static struct pattern pinned;
	size_t floor = rest.start;

	for (struct span word; looks_find_random(text, rest, &word); rest.start = word.end) {
		while (word.start > rest.start && is_in_word(text[word.start - 1]) &&
		    text[word.start - 1] != '=')
			word.start--;
		while (word.end < rest.end && is_in_word(text[word.end]))
			word.end++;
		size_t before = MIN(word.start - floor, 8);

		if (word.end - word.start >= RANDOM_WORD_MIN_BYTES &&
		    !pattern_matches(
			&pinned, "(?:sha\\d++:|[@#]|://)$", text + word.start - before, before))
			hide(hidden, word);
	}
}

static void
mark_unnamed(const char *text, struct span within, bool *hidden)
{
	static struct pattern password;

	mark_random_words(text, within, hidden);
	for (struct span found; pattern_find(&password, password_pattern, text, within, &found);
	     within.start = found.end)
		if (looks_of(text + found.start, found.end - found.start) >= LOOKS_WORD)
			hide(hidden, found);
}

/* The end of the hunks that follow a diff's header. */
static size_t
hunks_end(const char *text, size_t at, size_t end)
{
	while (at + 1 < end && text[at + 1] != '\0' && strchr("+-@ \\", text[at + 1]) != NULL &&
	    (end - at < 7 || memcmp(text + at + 1, "--- a/", 6) != 0))
		at = line_end(text, at + 1, end);
	return at;
}

/* A diff or a search says which file its lines are from, even if that is long gone. */
static void
mark_quoted_dotenv(const char *text, struct span rest, bool *hidden)
{
	static struct pattern dotenv, header, found_line;

	for (struct span name; pattern_find(&dotenv, dotenv_pattern, text, rest, &name);) {
		size_t start = line_start(text, rest.start, name.start);
		struct span lines = { name.end, line_end(text, name.end, rest.end) };
		char *file = xstrndup(text + name.start, name.end - name.start);
		bool is_secret = secrets_in_file(file);

		free(file);
		if (is_secret && lines.end - lines.start <= 1 &&
		    pattern_matches(
			&header, "^(?:---|\\+\\+\\+) ", text + start, name.start - start)) {
			lines.end = hunks_end(text, lines.end, rest.end);
		} else if (!is_secret ||
		    !pattern_matches(&found_line,
			"^(?:\\S*/|\\w++:)?" DOTENV "(?::\\d++)?[:-](?:export )?\\w++=",
			text + start, lines.end - start)) {
			rest.start = lines.end;
			continue;
		}
		mark_forms(text, lines, SOURCE_SECRETS, hidden);
		assignments_mark(text, lines, SOURCE_SECRETS, hidden);
		mark_unnamed(text, lines, hidden);
		rest.start = lines.end;
	}
}

void
printed_mark(const char *text, struct span within, enum printed_source source, bool *hidden)
{
	mark_forms(text, within, source, hidden);
	assignments_mark(text, within, source, hidden);
	mark_keys(text, within, hidden);
	mark_commands(text, within, hidden);
	if (source == SOURCE_SECRETS)
		mark_unnamed(text, within, hidden);
	else
		mark_quoted_dotenv(text, within, hidden);
}

bool
secrets_in_variable(const char *name, const char *value)
{
	static struct pattern url;
	size_t length = strlen(value);
	struct buf text = { 0 };

	if (secret_name_of(name, strlen(name)) != NAME_ORDINARY &&
	    looks_of(value, length) > LOOKS_SETTING)
		return true;
	if (pattern_matches(&url, "://[^\\s/:@]*+:[^\\s/@]++@", value, length))
		return true;
	utf8_repair(&text, value, length);
	bool *hidden = xcalloc(text.length + 1, sizeof(*hidden));

	printed_mark(buf_text(&text), (struct span){ 0, text.length }, SOURCE_UNKNOWN, hidden);
	bool holds_one = memchr(hidden, true, text.length) != NULL;

	free(hidden);
	buf_free(&text);
	return holds_one;
}
