#include "hub/gate/policy_set.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "hub/events.h"
#include "hub/mcp/subscriptions.h"
#include "lib/log.h"
#include "lib/os/file.h"
#include "lib/text.h"
#include "policy/judge.h"

#define BUILTIN_NAME "the built-in policy"

struct policies {
	struct policy_file *files;
	size_t count;
	json_t *guards;
};

struct policy *
policies_read(const char *path, struct digest *digest, struct error *err)
{
	struct buf text = { 0 };
	struct policy *policy = NULL;

	if (path == NULL)
		buf_puts(&text, policy_builtin_text);
	if (path == NULL || file_read(path, POLICY_MAX_BYTES, &text, err) == 0)
		policy = policy_parse(
		    path != NULL ? path : BUILTIN_NAME, buf_text(&text), text.length, err);
	if (digest != NULL)
		*digest = secret_digest(buf_text(&text));
	buf_free(&text);
	return policy;
}

static int
add_backend(struct policies *policies, struct error *err)
{
	struct policy_file *file = &policies->files[policies->count - 1];
	const struct policy_backend *block = policy_backend(file->policy);

	if (block == NULL && policies->count == 1)
		return 0;
	if (block == NULL)
		return error_set(err, ERR_BAD_REQUEST,
		    "%s:1: a file for --proxy needs a `backend` block with name, url and path",
		    file->name);
	if ((file->backend = backend_new(file->policy, file->name, err)) == NULL)
		return -1;
	for (const struct policy_file *other = policies->files; other != file; other++)
		if (other->backend != NULL &&
		    (text_equal(other->backend->name, block->name) ||
			text_equal(other->backend->path, file->backend->path)))
			return error_set(err, ERR_BAD_REQUEST,
			    "%s:%d: %s already has a backend of this name or path; give each its own",
			    file->name, block->line, other->name);
	if (file->backend->token_file != NULL)
		json_array_append_new(json_object_get(policies->guards, "hide"),
		    json_text(file->backend->token_file));
	return 0;
}

static int
add_file(struct policies *policies, const char *path, struct error *err)
{
	struct policy_file file = { .path = path, .name = path != NULL ? path : BUILTIN_NAME };

	file.policy = policies_read(path, &file.digest, err);
	if (file.policy == NULL)
		return -1;
	policies->files = xreallocarray(policies->files, policies->count + 1, sizeof(file));
	policies->files[policies->count++] = file;
	if (path != NULL)
		json_array_append_new(
		    json_object_get(policies->guards, "protect"), json_text(path));

	json_t *warning, *warnings = policy_warnings(file.policy);
	size_t index;
	json_array_foreach(warnings, index, warning)
		log_line("%s", json_string_value(warning));
	json_decref(warnings);
	return add_backend(policies, err);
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

struct policies *
policies_load(const struct hub_options *options, struct error *err)
{
	struct policies *policies = xcalloc(1, sizeof(*policies));

	policies->guards = json_build("{s:[o], s:[o]}", "hide", json_text(options->state_dir),
	    "protect", json_text(options->config_file));
	int status = add_file(policies, policies_main_path(options), err);
	for (const char *const *path = options->proxy_files; status == 0 && *path != NULL; path++)
		if (!text_equal(*path, policies->files[0].path) ||
		    policies->files[0].backend == NULL)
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
		backend_release(policies->files[i].backend);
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

const struct policy_file *
policies_at(const struct hub *hub, size_t index)
{
	return index < hub->policies->count ? &hub->policies->files[index] : NULL;
}

const struct policy_file *
policies_of_backend(const struct hub *hub, const char *name)
{
	const struct policy_file *file;

	for (size_t i = 0; (file = policies_at(hub, i)) != NULL; i++)
		if (file->backend != NULL && text_equal(file->backend->name, name))
			break;
	return file;
}

bool
policies_may_admit(
    const struct hub *hub, const struct identity *who, bool foreign, const char *tool)
{
	const struct policy_file *via = policies_of_backend(hub, who->via);

	if (who->via[0] != '\0' && (via == NULL || !policy_may_admit(via->policy, tool, who->name)))
		return false;
	return foreign || policy_may_admit(policies_main(hub)->policy, tool, who->name);
}

json_t *
policies_guards(const struct hub *hub)
{
	return hub->policies->guards;
}

static bool
has_changed(const struct hub *hub, const struct policy_file *file)
{
	struct buf text = { 0 };
	struct error ignored;

	if (file->path == NULL)
		return policies_main_path(hub->options) != NULL;
	bool changed = file_read(file->path, POLICY_MAX_BYTES, &text, &ignored) == -1 ||
	    strcmp(secret_digest(buf_text(&text)).text, file->digest.text) != 0;

	buf_free(&text);
	return changed;
}

json_t *
policies_describe(const struct hub *hub)
{
	json_t *described = json_array();
	const struct policy_file *file;

	for (size_t i = 0; (file = policies_at(hub, i)) != NULL; i++)
		json_array_append_new(described,
		    json_build("{s:o, s:o, s:I, s:b, s:o, s:o*}", "name", json_text(file->name),
			"path", json_text(file->path), "rules",
			(json_int_t)policy_rule_count(file->policy), "changed",
			has_changed(hub, file), "warnings", policy_warnings(file->policy),
			"backend", file->backend != NULL ? backend_to_json(file->backend) : NULL));
	return described;
}

static void
reload(const struct exchange *exchange)
{
	struct hub *hub = exchange->hub;
	struct error err;
	struct policies *fresh = policies_load(hub->options, &err);

	if (fresh == NULL) {
		http_reply_errorf(exchange->http, ERR_BAD_REQUEST,
		    "%s (the old policy is still in force)", err.message);
		return;
	}
	policies_free(hub->policies);
	hub->policies = fresh;
	mcp_watch_notify(NULL);
	events_publish(hub, "policy", "reloaded", json_object());
	exchange_reply(exchange,
	    json_build("{s:s, s:o}", "status", "reloaded", "policies", policies_describe(hub)),
	    NULL);
}

const struct route policy_routes[] = {
	{ "POST", "/api/policy/reload", ROLE_OPERATOR, 0, reload, "Read the policy files again." },
	{ 0 },
};
