#include "protocol/secrets/secrets.h"

#include <pthread.h>
#include <string.h>
#include <strings.h>

#include "lib/text.h"
#include "protocol/secrets/secret_value.h"
#include "protocol/secrets/words.h"

/* clang-format off */

#define NAME_HINTS "pass pw secret credential key token auth cookie pin otp"
#define QUOTE "(?:\\\\?+[\"'])"

#define FILE_HINTS \
	NAME_HINTS " .env .pem .p12 .pfx .jks vars netrc npmrc pypirc .cnf id_ .kube .docker .ssh .aws .gnupg"
#define TO_SECRET_FILE "[ \\t]*+[\"']?+[\\w./~-]{0,200}?" SECRET_FILE "(?![\\w./-])"

#define PROGRAM(names) "(?<![\\w.-])(?:" names ")(?=\\s)"
#define FLAG(names) "\\s(?:" names ")(?:=|[ \\t]*+)\\K(?!-)"
#define PRINTED "\\b(?:echo|printf)[ \\t]++(?:(?:-n|[\"']?%s(?:\\\\n)?[\"']?)[ \\t]++)?+"
#define USER "[\"']?+[^\\s:%\"';&|]{0,100}+"

enum extent {
	EXTENT_VALUE, /* the value that starts where the match ends */
	EXTENT_MATCH, /* from \K to the end of the match, which must be unable to hold a command */
	EXTENT_CLIPPED, /* the same, up to where a command could start */
};

