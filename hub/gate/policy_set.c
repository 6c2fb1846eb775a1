#include "hub/gate/policy_set.h"

#include <errno.h>
#include <sys/stat.h>

#include "hub/core/events.h"
#include "lib/log.h"
#include "lib/os/misnamed.h"
#include "lib/text.h"

#define BUILTIN_NAME "the built-in policy"

static int
add_file(struct policies *policies, const char *path, struct error *err)
{
	struct policy_file file = { .path = path, .name = path != NULL ? path : BUILTIN_NAME };

	file.policy = policies_read(path, &file.digests, err);
	if (file.policy == NULL)
		return -1;
	file.warnings = policy_warnings(file.policy);
	policies->files = xreallocarray(policies->files, policies->count + 1, sizeof(file));
	policies->files[policies->count++] = file;

	const char *source;
	json_t *digest;
	json_object_foreach(file.digests, source, digest)
		json_array_append_new(
		    json_object_get(policies->guards, "protect"), json_text(source));

	json_t *warning;
	size_t index;
	json_array_foreach(file.warnings, index, warning)
		log_line("%s", json_string_value(warning));
	if (policies->count > 1 && policy_backend(file.policy) == NULL)
		return error_set(err, ERR_BAD_REQUEST,
		    "%s:1: a file for --proxy needs a `backend` block with name, url and path",
		    file.name);
	return 0;
}

const char *
policies_main_path(const struct hub_options *options)
{
	struct stat status;

	if (options->policy_file != NULL)
		return options->policy_file;
	/* One that is there but cannot be read is an error, not a reason to use another. */
	bool absent = lstat(options->user_policy_file, &status) == -1 &&
	    (errno == ENOENT || errno == ENOTDIR);
	return absent ? NULL : options->user_policy_file;
}

int
policies_check_name(const struct hub_options *options, struct error *err)
{
	return options->policy_file != NULL
	    ? 0
	    : misnamed_check(options->user_policy_file, options->proxy_files, err);
}

struct policies *
policies_load(const struct hub_options *options, struct error *err)
{
	struct policies *policies = xcalloc(1, sizeof(*policies));

	policies->guards = json_build("{s:[o], s:[o]}", "hide", json_text(options->state_dir),
	    "protect", json_text(options->config_file));
	int status = policies_check_name(options, err);

	if (status == 0)
		status = add_file(policies, policies_main_path(options), err);
	for (const char *const *path = options->proxy_files; status == 0 && *path != NULL; path++)
		if (!text_equal(*path, policies->files[0].path) ||
		    policy_backend(policies->files[0].policy) == NULL)
			status = add_file(policies, *path, err);
	if (status == 0)
		return policies;
	policies_free(policies);
	return NULL;
}

void
policies_free(struct policies *policies)
{
	if (policies == NULL)
		return;
	for (size_t i = 0; i < policies->count; i++) {
		policy_free(policies->files[i].policy);
		json_decref(policies->files[i].digests);
		json_decref(policies->files[i].warnings);
	}
	json_decref(policies->guards);
	free(policies->files);
	free(policies);
}

const struct policy_file *
policies_main(const struct hub *hub)
{
	return &hub->policies->files[0];
}

void
policies_install(struct hub *hub, struct policies *policies_take)
{
	bool contained_before = hub->policy_contains;

	policies_free(hub->policies);
	hub->policies = policies_take;
	hub->guards = policies_take->guards;
	hub->policy_contains = policy_contains(policies_main(hub)->policy);
	if (hub->registry != NULL && hub->policy_contains != contained_before)
		registry_publish_all(hub->registry);
	events_publish(hub, &(struct hub_event){ EVENT_POLICY_RELOADED, "reloaded" });
}

const struct policy_file *
policies_of_backend(const struct hub *hub, const char *name)
{
	for (size_t i = 0; i < hub->policies->count; i++) {
		const struct policy_backend *block = policy_backend(hub->policies->files[i].policy);

		if (block != NULL && text_equal(block->name, name))
			return &hub->policies->files[i];
	}
	return NULL;
}

bool
policies_contain(const struct hub *hub, const struct call_input *input)
{
	const struct policy_file *via = policies_of_backend(hub, input->who.via);

	return !input->proxied &&
	    (hub->policy_contains || (via != NULL && policy_contains(via->policy)));
}

bool
policies_may_admit(const struct hub *hub, const struct caller *who, bool proxied, const char *tool)
{
	const struct policy_file *via = policies_of_backend(hub, who->via);

	if (who->via[0] != '\0' && (via == NULL || !policy_may_admit(via->policy, tool, who->name)))
		return false;
	return proxied || policy_may_admit(policies_main(hub)->policy, tool, who->name);
}

static bool
has_changed(const struct hub *hub, const struct policy_file *file)
{
	return file->path != NULL ? policies_differ_from(file->digests)
				  : policies_main_path(hub->options) != NULL;
}

json_t *
policies_describe(const struct hub *hub, const struct policy_file *file)
{
	return json_build("{s:o, s:o, s:I, s:b, s:O}", "name", json_text(file->name), "path",
	    json_text(file->path), "rules", (json_int_t)policy_rule_count(file->policy), "changed",
	    has_changed(hub, file), "warnings", file->warnings);
}
