#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <unistd.h>

#include "cli/args/commands.h"
#include "cli/client/client.h"
#include "lib/log.h"
#include "lib/os/file.h"
#include "lib/os/process_keeper.h"
#include "lib/shell_words.h"
#include "lib/text.h"
#include "protocol/helper.h"

static bool
is_set(const char *variable)
{
	const char *value = getenv(variable);

	return value != NULL && *value != '\0';
}

/* NULL without a desktop, where xdg-open would start a text browser. */
static const char *
browser_program(void)
{
	if (is_set("BROWSER"))
		return getenv("BROWSER");
	return is_set("DISPLAY") || is_set("WAYLAND_DISPLAY") ? "xdg-open" : NULL;
}

/* Not with process_start(): the browser has to outlive this command. */
static int
start_detached(const char *program, const char *argument, struct error *err)
{
	char *const argv[] = { (char *)program, (char *)argument, NULL };
	posix_spawn_file_actions_t streams;
	posix_spawnattr_t attributes;
	pid_t pid;

	posix_spawn_file_actions_init(&streams);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_addopen(&streams, fd, "/dev/null", O_RDWR, 0);
	posix_spawn_file_actions_addchdir_np(&streams, "/");
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
	int failure = posix_spawn(&pid, program, &streams, &attributes, argv, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&streams);
	return failure == 0
	    ? 0
	    : error_set(err, ERR_FAILED, "cannot start %s: %s", program, strerror(failure));
}

static int
start_browser(const char *name, const char *state_dir, const char *page, struct error *err)
{
	const struct helper_search search = { .state_dir = state_dir };
	char *program = helper_find(&search, name, err);

	if (program == NULL)
		return error_set(err, ERR_FAILED, "cannot start the browser: %s", err->message);
	char **env = helper_environment(&search, NULL);
	keeper_set_environment((const char *const *)env);
	int status = start_detached(program, page, err);
	shell_words_free(env);
	free(program);
	return status;
}

static void
put_attribute(struct buf *html, const char *text)
{
	for (; *text != '\0'; text++)
		if (strchr("\"&<>", *text) != NULL)
			buf_printf(html, "&#%d;", *text);
		else
			buf_putc(html, *text);
}

/*
 * Any command can read a process's arguments, so the browser is given a page that leads to the
 * link. The page lies in the state folder, which the sandbox hides.
 */
static int
open_in_browser(const char *program, const char *state_dir, const char *link, struct error *err)
{
	char *path = xasprintf("%s/open.html", state_dir);
	struct buf html = { 0 };

	buf_puts(&html,
	    "<!doctype html>\n<title>signalbox</title>\n"
	    "<meta http-equiv=\"refresh\" content=\"0; url=");
	put_attribute(&html, link);
	buf_puts(&html, "\">\n");
	int status = file_replace(path, html.data, html.length, 0600, err);
	if (status == 0)
		status = start_browser(program, state_dir, path, err);
	buf_free(&html);
	free(path);
	return status;
}

static void
offer_link(const struct invocation *invocation, const char *link)
{
	const char *program = browser_program();
	struct error err;

	if (program == NULL)
		puts("Open this link in a browser. It works once, within two minutes:");
	else if (open_in_browser(program, invocation->state_dir, link, &err) == 0)
		puts(
		    "Opening the console. If it does not appear, use this link within two minutes:");
	else
		log_line("%s; open this link within two minutes:", err.message);
	puts(link);
}

static int
run(const struct invocation *invocation)
{
	struct client client;
	struct error err;

	client_open(&client, invocation);
	json_t *reply = client_request(&client, &err, "POST", NULL, "/api/console/link");
	client_close(&client);
	if (reply == NULL)
		return command_fail(&err);

	const char *path = json_get_text(reply, "path");
	if (!text_starts_with(path, "/") || !text_is_printable(path)) {
		json_decref(reply);
		error_set(&err, ERR_FAILED, "the program at %s gave no link", invocation->hub_url);
		return command_fail(&err);
	}
	char *link = xasprintf("%s%s", invocation->hub_url, path);
	if (json_get_bool(invocation->settings, "print", false))
		puts(link);
	else
		offer_link(invocation, link);
	free(link);
	json_decref(reply);
	return EXIT_SUCCESS;
}

const struct command command_open = { "open", "[--print]",
	"Open the console in a browser, signed in by a one-time link.", 0, 0, run };
