#include "cli/up/for_client.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/up/launch.h"
#include "hub/auth/tokens.h"
#include "lib/text.h"

#define MAX_OUTPUT_BYTES KIB(64)

static json_t *
up_arguments(const struct invocation *invocation, const char *folder)
{
	struct invocation tokenless = *invocation;

	tokenless.flags = json_copy(invocation->flags);
	json_object_del(tokenless.flags, "token_file");
	json_t *arguments = launch_arguments(&tokenless, "up");
	json_t *own = json_build("[s,s,s,s,o]", "--detach", "--json", "--for-client", "--hub",
	    json_text(invocation->hub_url));

	json_array_extend(arguments, own);
	json_array_append_new(arguments, json_string(folder != NULL ? "--" : "--hub-only"));
	if (folder != NULL)
		json_array_append_new(arguments, json_text(folder));
	json_decref(tokenless.flags);
	json_decref(own);
	return arguments;
}

/* Returns whether it succeeded, with all that it printed in `output`. */
static bool
run_up(const json_t *arguments, const char *token, struct buf *output)
{
	int ends[2] = { -1, -1 }, status = -1;
	pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
	char chunk[KIB(4)];

	if (child == 0) {
		dup2(ends[1], STDOUT_FILENO);
		dup2(ends[1], STDERR_FILENO);
		closefrom(STDERR_FILENO + 1);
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
	return status == 0;
}

/* A caller's token could not register an agent, so it is used only for a hub that is not ours. */
json_t *
for_client_start(const struct invocation *invocation, const char *folder, struct error *err)
{
	json_t *arguments = up_arguments(invocation, folder);
	struct buf output = { 0 };
	bool succeeded = !tokens_is_foreign(invocation->state_dir, invocation->token) &&
	    run_up(arguments, NULL, &output);

	if (!succeeded && invocation->token != NULL) {
		buf_truncate(&output, 0);
		succeeded = run_up(arguments, invocation->token, &output);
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
	json_decref(arguments);
	return running;
}
