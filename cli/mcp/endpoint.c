#include "cli/mcp/endpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/up/launch.h"
#include "hub/auth/tokens.h"
#include "lib/buf.h"
#include "lib/http/url.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/last_start.h"
#include "protocol/state_dir.h"

#define MAX_OUTPUT_BYTES KIB(64)

/* A client runs its entry without a shell, so nothing has expanded a ~ in it. */
static json_t *
folder_argument(const char *word)
{
	char *folder =
	    text_starts_with(word, "~/") ? path_absolute(word, "/", path_home()) : xstrdup(word);
	json_t *argument = json_text(folder);

	free(folder);
	return argument;
}

static json_t *
up_arguments(const struct invocation *invocation)
{
	struct invocation tokenless = *invocation;

	tokenless.flags = json_copy(invocation->flags);
	json_object_del(tokenless.flags, "token_file");
	json_t *arguments = launch_arguments(&tokenless, "up");
	json_t *own = json_build("[s,s,s,s,o]", "--detach", "--json", "--for-client", "--hub",
	    json_text(invocation->hub_url));

	json_array_extend(arguments, own);
	json_array_append_new(
	    arguments, json_string(invocation->word_count > 0 ? "--" : "--hub-only"));
	if (invocation->word_count > 0)
		json_array_append_new(arguments, folder_argument(invocation->words[0]));
	json_decref(tokenless.flags);
	json_decref(own);
	return arguments;
}

/* Returns whether it succeeded, with all that it printed in `output`. */
static bool
run_up(const struct invocation *invocation, const char *token, struct buf *output)
{
	json_t *arguments = up_arguments(invocation);
	int ends[2] = { -1, -1 }, status = -1;
	pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
	char chunk[KIB(4)];

	if (child == 0) {
		dup2(ends[1], STDOUT_FILENO);
		dup2(ends[1], STDERR_FILENO);
		launch_exec(arguments, token);
	}
	if (child == -1)
		buf_printf(output, "cannot start a process: %s", strerror(errno));
	close(ends[1]);
	for (ssize_t got;
	     (got = read(ends[0], chunk, sizeof(chunk))) > 0 || (got == -1 && errno == EINTR);)
		if (got > 0 && output->length < MAX_OUTPUT_BYTES)
			buf_append(output, chunk, (size_t)got);
	close(ends[0]);
	while (child > 0 && waitpid(child, &status, 0) == -1 && errno == EINTR)
		continue;
	json_decref(arguments);
	return status == 0;
}

/* A caller's token could not register an agent, so it is used only for a hub that is not ours. */
static json_t *
bring_up(const struct invocation *invocation, struct error *err)
{
	struct buf output = { 0 };
	bool succeeded = !tokens_is_foreign(invocation->state_dir, invocation->token) &&
	    run_up(invocation, NULL, &output);

	if (!succeeded && invocation->token != NULL) {
		buf_truncate(&output, 0);
		succeeded = run_up(invocation, invocation->token, &output);
	}
	while (text_ends_with(buf_text(&output), "\n"))
		buf_truncate(&output, output.length - 1);
	const char *last = strrchr(buf_text(&output), '\n');
	const char *line = last != NULL ? last + 1 : buf_text(&output);
	json_t *running = succeeded ? json_parse(line, strlen(line), err) : NULL;

	if (!succeeded)
		error_set(err, ERR_FAILED, "%s",
		    line + (text_starts_with(line, "signalbox: ") ? strlen("signalbox: ") : 0));
	buf_free(&output);
	return running;
}

static bool
agent_has_gone(const struct endpoint *endpoint)
{
	if (endpoint->agent == 0)
		return false;
	pid_t *agents = state_agents(endpoint->invocation->state_dir), *agent = agents;

	while (*agent != 0 && *agent != endpoint->agent)
		agent++;
	bool gone = *agent == 0;
	free(agents);
	return gone;
}

static bool
has_start_record(const struct endpoint *endpoint)
{
	struct error ignored;
	json_t *record = last_start_read(endpoint->invocation->state_dir, NULL, &ignored);
	bool has_one = json_object_size(record) > 0;

	json_decref(record);
	return has_one;
}

const char *
endpoint_find(struct endpoint *endpoint, bool hub_is_gone, struct error *err)
{
	if (endpoint->url != NULL && !hub_is_gone && !agent_has_gone(endpoint))
		return endpoint->url;
	if (endpoint->had_start_record && !has_start_record(endpoint)) {
		error_set(err, ERR_CONFLICT,
		    "nothing is started again, since the hub's settings were lost with its state folder; run `signalbox stop`, and then `signalbox up` with the flags that it should have");
		return NULL;
	}
	json_t *running = bring_up(endpoint->invocation, err);
	if (running == NULL)
		return NULL;
	const json_t *workspace = json_array_get(json_object_get(running, "workspaces"), 0);
	const char *name = json_get_text(workspace, "name");
	char *encoded = url_encode(name != NULL ? name : "");

	free(endpoint->url);
	endpoint->url =
	    xasprintf("%s/mcp%s%s", json_get_text(json_object_get(running, "hub"), "url"),
		workspace != NULL ? "?workspace=" : "", encoded);
	endpoint->agent = (pid_t)json_get_integer(workspace, "pid", 0);
	endpoint->had_start_record = has_start_record(endpoint);
	free(encoded);
	json_decref(running);
	return endpoint->url;
}