static const struct rule {
	/* Words of which every match has one, in any case. Text without any needs no search. */
	const char *hints;
	const char *pattern;
	enum extent extent;
	const char *program; /* the pattern counts only from here to the end of that command */
	bool anywhere;       /* or, if the text has this, in all of it */
} rules[] = {
	{ NAME_HINTS, NAME QUOTE "?+(?:=(?!=)|[ \\t]++=>?+(?!=)[ \\t]*+|:(?!:)=?+[ \\t]*+)" },
	{ NAME_HINTS, BARE_NAME "(?:=(?!=)|" QUOTE ":[ \\t]*+)" },
	{ NAME_HINTS, "(?<!\\S)-(?!-?no-)(?:[\\w-]{0,40}?(?:" WORD "s?|" LAST_WORD ")|-?(?:pass|auth|pw))"
	  "(?<!ask-pass|with-token)[ \\t]++(?!-)" },
	{ NAME_HINTS, "\\b(?:set|setenv|config)[ \\t]++(?:-[\\w-]++[ \\t]++){0,3}[\\w./:@-]{0,100}?" NAME
	  "(?<![ \\t]secret|[ \\t]credential)[ \\t]++(?!-)" },
	{ "auth", "\\b(?:authorization|authentication)" QUOTE "?+:[ \\t]*+" QUOTE "?+"
	  "(?:(?:basic|bearer|digest|token|negotiate|ntlm|api-?key)[ \\t]++)?+" },
	{ "bearer", "\\bbearer[ \\t]++(?=\\S{4})" },
	{ "cookie:", "\\bcookie:[ \\t]*+\\K(?:[\\w.%~+/:=,-]++(?:; ?+(?=[\\w.-]++=[^\\s;]*+(?:[;\"'\\r\\n]|$)))?+)++",
	  EXTENT_MATCH },
	{ "cookie:", "\\bcookie:[ \\t]*+\\K[^\"'\\r\\n]++(?=[\"'])", EXTENT_CLIPPED },
	{ "key= sig", "[?&](?:key|sig|signature|x-amz-signature)=" },
	/* No @ is needed, since a message may quote only the start of a URL. But a port is none. */
	{ "://", "://[^\\s/:@\\[]{0,100}+:\\K(?:[^\\s/\"']+(?=@)|(?![$<{%*]|\\d{1,5}+(?![\\w…]))[^\\s/@\"'…]++)",
	  EXTENT_CLIPPED },
	{ "://", "https?://\\K[\\w-]{20,}+(?=@)", EXTENT_MATCH },
	{ "sbx_ sbc_ sbl_ sbk_ ghp_ gho_ ghu_ ghs_ ghr_ github_ glpat- sk- k_live_ k_test_ whsec_ xox npm_ pypi- hf_ akia asia aiza eyj",
	  "\\b" TOKEN_PREFIX "\\K[\\w.-]{16,}+", EXTENT_MATCH },
	{ "-begin", "-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\\s|\\\\n)*+\\K"
	  "(?:(?:\\s|\\\\n)*+(?:[A-Za-z0-9+/=]{16,}+|[A-Za-z0-9+/=]++(?=(?:\\s|\\\\n)++-----END)))++", EXTENT_MATCH },
	{ "identified password", "\\b(?:identified(?: with \\w++)? by|password)[ \\t]++(?=')" },
	{ "passw token sudo secret", PRINTED "(?=[^|\\n]{1,300}+\\|[^|\\n]{0,200}?"
	  "(?:--password-stdin|--with-token|\\bsudo (?:-\\w++ )*(?-i:-\\w*S)|\\bchpasswd|\\bpasswd\\b|\\bsecret set))" },
	{ FILE_HINTS, PRINTED "(?=[^=;&|>\\n]{1,300}+>>?+" TO_SECRET_FILE ")" },
	{ "-user", "--(?:proxy-)?user[= ]" USER ":" },

	{ "sshpass", "\\G(?:[ \\t]++(?-i:-[ve]|-P[ \\t]*+\\S++))*+[ \\t]++(?-i:-p)[ \\t]*+", .program = PROGRAM("sshpass") },
	{ "sudo", "<<<[ \\t]*+", .program = "\\bsudo (?:-\\w++ )*(?-i:-\\w*S)\\b" },
	{ "mysql mariadb 7z rar", "\\s(?-i:-p)(?=\\S)", .program = PROGRAM("mysql\\w*+|mariadb[\\w-]*+|7z[ar]?|(?:un)?rar") },
	{ "mongo twine login", FLAG("(?-i:-p)"), .program = PROGRAM("mongo\\w*+|twine|(?:docker|podman|buildah|skopeo|nerdctl|oras|registry|az|oc|cf) login") },
	{ "zip sqlcmd bcp ipmitool mosquitto", FLAG("(?-i:-P)"), .program = PROGRAM("zip|unzip|sqlcmd|bcp|ipmitool|mosquitto_[ps]ub") },
	{ "-cli", FLAG("(?-i:-a)"), .program = PROGRAM("(?:redis|valkey)-cli") },
	{ "ldap", FLAG("(?-i:-w)"), .program = PROGRAM("ldap[a-z]++") },
	{ "ssh-keygen", FLAG("(?-i:-[NP])"), .program = PROGRAM("ssh-keygen") },
	{ "openssl", "\\s(?:-k[ \\t]++|-pass(?:in|out)[ \\t]++)", .program = PROGRAM("openssl") },
	{ "secret", FLAG("-b|--body"), .program = PROGRAM("secret set") },
	{ "secret", "--from-literal[= ][\"']?+[\\w.-]++=", .program = PROGRAM("create secret") },
	{ "vault", "\\G[ \\t]++(?!-)", .program = PROGRAM("vault login") },
	{ "htpasswd", "\\G[ \\t]++(?-i:-(?=\\w*b)(?:\\w*n\\w*+|\\w++[ \\t]++\\S++))[ \\t]++\\S++[ \\t]++", .program = PROGRAM("htpasswd") },
	{ "curl", "\\s(?-i:-[a-zA-Z]{0,6}?[uU])[ \\t]*+" USER ":|\\s(?:(?-i:-b)|--cookie|--oauth2-bearer)[ \\t]++", .program = PROGRAM("curl") },
	{ "http xh", "\\s(?-i:-a)[ \\t]++" USER ":", .program = PROGRAM("https?|xh") },
	{ "client", "\\s(?-i:-U)[ \\t]*+" USER "%", .program = PROGRAM("smbclient|rpcclient") },
	{ FILE_HINTS, "(?<![\\w-])[a-z_]\\w*+=", .anywhere = true,
	  .program = "(?:>|\\b(?:tee|sed)\\b[^\\n|>]{0,200}?\\s)" TO_SECRET_FILE },
};

/* The line in sh -c '…', if the quotes leave it as it stands and no pipe takes its output. */
static const char script_pattern[] =
	"\\G(?:ba|da|z|k)?sh[ \\t]++-[a-z]*c[ \\t]++"
	"(?:'\\K[^']++(?='(?!\\S))|\"\\K[^\"\\\\$`]++(?=\"(?!\\S)))(?![^|]*+\\|)";

/* clang-format on */

_Static_assert(COUNT_OF(rules) <= 64, "a set of rules is 64 bits");

