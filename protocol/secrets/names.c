#include "protocol/secrets/names.h"

#include <fnmatch.h>
#include <string.h>

#include "protocol/secrets/pattern.h"
#include "protocol/secrets/secrets.h"
#include "protocol/secrets/words.h"

/* clang-format off */

#define ANY_NAME WORD "|authorization|cookie|(?:" LAST_WORD "|" BARE_NAME ")$"

/* Too common in commands for the audit log, which does not look at the value. */
#define RARE_NAME "(?:^|_)(?-i:PAT|SALT|PEPPER|JWT|BEARER|MNEMONIC|KEYS|KEY_?ID|WEBHOOK(?:_UR[IL])?)$|^(?:bw|op)_session|^_auth$"

/* Names that have a secret's word, and only tell about one; and tokens that lead through a list. */
static const char about_pattern[] =
	"^(?!.*?(?:" RARE_NAME "|access_?key_?id$)).*?(?:" ABOUT "$|askpass|(?-i:signingkey)|^git_config_key_|^password_store_"
	"|(?:^|[_.-])(?:pub(?:lic)?|publishable|gpg|site)(?:[_.-]|key)"
	"|(?:page|next|continuation|pagination|cursor|sync|progress|resume|idempotency)[_-]?(?:token|key))";

static const char sure_pattern[] =
	"(?:passw(?:or)?d|passphrase|secret|[a-z0-9][_.-](?:pass|pwd|pw)|(?-i:[A-Z]PASS|[a-z](?:Pass|Pwd))|^-+(?:pass|token)"
	"|" PASS_OF "|(?:api|access|secret|private|master|signing|encryption|account)[_-]?key(?:_base)?"
	"|(?:api|auth|access|refresh|bearer|bot|session|secret|private|github|gitlab)[_.-]?token|(?-i:[A-Z0-9]_TOKEN|^TOKEN))"
	"(?:_?\\d++)?$";

/* clang-format on */

bool
secrets_in_name(const char *name)
{
	static struct pattern names;

	return pattern_matches(&names, ANY_NAME, name, strlen(name));
}

bool
secrets_in_file(const char *path)
{
	static struct pattern files, sources;

	return pattern_matches(&files, SECRET_FILE "$", path, strlen(path)) &&
	    !pattern_matches(&sources, SOURCE_FILE "$", path, strlen(path));
}

bool
secrets_only_if_file(const char *path)
{
	const char *slash = strrchr(path, '/'), *name = slash != NULL ? slash + 1 : path;

	return (strchr(name, '.') == NULL || strcmp(name, "...") == 0) &&
	    strncasecmp(name, "id_", strlen("id_")) != 0 && strcasecmp(name, "_netrc") != 0 &&
	    strstr(path, ".aws/") == NULL && strstr(path, ".ssh/") == NULL &&
	    strstr(path, ".kube/") == NULL;
}

bool
secrets_skips_folder(const char *name)
{
	static const char *const names[] = { "node_modules", "bower_components", "vendor",
		"site-packages", "dist-packages", "__pycache__", "Pods", ".hg", ".svn", ".cache",
		".npm", ".pnpm-store", ".yarn", ".cargo", ".rustup", ".m2", ".gradle", ".terraform",
		".tox", ".nox", ".next", ".nuxt", ".direnv" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (strcmp(name, names[i]) == 0)
			return true;
	return false;
}

bool
secrets_in_glob(const char *glob)
{
	static const char *const samples[] = { ".env", ".env.local", "a.env", ".envrc", ".npmrc",
		".netrc", ".pgpass", ".pypirc", "id_rsa", "id_ed25519", "a.pem", "a.key" };
	const char *slash = strrchr(glob, '/'), *name = slash != NULL ? slash + 1 : glob;
	size_t spelt = 0;

	for (const char *at = name; *at != '\0'; at++)
		spelt += strchr("*?[]", *at) == NULL;
	if (spelt < 2 || spelt == strlen(name))
		return false;
	for (size_t i = 0; i < COUNT_OF(samples); i++)
		if (fnmatch(name, samples[i], FNM_PERIOD) == 0)
			return true;
	return false;
}

enum secret_name
secret_name_of(const char *name, size_t length)
{
	static struct pattern names, about, sure;

	if (!pattern_matches(&names, ANY_NAME "|" RARE_NAME, name, length) ||
	    pattern_matches(&about, about_pattern, name, length))
		return NAME_ORDINARY;
	return pattern_matches(&sure, sure_pattern, name, length) ? NAME_SURE : NAME_DOUBTFUL;
}
