#include "agent/spawn/environment.h"

#include <string.h>
#include <unistd.h>

#include "lib/text.h"

#define MAX_INHERITED_GIT_SETTINGS 10000

static const char *const unattended[] = { "PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat",
	"SYSTEMD_PAGER=cat", "GH_PAGER=cat", "AWS_PAGER=", "PSQL_PAGER=cat", "EDITOR=false",
	"VISUAL=false", "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true" };

/* With these, a line would not mean what the policy took it to mean. */
static const char *const removed[] = { "BASH_ENV", "ENV", "CDPATH", "GLOBIGNORE", "SHELLOPTS",
	"BASHOPTS", "BASH_COMPAT", "POSIXLY_CORRECT", "OLDPWD" };

/* With these, reading a repository runs nothing. */
static const struct {
	const char *key, *value;
} git_settings[] = {
	{ "safe.bareRepository", "explicit" },
	{ "core.fsmonitor", "false" },
};

struct changes {
	char **items;
	size_t count;
};

static void
add(struct changes *changes, char *item_take)
{
	changes->items = xreallocarray(changes->items, changes->count + 2, sizeof(char *));
	changes->items[changes->count++] = item_take;
	changes->items[changes->count] = NULL;
}

/* They follow those that the user already passes in this way. */
static void
add_git_settings(struct changes *changes)
{
	const char *inherited = getenv("GIT_CONFIG_COUNT");
	long count = inherited != NULL ? strtol(inherited, NULL, 10) : 0;

	if (count < 0 || count > MAX_INHERITED_GIT_SETTINGS)
		count = 0;
	for (size_t i = 0; i < COUNT_OF(git_settings); i++, count++) {
		add(changes, xasprintf("GIT_CONFIG_KEY_%ld=%s", count, git_settings[i].key));
		add(changes, xasprintf("GIT_CONFIG_VALUE_%ld=%s", count, git_settings[i].value));
	}
	add(changes, xasprintf("GIT_CONFIG_COUNT=%ld", count));
}

char **
environment_for_command(const char *cwd, const json_t *extra)
{
	struct changes changes = { 0 };
	const char *name;
	json_t *value;

	for (size_t i = 0; i < COUNT_OF(unattended); i++)
		add(&changes, xstrdup(unattended[i]));
	add_git_settings(&changes);
	for (size_t i = 0; i < COUNT_OF(removed); i++)
		add(&changes, xstrdup(removed[i]));
	for (char **entry = environ; *entry != NULL; entry++)
		if (text_starts_with(*entry, "BASH_FUNC_"))
			add(&changes, xstrndup(*entry, strcspn(*entry, "=")));
	add(&changes, xasprintf("PWD=%s", cwd));
	json_object_foreach((json_t *)extra, name, value)
		add(&changes, xasprintf("%s=%s", name, json_string_value(value)));
	return changes.items;
}

void
environment_declare_for_bash(struct buf *out)
{
	buf_puts(out, "__sb_settings=(");
	for (size_t i = 0; i < COUNT_OF(unattended); i++)
		buf_printf(out, " %s", unattended[i]);
	buf_puts(out, ") __sb_git_settings=(");
	for (size_t i = 0; i < COUNT_OF(git_settings); i++)
		buf_printf(out, " %s=%s", git_settings[i].key, git_settings[i].value);
	buf_puts(out, ")\n");
}
