#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "cli/args/commands.h"
#include "cli/ui/print.h"
#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/inputs.h"
#include "protocol/state_dir.h"

static struct termios echoing;

static void
on_signal(int number)
{
	tcsetattr(STDIN_FILENO, TCSAFLUSH, &echoing);
	signal(number, SIG_DFL);
	raise(number);
}

/* Not line by line, as the terminal would silently cut a long token. */
static int
read_unseen(const char *name, struct buf *value)
{
	static const int endings[] = { SIGINT, SIGQUIT, SIGTERM, SIGHUP };
	struct termios silent = echoing;
	unsigned char key = 0;

	for (size_t i = 0; i < COUNT_OF(endings); i++)
		signal(endings[i], on_signal);
	silent.c_lflag &= ~(tcflag_t)(ECHO | ICANON);
	silent.c_cc[VMIN] = 1;
	silent.c_cc[VSUSP] = _POSIX_VDISABLE;
	if (tcsetattr(STDIN_FILENO, TCSAFLUSH, &silent) == -1)
		return -1;
	print_styled(stderr, STYLE_PLAIN, "Value for %s (not shown): ", name);
	while (read(STDIN_FILENO, &key, 1) == 1 && key != '\n' && key != echoing.c_cc[VEOF]) {
		size_t last = value->length;

		while (last > 0 && (value->data[--last] & 0xc0) == 0x80)
			continue;
		if (key == echoing.c_cc[VERASE] || key == echoing.c_cc[VKILL])
			buf_truncate(value, key == echoing.c_cc[VERASE] ? last : 0);
		else if (value->length <= INPUT_MAX_BYTES)
			buf_putc(value, (char)key);
	}
	tcsetattr(STDIN_FILENO, TCSAFLUSH, &echoing);
	fputc('\n', stderr);
	errno = value->length > INPUT_MAX_BYTES ? EFBIG : EIO;
	return value->length <= INPUT_MAX_BYTES && key == '\n' ? 0 : -1;
}

static int
read_value(const char *name, struct buf *value, struct error *err)
{
	if ((tcgetattr(STDIN_FILENO, &echoing) == 0
		    ? read_unseen(name, value)
		    : file_read_open(STDIN_FILENO, INPUT_MAX_BYTES, value)) == -1)
		return errno == EFBIG
		    ? error_set(err, ERR_TOO_LARGE, "the value is larger than the limit of %zu KiB",
			  INPUT_MAX_BYTES / KIB(1))
		    : error_set(err, ERR_FAILED, "no value was read, so nothing has changed");
	if (strlen(buf_text(value)) != value->length)
		return error_set(err, ERR_BAD_REQUEST, "the value holds a NUL character");
	if (text_ends_with(buf_text(value), "\n"))
		buf_truncate(value, value->length - (text_ends_with(value->data, "\r\n") ? 2 : 1));
	if (value->length == 0)
		return error_set(
		    err, ERR_BAD_REQUEST, "the value is empty, so nothing has changed");
	return 0;
}

static int
set(const char *state_dir, const char *file, const char *name, struct error *err)
{
	struct buf value = { 0 };
	char *prepared = state_prepare(state_dir, err);
	int status = prepared != NULL ? read_value(name, &value, err) : -1;

	if (status == 0)
		status = inputs_change(file, name, buf_text(&value), err);
	buf_free(&value);
	free(prepared);
	return status;
}

static int
list(const char *file, bool as_json, struct error *err)
{
	json_t *values = inputs_read(file, err), *value;
	const char *name;

	if (values == NULL)
		return -1;
	json_t *names = json_array(), *reply = json_build("{s:o}", "inputs", names);

	json_object_foreach(values, name, value) {
		json_array_append_new(names, json_string(name));
		if (!as_json)
			print_styled(stdout, STYLE_PLAIN, "%s\n", name);
	}
	if (as_json)
		print_json_line(reply);
	json_decref(reply);
	json_decref(values);
	return 0;
}

static int
run(const struct invocation *invocation)
{
	const char *action = invocation->words[0], *name = invocation->words[1];
	bool lists = text_equal(action, "list"), sets = text_equal(action, "set");
	struct error err;

	if (lists ? invocation->word_count > 2
		  : name == NULL || (!sets && !text_equal(action, "remove")))
		return command_misused(invocation->command,
		    "expected `set NAME [DIR]`, `list [DIR]` or `remove NAME [DIR]`");
	const char *folder = invocation->words[lists ? 1 : 2];
	char *root = realpath(folder != NULL ? folder : ".", NULL);

	/* The word is not repeated, as it may be the value. */
	if (root == NULL || !path_is_folder(root)) {
		free(root);
		return command_misused(invocation->command,
		    "DIR is not a folder; a value is read from the terminal or stdin");
	}
	char *file = inputs_locate(invocation->state_dir, root);
	int status = lists ? list(file, invocation->json, &err)
	    : sets         ? set(invocation->state_dir, file, name, &err)
			   : inputs_change(file, name, NULL, &err);

	if (status == 0 && !lists && !invocation->json)
		print_styled(
		    stdout, STYLE_PLAIN, "%s %s for %s.\n", sets ? "Kept" : "Removed", name, root);
	free(file);
	free(root);
	return status == 0 ? EXIT_SUCCESS : command_fail(&err);
}

const struct command command_input = { "input", "set NAME [DIR]\nlist [DIR]\nremove NAME [DIR]",
	"Keep a value for ${input:NAME} in a workspace's MCP servers.\n"
	"It is read from the terminal, unseen, or from stdin. DIR defaults to the current folder.",
	1, 3, run };
