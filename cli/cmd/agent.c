#include "agent/main/main.h"

#include "cli/args/commands.h"
#include "lib/log.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/state_dir.h"

static enum sandbox_mode
sandbox_mode_of(const char *name)
{
	return text_equal(name, "on") ? SANDBOX_ON
	    : text_equal(name, "off") ? SANDBOX_OFF
				      : SANDBOX_AUTO;
}

static int
run(const struct invocation *invocation)
{
	const json_t *settings = invocation->settings;
	const char **writable = invocation_list(invocation, "sandbox_writable");
	const char **readable = invocation_list(invocation, "sandbox_readable");
	json_t *start_record = invocation_start_record(invocation);
	struct error err;
	char *state_dir = state_prepare(invocation->state_dir, &err);
	struct agent_options options = {
		.folder = invocation->word_count > 0 ? invocation->words[0] : ".",
		.name = json_get_text(settings, "name"),
		.listen_host = json_get_text(settings, "listen"),
		.port = (int)json_get_integer(settings, "port", 0),
		.public_url = json_get_text(settings, "url"),
		.hub_url = invocation->hub_url,
		.token = invocation->token,
		.state_dir = state_dir,
		.config_dir = invocation->config_dir,
		.config_file = invocation->config_file,
		.start_record = start_record,
		.settings = settings,
		.heartbeat_s = json_get_number(settings, "heartbeat", 0),
		.quiet = json_get_bool(settings, "quiet", false),
		.sandbox = sandbox_mode_of(json_get_text(settings, "sandbox")),
		.sandbox_writable = writable,
		.sandbox_readable = readable,
		.hidden_files = (const char *[]){ json_get_text(settings, "token_file"), NULL },
		.protected_files =
		    (const char *[]){ invocation->config_file, path_own_program(), NULL },
	};

	log_set_name("signalbox agent");
	int status =
	    state_dir != NULL && agent_run(&options, &err) == 0 ? EXIT_SUCCESS : command_fail(&err);
	json_decref(start_record);
	free(state_dir);
	free(readable);
	free(writable);
	return status;
}

const struct command command_agent = { "agent", "[DIR] [FLAG…]",
	"Serve one folder as a workspace of a hub.", 0, 1, run };
