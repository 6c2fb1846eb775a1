#include "agent/mask/sources.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "lib/log.h"
#include "lib/text.h"
#include "protocol/secrets/looks.h"
#include "protocol/secrets/names.h"
#include "protocol/secrets/printed.h"
#include "protocol/secrets/secrets.h"

#define CONTEXT_MAX_BYTES 48
#define SECRETS_MAX_PER_FILE 1024

enum kind_trait {
	IS_NO_SOURCE = 1 << 0,
	IS_SETTINGS = 1 << 1, /* of another program: the project's own do not need it */
	IS_DOTENV = 1 << 2,   /* any assignment makes it a secret file */
	IS_BINARY = 1 << 3,   /* and so does having any other contents than text */
	HAS_ONE_WORD = 1 << 4 /* it may hold nothing but the secret */
};

/* clang-format off */
#define SETTINGS_FILE \
	"(?:^|/)(?:\\.?mcp(?:[_-](?:config|settings))?\\.json|opencode\\.jsonc?|\\.(?:claude|gemini)/settings(?:\\.local)?\\.json" \
	"|\\.codex/config\\.toml)$"
#define GIT_CONFIG "(?:^|/)(?:\\.gitconfig|\\.?git/(?:.*/)?config(?:\\.worktree)?)$"

/* The first that matches a path decides. */
static const struct kind {
	const char *path;
	enum printed_source source;
	unsigned traits;
	const char *secret; /* one that this kind's syntax shows, from \K on */
} kinds[] = {
	{ "\\.(?:[ch]|cc|cpp|cs|go|rs|java|kt|php|py[ci]?|rb|[cm]?[jt]sx?|swift|md|rst|html|map|[ao]|class|pub|crt|mk|lock"
	  "|age|gpg|enc|example|sample|template|tmpl|tpl|dist|schema)$|(?:^|/)(?:debug\\.keystore|known_hosts|\\.git[a-z]*+)$(?<!gitconfig)"
	  "|(?:^|/)(?:example|sample|template)[._-][^/]*+$|/(?:locales?|i18n|lang|translations)/", .traits = IS_NO_SOURCE },
	{ SETTINGS_FILE, SOURCE_SECRETS, IS_SETTINGS },
	{ GIT_CONFIG, SOURCE_SETTINGS, IS_SETTINGS },
	{ "(?:^|/)\\.env(?![\\w.-]*?(?:test|defaults|ci)$)(?:[._-][^/]*+)?$|\\.dev\\.vars$", SOURCE_SECRETS, IS_DOTENV },
	{ "\\.env(?:[._-][^/]*+)?$|\\.htpasswd$", SOURCE_SECRETS },
	{ "\\.pgpass$", SOURCE_SETTINGS, 0, "(?m)^(?!#)(?:(?:[^:\\\\\\n]|\\\\.)*+:){4}\\K[^\\r\\n]++" },
	{ "netrc$", SOURCE_SETTINGS, 0, "(?<!\\S)password\\s++\"?+\\K[^\\s\"]++" },
	{ "(?:\\.envrc[^/]*+|rc|\\.cnf|\\.tfvars|-credentials|/config(?:\\.json)?)$", SOURCE_SETTINGS },
	{ "\\.(?:p12|pfx|jks|keystore)$", SOURCE_UNKNOWN, IS_BINARY },
	/* These may as well be a certificate, a design's colours or a lexer's table. */
	{ "(?:\\.pem|tokens(?:\\.\\w++)?)$", SOURCE_UNKNOWN },
	{ "(?:\\.key|(?:^|/)id_\\w++)$", SOURCE_UNKNOWN, HAS_ONE_WORD },
	{ "", SOURCE_SETTINGS, HAS_ONE_WORD },
};
/* clang-format on */

static const struct kind *
kind_of(const char *path)
{
	static struct pattern patterns[COUNT_OF(kinds)];
	size_t i = 0;

	while (i + 1 < COUNT_OF(kinds) &&
	    !pattern_matches(&patterns[i], kinds[i].path, path, strlen(path)))
		i++;
	return &kinds[i];
}

