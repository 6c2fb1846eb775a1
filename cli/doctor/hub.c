/* The checks of the hub, and of what is reached through it. */
#include <string.h>
#include <sys/stat.h>

#include "agent/models/model_servers.h"
#include "cli/doctor/checks.h"
#include "config.h"
#include "hub/gate/policy_set.h"
#include "lib/http/url.h"
#include "lib/text.h"
#include "protocol/state_dir.h"

#define MAX_PROBED_AGENTS 64
#define FIX_RESTART "restart it: `signalbox stop`, then `signalbox up DIR`"
#define FIX_TOKEN "give the hub's --state-dir, or a --token-file from `signalbox token add NAME`"
#define FIX_PORT "end the program on that port, or set another `port` in signalbox.yaml"
#define FIX_MODEL \
	"only the chat needs one: start LM Studio's server, or name another with --model-url"

/* An error's sentence may end with its own fix, which is more exact than `otherwise`. */
static void
report_error(struct doctor *doctor, enum health health, const char *subject, const char *sentence,
    const char *otherwise)
{
	const char *advice = strstr(sentence, "; ");
	int length = (int)(advice != NULL ? (size_t)(advice - sentence) : strlen(sentence));

	doctor_report(
	    doctor, health, "%s%s%.*s", subject, *subject != '\0' ? ": " : "", length, sentence);
	doctor_report_fix(doctor, "%s", advice != NULL ? advice + 2 : otherwise);
}

static void
check_private(struct doctor *doctor, const char *path, const char *mode)
{
	struct stat status;

	if (stat(path, &status) == -1 || (status.st_mode & (S_IRWXG | S_IRWXO)) == 0)
		return;
	struct buf quoted = { 0 };

	text_shell_quote(&quoted, path);
	doctor_report(doctor, HEALTH_FAILED, "%s is open to other users", path);
	doctor_report_fix(doctor, "run `chmod %s %s`", mode, quoted.data);
	buf_free(&quoted);
}

/* A hub that runs knows best; without one, a full disk may be why it does not start. */
static void
check_storage(struct doctor *doctor)
{
	const char *problem = json_get_text(doctor->status, "problem");
	struct error err;

	if (problem == NULL && state_check_room(doctor->invocation->state_dir, &err) == -1)
		problem = err.message;
	if (problem != NULL)
		report_error(doctor, HEALTH_FAILED, "", problem, FIX_RESTART);
}

void
doctor_check_hub(struct doctor *doctor)
{
	const struct invocation *invocation = doctor->invocation;
	struct client_probe probe = { .target = xstrdup("/api/status") };
	char *token_file = xasprintf("%s/" STATE_TOKEN_FILE, invocation->state_dir);

	client_probe_run(&doctor->client, &probe, 1, DOCTOR_TIMEOUT_S);
	doctor->status = json_incref(probe.reply);
	const char *version = json_get_or_empty(doctor->status, "version");

	if (probe.reply == NULL) {
		enum error_code code = probe.err.code;

		report_error(doctor, HEALTH_FAILED, code == ERR_TIMEOUT ? invocation->hub_url : "",
		    probe.err.message,
		    code == ERR_UNAUTHORIZED || code == ERR_FORBIDDEN   ? FIX_TOKEN
			: code == ERR_CONFLICT || code == ERR_NOT_FOUND ? FIX_PORT
									: FIX_RESTART);
	} else if (!text_equal(version, PACKAGE_VERSION)) {
		doctor_report(doctor, HEALTH_WARNING,
		    "%s runs version \"%.40s\", and this is " PACKAGE_VERSION, invocation->hub_url,
		    version);
		doctor_report_fix(doctor, FIX_RESTART);
	} else {
		doctor_report(doctor, HEALTH_OK, "version %s at %s", version, invocation->hub_url);
	}
	check_storage(doctor);
	check_private(doctor, invocation->state_dir, "700");
	check_private(doctor, token_file, "600");
	free(token_file);
	client_probe_clear(&probe);
}

/*
 * Asks for `leaf` below each workspace that one of our agents serves, as other programs need not
 * know it, and hands each answer to `report`. Returns how many were asked.
 */
static size_t
probe_agents(struct doctor *doctor, const char *leaf,
    void (*report)(struct doctor *doctor, const char *name, const struct client_probe *probe))
{
	struct client_probe *probes = xcalloc(MAX_PROBED_AGENTS, sizeof(*probes));
	const char *names[MAX_PROBED_AGENTS];
	size_t count = 0, index;
	json_t *workspace;

	json_array_foreach(json_object_get(doctor->status, "workspaces"), index, workspace) {
		if (count == MAX_PROBED_AGENTS || json_object_get(workspace, "status") == NULL ||
		    json_get_text(workspace, "problem") != NULL)
			continue;
		names[count] = json_get_or_empty(workspace, "name");
		char *encoded = url_encode(names[count]);
		probes[count++].target = xasprintf("/api/workspaces/%s/%s", encoded, leaf);
		free(encoded);
	}
	client_probe_run(&doctor->client, probes, count, DOCTOR_TIMEOUT_S);
	for (size_t i = 0; i < count; i++) {
		report(doctor, names[i], &probes[i]);
		client_probe_clear(&probes[i]);
	}
	free(probes);
	return count;
}

