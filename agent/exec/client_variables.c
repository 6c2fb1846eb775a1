#include "agent/exec/client_variables.h"

#include <string.h>
#include <unistd.h>

#include "agent/contain/reach/places.h"
#include "agent/contain/reach/tables.h"
#include "agent/spawn/login_shell.h"
#include "agent/spawn/variables.h"
#include "lib/os/path.h"
#include "lib/os/process_keeper.h"
#include "lib/text.h"

#define MAX_KNOWN_ENTRIES 64 /* of one search path; the oldest go */

static bool
is_writable(const struct agent *agent, const char *folder)
{
	const json_t *writable = sandbox_writable_folders(agent->sandbox);
	char *real = folder[0] == '/' ? path_resolve(folder) : NULL;
	bool is = false;

	for (size_t i = 0; real != NULL && i < json_array_size(writable); i++)
		is |= path_is_within(real, json_string_value(json_array_get(writable, i)));
	free(real);
	return is;
}

json_t *
client_variables_read(const struct agent *agent, const struct buf *printed, bool is_confined)
{
	json_t *variables =
	    json_build("{s:o}", "PATH", json_string_nocheck(login_shell_path(agent)));
	const char *entry = buf_text(printed), *end = entry + printed->length;

	for (; entry < end; entry += strlen(entry) + 1)
		if (!keeper_withholds(entry) && !text_starts_with(entry, "BASH_FUNC_"))
			variables_add(variables, entry);
	const char *tmpdir = json_get_text(variables, "TMPDIR");

	/* The sandbox was planned with the agent's. */
	if (is_confined && tmpdir != NULL && !is_writable(agent, tmpdir)) {
		json_object_del(variables, "TMPDIR");
		if (getenv("TMPDIR") != NULL)
			json_object_set_new(
			    variables, "TMPDIR", json_string_nocheck(getenv("TMPDIR")));
	}
	return variables;
}

static bool
has_entry(const char *list, const char *entry)
{
	char *all = xasprintf(":%s:", list), *one = xasprintf(":%s:", entry);
	bool has = strstr(all, one) != NULL;

	free(all);
	free(one);
	return has;
}

/* Returns whether `given` has a folder that is new. Those that are gone are then forgotten. */
static bool
learn_search_path(json_t *known, const char *name, const char *given, const char *shells)
{
	const char *earlier = json_get_or_empty(known, name);
	char *both = xasprintf("%s:%s", given, earlier), *entry;
	const char *rest = both;
	struct buf list = { 0 };
	bool has_new = false;

	for (int count = 0; count < MAX_KNOWN_ENTRIES && (entry = places_next(&rest, ":")) != NULL;
	     free(entry))
		if (entry[0] == '/' && !has_entry(shells, entry) &&
		    !has_entry(buf_text(&list), entry) && access(entry, F_OK) == 0) {
			has_new |= !has_entry(earlier, entry);
			buf_printf(&list, "%s%s", count++ > 0 ? ":" : "", entry);
		}
	if (has_new)
		json_object_set_new(known, name, json_string_nocheck(buf_text(&list)));
	buf_free(&list);
	free(both);
	return has_new;
}

static bool
is_search_path(const char *name)
{
	return text_equal(name, "PATH") || places_include(search_variables, name);
}

/* Such as JAVA_HOME. None that says where settings or caches are, which others would then lose. */
static bool
names_toolchain(const char *name)
{
	char *place = xasprintf("$%s", name);
	bool does = places_include(toolchains, place) || places_include(harmless_settings, place);

	free(place);
	return does;
}

static void
apply(struct agent *agent, json_t *known)
{
	json_t *all = xcheck(json_copy((json_t *)login_shell_variables(agent))), *value;
	const char *name;

	json_object_foreach(known, name, value) {
		char *joined = is_search_path(name)
		    ? xasprintf("%s:%s", json_get_or_empty(all, name), json_string_value(value))
		    : xstrdup(json_string_value(value));

		json_object_set_new(all, name, json_string_nocheck(joined));
		free(joined);
	}
	containment_set_environment(agent->containment, all);
	json_decref(all);
}

void
client_variables_open_toolchains(struct agent *agent, const json_t *variables, json_t *known)
{
	const json_t *shells = login_shell_variables(agent);
	bool has_new = false;
	const char *name;
	json_t *value;

	json_object_foreach((json_t *)variables, name, value) {
		if (json_equal(value, json_object_get(shells, name)))
			continue;
		if (is_search_path(name)) {
			has_new |= learn_search_path(
			    known, name, json_string_value(value), json_get_or_empty(shells, name));
		} else if (json_object_get(shells, name) == NULL && names_toolchain(name)) {
			has_new |= !json_equal(value, json_object_get(known, name));
			json_object_set(known, name, value);
		}
	}
	if (has_new)
		apply(agent, known);
}