bool
sources_may_hold_secrets(const char *path)
{
	static struct pattern settings;

	return (secrets_in_file(path) ||
		   pattern_matches(&settings, SETTINGS_FILE "|" GIT_CONFIG, path, strlen(path))) &&
	    !(kind_of(path)->traits & IS_NO_SOURCE);
}

static void
add(struct values *values, const char *text, size_t length, size_t context, unsigned options)
{
	static bool has_warned;

	if (values_add(values, text, length, context, options) || has_warned)
		return;
	has_warned = true;
	log_line(
	    "this workspace has too many secrets to know them all; some are masked only where their form shows them");
}

/* As a program reads it from a URL or a quoted string, and as JSON prints it. */
static void
add_spellings(struct values *values, const char *secret, size_t length, unsigned options)
{
	struct buf read = { 0 }, printed = { 0 };

	for (size_t i = 0; i < length; i++) {
		if (secret[i] == '%' && i + 2 < length && isxdigit((unsigned char)secret[i + 1]) &&
		    isxdigit((unsigned char)secret[i + 2])) {
			buf_putc(&read,
			    (char)strtol((char[]){ secret[i + 1], secret[i + 2], 0 }, NULL, 16));
			i += 2;
		} else {
			i += secret[i] == '\\' && i + 1 < length;
			buf_putc(&read, secret[i]);
		}
	}
	for (size_t i = 0; i < length; i++) {
		if (secret[i] == '"' || secret[i] == '\\')
			buf_putc(&printed, '\\');
		buf_putc(&printed, secret[i]);
	}
	add(values, secret, length, 0, options);
	add(values, read.data, read.length, 0, options);
	add(values, printed.data, printed.length, 0, options);
	buf_free(&read);
	buf_free(&printed);
}

/* As when the user, the database and the password are all named after the project. */
static bool
is_also_plain(const struct buf *text, const bool *hidden, struct span secret)
{
	size_t length = secret.end - secret.start;
	const char *end = text->data + text->length;

	for (const char *at = text->data;
	     (at = memmem(at, (size_t)(end - at), text->data + secret.start, length)) != NULL;
	     at += length)
		if (!hidden[at - text->data] && at > text->data &&
		    strchr("=\"'/", at[-1]) != NULL && !isalnum((unsigned char)at[length]))
			return true;
	return false;
}

/* Code or prose might have it by chance. */
static bool
is_ordinary_word(const char *bytes, size_t length)
{
	static struct pattern word;

	return pattern_matches(&word,
	    "^(?!.*(?:secret|passw))(?-i:[A-Z]?[a-z]{1,10}|[A-Z]{1,10}|\\d{1,10})$", bytes, length);
}

/* Where the text starts by which a secret's place can be told: its URL's user, or its name. */
static size_t
context_start(const struct buf *text, const bool *hidden, size_t end)
{
	const char *bytes = text->data;
	size_t start = end;

	while (start > 0 && bytes[start - 1] != '\n' && !hidden[start - 1] &&
	    end - start < CONTEXT_MAX_BYTES && !text_starts_with(bytes + start, "://"))
		start--;
	start += strspn(bytes + start, " \t");
	start += text_starts_with(bytes + start, "export ") ? strlen("export ") : 0;
	while (start > 0 && start < end && isalnum((unsigned char)bytes[start - 1]) &&
	    isalnum((unsigned char)bytes[start]))
		start++;
	return start;
}

static void
add_secret(struct values *values, const struct buf *text, const bool *hidden, struct span secret,
    unsigned options)
{
	const char *bytes = text->data + secret.start;
	size_t length = secret.end - secret.start;
	enum looks looks = looks_of(bytes, length);

	if (looks >= LOOKS_WORD && looks < LOOKS_MIXED && is_also_plain(text, hidden, secret))
		looks = LOOKS_COMMON;
	if (looks > LOOKS_WORD || (looks == LOOKS_WORD && !is_ordinary_word(bytes, length))) {
		add_spellings(values, bytes, length, options);
		return;
	}
	if (looks == LOOKS_WORD)
		add(values, bytes, length, 0, options | VALUE_IS_WORD);
	/* What is too weak to hide everywhere is hidden where its own line is shown. */
	size_t start = context_start(text, hidden, secret.start);

	if (start < secret.start)
		add(values, text->data + start, secret.end - start, secret.start - start, options);
}