static void
report_agent(struct doctor *doctor, const char *name, const struct client_probe *probe)
{
	if (probe->reply != NULL) {
		doctor_report(doctor, HEALTH_OK, "%s answers", name);
		return;
	}
	if (probe->err.code == ERR_BUSY) {
		report_error(doctor, HEALTH_FAILED, name, probe->err.message, FIX_RESTART);
		return;
	}
	doctor_report(doctor, HEALTH_FAILED, "%s: %s", name, probe->err.message);
	doctor_report_fix(doctor,
	    "restart its agent with `signalbox up DIR`; one on another machine needs a --url that the hub can reach");
}

static void
check_servers(struct doctor *doctor, const json_t *workspace)
{
	json_t *server;
	size_t index;

	json_array_foreach(
	    json_object_get(json_object_get(workspace, "status"), "servers"), index, server) {
		if (!text_equal(json_get_text(server, "state"), "failed"))
			continue;
		doctor_report(doctor, HEALTH_WARNING, "%s: the MCP server %s failed: %s",
		    json_get_or_empty(workspace, "name"), json_get_or_empty(server, "name"),
		    json_get_or_empty(server, "reason"));
		doctor_report_fix(doctor, "fix or remove its definition");
	}
}

void
doctor_check_agents(struct doctor *doctor)
{
	json_t *workspaces = json_object_get(doctor->status, "workspaces"), *workspace;
	size_t index;

	if (json_array_size(workspaces) == 0) {
		doctor_report(doctor, HEALTH_WARNING, "%s",
		    doctor->status != NULL ? "no workspace is open"
					   : "not checked, for want of a hub");
		doctor_report_fix(doctor, "open a folder with `signalbox up DIR`");
		return;
	}
	/* Any caller may list an agent's chats, and that leaves no audit entry. */
	size_t unasked = json_array_size(workspaces) - probe_agents(doctor, "chats", report_agent);

	json_array_foreach(workspaces, index, workspace) {
		if (json_get_text(workspace, "problem") == NULL)
			continue;
		report_error(
		    doctor, HEALTH_FAILED, "", json_get_text(workspace, "problem"), FIX_RESTART);
		unasked--;
	}
	if (unasked > 0)
		doctor_report(doctor, HEALTH_OK,
		    "workspaces that send heartbeats, and were not asked: %zu", unasked);
	json_array_foreach(workspaces, index, workspace)
		check_servers(doctor, workspace);
}

static void
report_policy(struct doctor *doctor, const char *name, json_int_t rules, const json_t *warnings)
{
	json_t *warning;
	size_t index;

	doctor_report(doctor, HEALTH_OK, "%s, with %lld rule%s", name, rules, text_plural(rules));
	json_array_foreach(warnings, index, warning) {
		doctor_report(doctor, HEALTH_WARNING, "%s",
		    json_is_string(warning) ? json_string_value(warning) : "");
		doctor_report_fix(doctor, "change that rule, then run `signalbox policy reload`");
	}
}

/* NULL, with a finding, if the file does not load. A NULL path is the built-in policy. */
static struct policy *
read_policy(struct doctor *doctor, const char *path)
{
	struct error err;
	struct policy *policy = policies_read(path, NULL, &err);

	if (policy == NULL) {
		doctor_report(doctor, HEALTH_FAILED, "%s", err.message);
		doctor_report_fix(doctor,
		    "no hub starts with this file: fix it until `signalbox policy check FILE` passes");
	}
	return policy;
}

static void
check_policy_file(struct doctor *doctor, const char *path)
{
	struct policy *policy = read_policy(doctor, path);

	if (policy == NULL)
		return;
	json_t *warnings = policy_warnings(policy);

	report_policy(doctor, path != NULL ? path : "the built-in policy",
	    (json_int_t)policy_rule_count(policy), warnings);
	json_decref(warnings);
	policy_free(policy);
}

