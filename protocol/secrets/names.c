#include <string.h>
#include <unistd.h>

#include "protocol/secrets/pattern.h"
#include "protocol/secrets/secrets.h"
#include "protocol/secrets/words.h"

/* clang-format off */

/* Secrets that only variables are named so. */
static const char variable_pattern[] =
	"(?:^|_)(?:pat|salt|pepper|jwt|bearer|mnemonic|keys|key_?id|webhook(?:_ur[il])?)$|^(?:bw|op)_session";

/* Names that have a secret's word, and tell about one. */
static const char about_pattern[] =
	ABOUT "$|askpass|^git_config_key_|^password_store_|(?:^|_)(?:public|publishable)_";

static const char switch_pattern[] = "^(?:[01]|true|false|yes|no|on|off|none|null)?$";

static const char value_pattern[] =
	"://[^\\s/:@]*+:[^\\s/@]++@|https?://[\\w-]{20,}+@|\\b" TOKEN_PREFIX "[\\w.-]{16}|PRIVATE KEY-----"
	"|(?:passw(?:or)?d|;pwd|secret|token|(?:api|access|account)[_-]?key)=(?![\\d;]*+:)[^\\s;&]|\\bauthorization: ";

/* clang-format on */

bool
secrets_in_name(const char *name)
{
	static struct pattern names;

	return pattern_matches(&names,
	    WORD "|authorization|cookie|(?:" LAST_WORD "|" BARE_NAME ")$", name, strlen(name));
}

bool
secrets_in_file(const char *path)
{
	static struct pattern files;

	return pattern_matches(&files, SECRET_FILE "$", path, strlen(path));
}

/* A key in base64 may start with a slash too, but not with a folder of this machine. */
static bool
is_path(const char *value)
{
	if (strncmp(value, "~/", 2) == 0 || strncmp(value, "./", 2) == 0 ||
	    strncmp(value, "../", 3) == 0)
		return true;
	if (value[0] != '/' || value[1] == '/')
		return false;
	char *top = xstrndup(value, 1 + strcspn(value + 1, "/"));
	bool exists = access(top, F_OK) == 0;

	free(top);
	return exists;
}

bool
secrets_in_variable(const char *name, const char *value)
{
	static struct pattern variables, about, switches, values;

	if (pattern_matches(&values, value_pattern, value, strlen(value)))
		return true;
	if (pattern_matches(&switches, switch_pattern, value, strlen(value)) || is_path(value))
		return false;
	return pattern_matches(&variables, variable_pattern, name, strlen(name)) ||
	    (secrets_in_name(name) && !pattern_matches(&about, about_pattern, name, strlen(name)));
}
