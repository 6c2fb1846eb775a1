#include "cli/up/inherit.h"

#include "cli/args/options.h"
#include "lib/text.h"
#include "protocol/last_start.h"
#include "protocol/tools/tool.h"

/* Not where it listens or whom it speaks to, nor what a person lifted for one run. */
static bool
is_inherited(const struct option_spec *option, const json_t *value)
{
	if (text_equal(option->key, "sandbox"))
		return !text_equal(json_string_value(value), "off");
	if (tool_names_include(NAMES("port", "hub", "state_dir", "token_file", "sandbox_writable",
				   "sandbox_readable", "sandbox_public_ports"),
		option->key))
		return false;
	return option->in_config ||
	    tool_names_include(NAMES("name", "config", "config_dir"), option->key);
}

static int
add_flags(json_t *flags, const json_t *last, bool is_hub, struct error *err)
{
	for (const struct option_spec *option = options; option->key != NULL; option++) {
		json_t *before = json_object_get(last, option->key),
		       *now = json_object_get(flags, option->key);

		if (before == NULL || !is_inherited(option, before))
			continue;
		if (now == NULL)
			json_object_set(flags, option->key, before);
		else if (is_hub && !json_equal(now, before))
			return error_set(err, ERR_CONFLICT, "it had another --%s", option->key);
	}
	return 0;
}

json_t *
inherit_flags(const struct invocation *invocation, const char *root, struct error *err)
{
	json_t *flags = json_copy(invocation->flags);

	/* An editor gives its agents all of their settings. */
	if (!json_get_bool(flags, "for_client", false) ||
	    (root != NULL && json_object_get(flags, "grace") != NULL))
		return flags;
	json_t *record = last_start_read(invocation->state_dir, root, err);

	if (record == NULL ||
	    add_flags(flags, json_object_get(record, "flags"), root == NULL, err) == -1) {
		error_set(err, ERR_CONFLICT,
		    "the %s cannot be started again as it was: %s; start it yourself with `signalbox up`, and the flags that it should have",
		    root != NULL ? "agent" : "hub", err->message);
		json_decref(flags);
		flags = NULL;
	}
	json_decref(record);
	return flags;
}