static void
check_policy_in_force(struct doctor *doctor, const json_t *file)
{
	const json_t *backend = json_object_get(file, "backend");
	struct policy *fresh;

	report_policy(doctor, json_get_or_empty(file, "name"), json_get_integer(file, "rules", 0),
	    json_object_get(file, "warnings"));
	if (json_get_bool(file, "changed", false) &&
	    (fresh = read_policy(doctor, json_get_text(file, "path"))) != NULL) {
		doctor_report(doctor, HEALTH_WARNING, "the file has changed since the hub read it");
		doctor_report_fix(doctor, "run `signalbox policy reload`");
		policy_free(fresh);
	}
	if (json_get_text(backend, "failure") != NULL) {
		doctor_report(doctor, HEALTH_WARNING, "the backend %s failed when last used: %s",
		    json_get_or_empty(backend, "name"), json_get_or_empty(backend, "failure"));
		doctor_report_fix(doctor, "start the server at %s, or fix its url",
		    json_get_or_empty(backend, "url"));
	}
}

/* Without the operator's view of a running hub: the files that one started here would read. */
static void
check_policy_files(struct doctor *doctor)
{
	const struct invocation *invocation = doctor->invocation;
	const char **proxies = invocation_list(invocation, "proxy");
	struct hub_options options = { .policy_file = json_get_text(invocation->settings, "policy"),
		.user_policy_file = invocation->user_policy_file,
		.proxy_files = proxies };
	struct error err;

	if (policies_check_name(&options, &err) == -1) {
		doctor_report(doctor, HEALTH_FAILED, "%s", err.message);
		doctor_report_fix(doctor, "no hub starts until that file is renamed");
	}
	check_policy_file(doctor, policies_main_path(&options));
	for (size_t i = 0; proxies[i] != NULL; i++)
		check_policy_file(doctor, proxies[i]);
	free(proxies);
}

void
doctor_check_policy(struct doctor *doctor)
{
	const json_t *flags = doctor->invocation->flags;
	json_t *in_force = json_object_get(doctor->status, "policies"), *file;
	size_t index;

	json_array_foreach(in_force, index, file)
		check_policy_in_force(doctor, file);
	if (doctor->status == NULL || json_object_get(flags, "policy") != NULL ||
	    json_object_get(flags, "proxy") != NULL) {
		check_policy_files(doctor);
	} else if (in_force == NULL) {
		doctor_report(
		    doctor, HEALTH_WARNING, "not checked: only the operator sees the hub's policy");
		doctor_report_fix(doctor, "run this on the hub's machine, with its --state-dir");
	}
}

static void
report_models(struct doctor *doctor, const char *whose, size_t count)
{
	if (count > 0) {
		doctor_report(doctor, HEALTH_OK, "%s: the server answers, with %zu model%s", whose,
		    count, text_plural((long long)count));
		return;
	}
	doctor_report(doctor, HEALTH_WARNING, "%s: the server answers, and lists no model", whose);
	doctor_report_fix(doctor, "download or load one there");
}

static void
report_agent_models(struct doctor *doctor, const char *name, const struct client_probe *probe)
{
	if (json_get_bool(probe->reply, "online", false)) {
		report_models(
		    doctor, name, json_array_size(json_object_get(probe->reply, "models")));
		return;
	}
	report_error(doctor, HEALTH_WARNING, name,
	    probe->reply != NULL ? json_get_or_empty(probe->reply, "error") : probe->err.message,
	    FIX_MODEL);
}

static void
check_model_url(struct doctor *doctor, const char *address)
{
	char *base = model_servers_base_url(address);
	struct client_probe probe = { .target = xasprintf("%s/models", base) };

	client_probe_run(&doctor->client, &probe, 1, DOCTOR_TIMEOUT_S);
	if (probe.reply != NULL) {
		report_models(doctor, base, json_array_size(json_object_get(probe.reply, "data")));
	} else if (probe.status == 401) {
		doctor_report(doctor, HEALTH_WARNING, "%s answers, and wants a key", base);
		doctor_report_fix(
		    doctor, "set SIGNALBOX_MODEL_KEY for the agent, and check again while it runs");
	} else {
		doctor_report(doctor, HEALTH_WARNING, "%s: %s", base, probe.err.message);
		doctor_report_fix(doctor, FIX_MODEL);
	}
	client_probe_clear(&probe);
	free(base);
}

/* A running agent knows which server it uses, and has its key. */
void
doctor_check_model(struct doctor *doctor)
{
	const struct invocation *invocation = doctor->invocation;
	const char *url = json_get_text(invocation->settings, "model_url");

	if (json_object_get(invocation->flags, "model_url") == NULL &&
	    probe_agents(doctor, "models?fresh=true", report_agent_models) > 0)
		return;
	if (url != NULL) {
		check_model_url(doctor, url);
		return;
	}
	doctor_report(
	    doctor, HEALTH_WARNING, "not checked: no agent can be asked, and no model_url is set");
	doctor_report_fix(
	    doctor, "only the chat needs a model server; to check one now, give --model-url");
}
