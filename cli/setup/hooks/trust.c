#include "cli/setup/hooks/trust.h"

#include <ctype.h>
#include <string.h>

#include "lib/format/toml.h"
#include "lib/format/toml_edit.h"
#include "lib/os/path.h"
#include "lib/secret.h"
#include "lib/text.h"

#define DEFAULT_TIMEOUT_S 600
#define ENTRY(...) ((const char *const[]){ "hooks", "state", __VA_ARGS__, NULL })

/* PreToolUse is pre_tool_use. */
static char *
snake_case(const char *event)
{
	struct buf name = { 0 };

	for (const char *at = event; *at != '\0'; at++) {
		if (at > event && isupper((unsigned char)*at))
			buf_putc(&name, '_');
		buf_putc(&name, *at);
	}
	return text_to_lower(buf_take(&name));
}

/* Codex follows the links in $CODEX_HOME, but not those on the way to ~/.codex. */
static char *
key_of(const char *event, size_t group, size_t index)
{
	const struct hooks_client *codex = hooks_client_find("codex");
	const char *moved = getenv(codex->variable);
	char *real = text_starts_with(moved, "/") ? path_resolve(moved) : NULL;
	char *file =
	    real != NULL ? path_join(real, codex->file) : hooks_client_path(codex, codex->file);
	char *name = snake_case(event);
	struct buf key = { 0 };

	for (const char *at = file; *at != '\0'; at++)
		if (at[0] != '/' || at[1] != '/')
			buf_putc(&key, *at);
	buf_printf(&key, ":%s:%zu:%zu", name, group, index);
	free(name);
	free(file);
	free(real);
	return buf_take(&key);
}

static json_t *
digest_of(const char *event, const struct hooks_place *place)
{
	json_t *hook = json_build("{s:b, s:i}", "async", false, "timeout", DEFAULT_TIMEOUT_S);
	char *name = snake_case(event);

	json_object_update(hook, (json_t *)place->hook);
	json_t *identity = json_build(
	    "{s:s, s:[o], s:s*}", "event_name", name, "hooks", hook, "matcher", place->matcher);
	char *text = json_format_sorted(identity);
	json_t *digest = json_sprintf("sha256:%s", secret_digest(text).text);

	free(text);
	json_decref(identity);
	free(name);
	return digest;
}

static json_t *
parse(const struct draft *config, struct error *err)
{
	return toml_parse(config->path, buf_text(&config->text), config->text.length, err);
}

static json_t *
entries_in(const json_t *config)
{
	return json_object_get(json_object_get(config, "hooks"), "state");
}

static json_t *
entry_in(const json_t *config, const char *key)
{
	return json_object_get(entries_in(config), key);
}

bool
hooks_trust_holds(const json_t *config, const char *event, const struct hooks_place *place)
{
	char *key = key_of(event, place->group, place->index);
	const json_t *entry = entry_in(config, key);
	json_t *digest = digest_of(event, place);
	bool holds = json_equal(json_object_get(entry, "trusted_hash"), digest) &&
	    json_get_bool(entry, "enabled", true);

	json_decref(digest);
	free(key);
	return holds;
}

/* Gives an entry that is there those members, in place. */
static int
set_members(struct draft *config, const char *key, const json_t *present, json_t *members,
    struct error *err)
{
	const char *name;
	json_t *value;

	json_object_foreach(members, name, value)
		if (!json_equal(json_object_get(present, name), value) &&
		    toml_set(config->path, &config->text, ENTRY(key, name), value, err) == -1)
			return -1;
	return 0;
}

/* The entries that our hook has left at its former places, when the person moved it. */
static int
remove_strays(struct draft *config, const json_t *old, const char *event,
    const struct hooks_place *place, struct error *err)
{
	char *own = key_of(event, place->group, place->index), *first = key_of(event, 0, 0);
	json_t *digest = digest_of(event, place), *entry;
	const char *key;
	int status = 0;

	first[strlen(first) - strlen("0:0")] = '\0';
	json_object_foreach(entries_in(old), key, entry)
		if (status == 0 && text_starts_with(key, first) && !text_equal(key, own) &&
		    json_equal(json_object_get(entry, "trusted_hash"), digest))
			status = toml_set(config->path, &config->text, ENTRY(key), NULL, err);
	json_decref(digest);
	free(first);
	free(own);
	return status;
}

int
hooks_trust_set(struct draft *config, const char *event, const struct hooks_place *place,
    bool is_new, struct error *err)
{
	json_t *root = parse(config, err);

	if (root == NULL)
		return -1;
	char *key = key_of(event, place->group, place->index);
	json_t *present = entry_in(root, key);
	json_t *wanted = json_build("{s:o, s:o*}", "trusted_hash", digest_of(event, place),
	    "enabled", json_get_bool(present, "enabled", true) ? NULL : json_true());

	/* Codex leaves the entry of a hook that the person has deleted. */
	if (is_new && present != NULL)
		json_object_set(config->notes, key, present);
	int status = present == NULL
	    ? toml_set(config->path, &config->text, ENTRY(key), wanted, err)
	    : set_members(config, key, present, wanted, err);
	if (status == 0)
		status = remove_strays(config, root, event, place, err);
	json_decref(wanted);
	free(key);
	json_decref(root);
	return status;
}

static int
move_entry(struct draft *config, const char *from, const char *to, struct error *err)
{
	if (toml_set(config->path, &config->text, ENTRY(to), NULL, err) == -1)
		return -1;
	json_t *root = parse(config, err);
	bool has_entry = entry_in(root, from) != NULL;

	json_decref(root);
	return has_entry ? toml_rename(config->path, &config->text, ENTRY(from), to, err) : 0;
}

static int
remove_entry(struct draft *config, const json_t *old, const char *key, struct error *err)
{
	json_t *before = json_object_get(config->notes, key), *present = entry_in(old, key);
	int status = present == NULL || before == NULL
	    ? toml_set(config->path, &config->text, ENTRY(key), NULL, err)
	    : set_members(config, key, present, before, err);

	if (status == 0 && json_object_get(before, "trusted_hash") == NULL)
		status =
		    toml_set(config->path, &config->text, ENTRY(key, "trusted_hash"), NULL, err);
	json_object_del(config->notes, key);
	return status;
}

int
hooks_trust_remove(struct draft *config, const json_t *root, const char *event,
    const struct hooks_place *place, struct error *err)
{
	json_t *old = parse(config, err);
	char *key = key_of(event, place->group, place->index);
	int status = old != NULL ? remove_entry(config, old, key, err) : -1;
	bool whole_group = place->group_size == 1;
	struct hooks_place later = *place;

	if (status == 0)
		status = remove_strays(config, old, event, place, err);
	while (status == 0 &&
	    hooks_settings_next(hooks_client_find("codex"), root, event, &later) &&
	    (whole_group || later.group == place->group)) {
		char *from = key_of(event, later.group, later.index);
		char *to = key_of(event, later.group - whole_group, later.index - !whole_group);

		status = move_entry(config, from, to, err);
		free(to);
		free(from);
	}
	free(key);
	json_decref(old);
	return status;
}
