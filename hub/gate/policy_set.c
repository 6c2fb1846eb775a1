#include "hub/gate/policy_set.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "hub/core/events.h"
#include "lib/log.h"
#include "lib/os/file.h"
#include "lib/os/misnamed.h"
#include "lib/text.h"
#include "protocol/tools/network.h"

#define BUILTIN_NAME "the built-in policy"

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
add_file(struct policies *policies, const char *path, struct error *err)
{
	struct policy_file file = { .path = path, .name = path != NULL ? path : BUILTIN_NAME };

	file.policy = policies_read(path, &file.digest, err);
	if (file.policy == NULL)
		return -1;
	file.warnings = policy_warnings(file.policy);
	policies->files = xreallocarray(policies->files, policies->count + 1, sizeof(file));
	policies->files[policies->count++] = file;
	if (path != NULL)
		json_array_append_new(
		    json_object_get(policies->guards, "protect"), json_text(path));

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

/* A part that both ask about is asked once, and can be widened only if both agree. */
static void
add_question(struct judgement *into, struct judged_part *part_take)
{
	for (size_t i = 0; i < into->part_count; i++) {
		struct judged_part *known = &into->parts[i];
		if (known->verdict == VERDICT_CONFIRM &&
		    text_equal(known->grant_key, part_take->grant_key) &&
		    (known->words == NULL || part_take->words != NULL))
			return;
	}
	into->parts = xreallocarray(into->parts, into->part_count + 1, sizeof(*into->parts));
	into->parts[into->part_count++] = *part_take;
	*part_take = (struct judged_part){ 0 };
}

/* A verdict for the wider level holds for the contained one, but not the other way round. */
static void
keep_stricter(struct judgement *into, struct judgement *other)
{
	if (other->verdict > into->verdict) {
		struct judgement lenient = *into;
		*into = *other;
		*other = lenient;
	}
	into->contained |= other->contained;
	json_object_update_recursive(into->facts, other->facts);
	for (size_t i = 0; into->verdict == VERDICT_CONFIRM && i < other->part_count; i++)
		if (other->parts[i].verdict == VERDICT_CONFIRM)
			add_question(into, &other->parts[i]);
	judgement_clear(other);
}

static bool
connects_to_hub(const struct hub *hub, const struct call_input *input)
{
	const char *host = json_get_text(input->arguments, "host");
	struct error ignored;
	struct url url;

	if (input->proxied || !text_equal(input->tool_name, NETWORK_CONNECT_TOOL) || host == NULL ||
	    url_parse_endpoint(host, &url, &ignored) == -1)
		return false;
	if (text_ends_with(url.host, "."))
		url.host[strlen(url.host) - 1] = '\0';
	return hub_is_own_address(hub, &url);
}

void
policies_judge(const struct hub *hub, const struct call_input *input, struct judgement *out)
{
	const struct policy_question question = call_input_question(input);
	const struct policy_file *via = policies_of_backend(hub, input->who.via);
	struct judgement second = { 0 };

	if (via == NULL && input->who.via[0] != '\0') {
		*out = (struct judgement){ VERDICT_DENY, xstrdup("the backend is no longer served"),
			.facts = json_object() };
		return;
	}
	if (connects_to_hub(hub, input)) {
		*out = (struct judgement){ VERDICT_DENY,
			xstrdup("a contained command never reaches the hub"),
			.facts = json_object() };
		return;
	}
	policy_judge((via != NULL ? via : policies_main(hub))->policy, &question, out);
	if (via != NULL && via != policies_main(hub) && !input->proxied) {
		policy_judge(policies_main(hub)->policy, &question, &second);
		keep_stricter(out, &second);
	}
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
policies_describe(const struct hub *hub, const struct policy_file *file)
{
	return json_build("{s:o, s:o, s:I, s:b, s:O}", "name", json_text(file->name), "path",
	    json_text(file->path), "rules", (json_int_t)policy_rule_count(file->policy), "changed",
	    has_changed(hub, file), "warnings", file->warnings);
}