struct hint {
	const char *word;
	size_t length, rule;
	const struct hint *next; /* in its bucket */
};

/* By two letters, whose case lies in a higher bit. */
static const struct hint **
bucket_of(const char *at)
{
	static const struct hint *buckets[32 * 32];

	return &buckets[(at[0] & 31) << 5 | (at[1] & 31)];
}

static void
index_hints(void)
{
	for (size_t rule = 0; rule < COUNT_OF(rules); rule++)
		for (const char *word = rules[rule].hints; *word != '\0';) {
			struct hint *hint = xmalloc(sizeof(*hint));

			*hint = (struct hint){ word, strcspn(word, " "), rule, *bucket_of(word) };
			*bucket_of(word) = hint;
			word = text_skip_blanks(word + hint->length);
		}
}

/* The set of rules that may match. All of them in one regex would take 20 times as long. */
static uint64_t
hinted_rules(const char *text, size_t length)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	uint64_t set = 0;

	pthread_once(&once, index_hints);
	for (size_t at = 0; at + 1 < length; at++)
		for (const struct hint *hint = *bucket_of(text + at); hint != NULL;
		     hint = hint->next)
			if (hint->length <= length - at &&
			    strncasecmp(text + at, hint->word, hint->length) == 0)
				set |= UINT64_C(1) << hint->rule;
	return set;
}

static void
mark(size_t index, const struct quoted_text *text, struct span within, bool *hidden)
{
	static struct pattern patterns[COUNT_OF(rules)];
	struct span secret;

	while (within.start < within.end &&
	    pattern_find(&patterns[index], rules[index].pattern, text->bytes, within, &secret)) {
		size_t match_end = secret.end;

		if (rules[index].extent == EXTENT_VALUE)
			secret = secret_value_at(text, secret.end);
		else if (rules[index].extent == EXTENT_CLIPPED)
			secret = secret_value_clip(text, secret);
		memset(hidden + secret.start, true, secret.end - secret.start);
		within.start = secret.end > match_end ? secret.end : match_end;
	}
}

static void
apply(size_t index, const struct quoted_text *text, bool *hidden)
{
	static struct pattern programs[COUNT_OF(rules)];
	const struct rule *rule = &rules[index];
	struct span rest = { 0, text->length }, name;

	if (rule->program == NULL) {
		mark(index, text, rest, hidden);
		return;
	}
	while (pattern_find(&programs[index], rule->program, text->bytes, rest, &name)) {
		struct span command = rule->anywhere
		    ? rest
		    : (struct span){ name.end, quoted_text_command_end(text, name.end) };

		mark(index, text, command, hidden);
		rest.start = command.end;
	}
}

static void
apply_all(uint64_t hinted, const char *bytes, size_t length, bool may_run, bool *hidden)
{
	static struct pattern script;
	struct quoted_text text;
	struct span inner;

	quoted_text_init(&text, bytes, length, may_run);
	for (size_t i = 0; i < COUNT_OF(rules); i++)
		if (hinted >> i & 1)
			apply(i, &text, hidden);
	/* Read as a line of its own, its quotes can be trusted again. */
	if (text.quotes[text.sure_until] == 0 &&
	    pattern_find(
		&script, script_pattern, bytes, (struct span){ text.sure_until, length }, &inner))
		apply_all(hinted, bytes + inner.start, inner.end - inner.start, true,
		    hidden + inner.start);
	quoted_text_clear(&text);
}

static bool *
find_by(uint64_t hinted, const char *bytes, size_t length, bool may_run)
{
	if (hinted == 0)
		return NULL;
	bool *hidden = xcalloc(length, sizeof(*hidden));

	apply_all(hinted, bytes, length, may_run, hidden);
	if (memchr(hidden, true, length) != NULL)
		return hidden;
	free(hidden);
	return NULL;
}

bool *
secrets_find(const char *bytes, size_t length, bool may_run)
{
	return find_by(hinted_rules(bytes, length), bytes, length, may_run);
}

bool *
secrets_find_arguments(const char *line, size_t length)
{
	uint64_t of_programs = 0;

	for (size_t i = 0; i < COUNT_OF(rules); i++)
		if (rules[i].program != NULL && !rules[i].anywhere)
			of_programs |= UINT64_C(1) << i;
	return find_by(hinted_rules(line, length) & of_programs, line, length, false);
}