/* Returns whether there were any. */
static bool
add_hidden(struct values *values, const struct buf *text, const bool *hidden, unsigned options)
{
	size_t count = 0;

	for (size_t at = 0; at < text->length && count < SECRETS_MAX_PER_FILE; at++) {
		size_t start = at;

		while (at < text->length && hidden[at] && text->data[at] != '\n')
			at++;
		if (at > start) {
			add_secret(values, text, hidden, (struct span){ start, at }, options);
			count++;
		}
	}
	return count > 0;
}

static void
mark_each(struct pattern *pattern, const char *source, const struct buf *text, bool *hidden)
{
	for (struct span rest = { 0, text->length }, found;
	     pattern_find(pattern, source, text->data, rest, &found); rest.start = found.end)
		if (looks_of(text->data + found.start, found.end - found.start) > LOOKS_PLACEHOLDER)
			memset(hidden + found.start, true, found.end - found.start);
}

static bool
add_text(struct values *values, const struct kind *kind, const struct buf *text, unsigned options)
{
	static struct pattern patterns[COUNT_OF(kinds)], one_word, assignment;
	bool *hidden = xcalloc(text->length, sizeof(*hidden));

	printed_mark(text->data, (struct span){ 0, text->length }, kind->source, hidden);
	if (kind->secret != NULL)
		mark_each(&patterns[kind - kinds], kind->secret, text, hidden);
	if ((kind->traits & HAS_ONE_WORD) && memchr(hidden, true, text->length) == NULL)
		mark_each(&one_word, "^\\s*+\\K[^\\s{\\[#]\\S*+(?=\\s*+$)", text, hidden);
	if (kind->source == SOURCE_UNKNOWN && strstr(text->data, "PRIVATE KEY") != NULL)
		options |= VALUE_IS_BULK;
	bool has_secret = add_hidden(values, text, hidden, options);

	free(hidden);
	return has_secret ||
	    ((kind->traits & IS_DOTENV) &&
		pattern_matches(
		    &assignment, "(?m)^[^#\\n=]++=[ \\t]*+\\S", text->data, text->length));
}

bool
sources_add_file(
    struct values *values, const char *path, const struct buf *contents, unsigned options)
{
	const struct kind *kind = kind_of(path);
	struct buf text = { 0 };

	if (contents == NULL || contents->length == 0)
		return contents == NULL && (kind->traits & (IS_DOTENV | IS_BINARY));
	/* A key in DER is a sequence that starts with its version, as no certificate does. */
	if (memchr(contents->data, '\0', contents->length) != NULL)
		return (kind->traits & (IS_DOTENV | IS_BINARY)) ||
		    (contents->data[0] == 0x30 &&
			memmem(contents->data, MIN(contents->length, 6), "\x02\x01", 2) != NULL);
	utf8_repair(&text, contents->data, contents->length);
	bool has_secret = add_text(values, kind, &text, options);

	buf_free(&text);
	return (has_secret || (kind->traits & IS_BINARY)) && !(kind->traits & IS_SETTINGS);
}

void
sources_add_variable(struct values *values, const char *name, const char *value)
{
	struct buf text = { 0 };

	if (strlen(value) > SOURCE_MAX_BYTES || !secrets_in_variable(name, value))
		return;
	utf8_repair(&text, name, strlen(name));
	buf_putc(&text, '=');
	struct span own = { text.length, 0 };

	utf8_repair(&text, value, strlen(value));
	own.end = text.length;
	bool *hidden = xcalloc(text.length, sizeof(*hidden));

	if (secret_name_of(name, strlen(name)) == NAME_ORDINARY || strchr(value, '\n') != NULL)
		printed_mark(text.data, own, SOURCE_SETTINGS, hidden);
	if (memchr(hidden, true, text.length) == NULL)
		memset(hidden + own.start, true, own.end - own.start);
	add_hidden(values, &text, hidden, 0);
	free(hidden);
	buf_free(&text);
}
