
#include "hub/hub.h"
#include "cli/args/commands.h"
#include "lib/log.h"
#include "lib/text.h"
#include "protocol/state_dir.h"

static int
run(const struct invocation *invocation)
{
	const json_t *settings = invocation->settings;
	const char **proxy_files = invocation_list(invocation, "proxy");
	json_t *start_record = invocation_start_record(invocation);
	struct error err;
	char *state_dir = state_prepare(invocation->state_dir, &err);
	struct hub_options options = {
		.port = invocation_hub_port(invocation),
		.remote = json_get_text(settings, "remote"),
		.policy_file = json_get_text(settings, "policy"),
		.user_policy_file = invocation->user_policy_file,
		.proxy_files = proxy_files,
		.state_dir = state_dir,
		.config_file = invocation->config_file,
		.start_record = start_record,
		.confirm_timeout_s = json_get_number(settings, "confirm_timeout", 0),
		.call_timeout_s = json_get_number(settings, "call_timeout", 0),
		.stale_after_s = json_get_number(settings, "stale_after", 0),
		.pending_after_s = json_get_number(settings, "pending_after", 0),
		.audit_days = json_get_number(settings, "audit_days", 0),
		.audit_rows = json_get_integer(settings, "audit_rows", 0),
		.require_token = json_get_bool(settings, "require_token", false),
		.notify = text_equal(json_get_text(settings, "notify"), "on"),
		.quiet = json_get_bool(settings, "quiet", false),
	};

	log_set_name("signalbox hub");
	int status =
	    state_dir != NULL && hub_run(&options, &err) == 0 ? EXIT_SUCCESS : command_fail(&err);
	json_decref(start_record);
	free(state_dir);
	free(proxy_files);
	return status;
}

const struct command command_hub = { "hub", "[FLAG…]", "Run the hub alone.", 0, 0, run };
