#include "agent/spawn/variables.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "lib/glob.h"
#include "lib/text.h"
#include "protocol/secrets/secrets.h"

#define END "__sb_end="

/* They describe the shell that happened to run, or hold its functions. */
static const char *const incidental[] = { "_", "PWD", "OLDPWD", "SHLVL", "PS1", "PROMPT_COMMAND",
	"COLUMNS", "LINES", "BASH_FUNC_*", "__sb_*", "DIRENV_*", NULL };

/*
 * The person's agents, desktop, terminal and proxy, and signalbox's own. mise, like direnv above,
 * keeps a packed copy of what it has set, in which no secret would be seen.
 */
static const char *const closed[] = { "SSH_AUTH_SOCK", "SSH_AGENT_*", "*_ASKPASS", "*_ASKPASS_*",
	"GPG_AGENT_INFO", "GPG_TTY", "GNOME_KEYRING_*", "KRB5CCNAME", "DBUS_*", "XDG_RUNTIME_DIR",
	"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "SESSION_MANAGER", "TMUX", "TMUX_PANE", "STY",
	"VSCODE_GIT_*", "VSCODE_IPC_*", "*_PROXY", "SIGNALBOX_*", "__MISE_*", NULL };

void
variables_add(json_t *variables, const char *entry)
{
	size_t length = strcspn(entry, "=");

	if (length > 0 && entry[length] == '=' && json_object_size(variables) < VARIABLES_MAX &&
	    (utf8_valid(entry, strlen(entry)) || text_starts_with(entry, "PATH=")))
		json_object_setn_new(
		    variables, entry, length, json_string_nocheck(entry + length + 1));
}

json_t *
variables_own(void)
{
	json_t *variables = json_build("{}");

	for (char **entry = environ; *entry != NULL; entry++)
		variables_add(variables, *entry);
	return variables;
}

json_t *
variables_parse(const char *bytes, size_t length)
{
	json_t *whole = NULL, *next = json_build("{}");

	for (const char *end; length > 0 && (end = memchr(bytes, '\0', length)) != NULL;) {
		if (text_equal(bytes, END)) {
			json_decref(whole);
			whole = next;
			next = json_build("{}");
		} else {
			variables_add(next, bytes);
		}
		length -= (size_t)(end + 1 - bytes);
		bytes = end + 1;
	}
	json_decref(next);
	return whole;
}

/* git refuses to run if one of these is missing, so they stay or go together. */
static bool
is_git_setting(const char *name)
{
	return text_equal(name, "GIT_CONFIG_COUNT") || text_starts_with(name, "GIT_CONFIG_KEY_") ||
	    text_starts_with(name, "GIT_CONFIG_VALUE_");
}

static bool
git_settings_hold_secret(const json_t *variables)
{
	const char *name;
	json_t *key;
	bool found = false;

	json_object_foreach((json_t *)variables, name, key) {
		if (!text_starts_with(name, "GIT_CONFIG_KEY_"))
			continue;
		char *partner = xasprintf("GIT_CONFIG_VALUE_%s", name + strlen("GIT_CONFIG_KEY_"));

		found |= secrets_in_variable("setting", json_string_value(key)) ||
		    secrets_in_variable(
			json_string_value(key), json_get_or_empty(variables, partner));
		free(partner);
	}
	return found;
}

json_t *
variables_harmless(const json_t *variables)
{
	bool keeps_git_settings = !git_settings_hold_secret(variables);
	json_t *kept = json_build("{}"), *value;
	const char *name;

	json_object_foreach((json_t *)variables, name, value) {
		if (glob_any(incidental, name, FNM_CASEFOLD) ||
		    glob_any(closed, name, FNM_CASEFOLD))
			continue;
		if (is_git_setting(name) ? keeps_git_settings
					 : text_equal(name, "PATH") || text_equal(name, "HOME") ||
			    !secrets_in_variable(name, json_string_value(value)))
			json_object_set(kept, name, value);
	}
	return kept;
}

json_t *
variables_changes(const json_t *before, const json_t *after)
{
	json_t *changes = json_build("{}"), *value;
	const char *name;

	json_object_foreach((json_t *)before, name, value)
		if (json_object_get(after, name) == NULL &&
		    !glob_any(incidental, name, FNM_CASEFOLD))
			json_object_set_new(changes, name, json_null());
	json_object_foreach((json_t *)after, name, value)
		if (!json_equal(value, json_object_get(before, name)) &&
		    !glob_any(incidental, name, FNM_CASEFOLD))
			json_object_set(changes, name, value);
	return changes;
}

void
variables_apply(json_t *variables, const json_t *changes)
{
	const char *name;
	json_t *value;

	json_object_foreach((json_t *)changes, name, value) {
		if (json_is_null(value))
			json_object_del(variables, name);
		else
			json_object_set(variables, name, value);
	}
}
