#include <event2/event.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "lib/buf.h"
#include "lib/os/process.h"
#include "lib/os/process_tree.h"
#include "tests/unit/unit.h"

#define SHELL(line) ((const char *const[]){ "sh", "-c", line, NULL })
#define ESCAPERS                                                           \
	"sleep 100 & echo $!; nohup sleep 100 >/dev/null 2>&1 & echo $!; " \
	"(trap '' HUP TERM; setsid sleep 100 & echo $!); echo ready; "

struct run {
	struct process *process;
	struct buf output[2];
	int exit_code;
};

static struct event_base *base;

static void
on_output(void *arg, enum process_stream stream, const char *bytes, size_t length)
{
	buf_append(&((struct run *)arg)->output[stream], bytes, length);
}

static void
on_exited(void *arg, int exit_code)
{
	((struct run *)arg)->exit_code = exit_code;
}

static void
start(struct run *run, struct process_options options)
{
	struct error err;

	*run = (struct run){ .exit_code = -1 };
	options.output = on_output;
	options.exited = on_exited;
	options.arg = run;
	run->process = process_start(base, &options, &err);
	assert_non_null(run->process);
}

static void
await_exit(const struct run *run)
{
	while (run->exit_code == -1)
		event_base_loop(base, EVLOOP_ONCE);
}

static void
await_ready(const struct run *run)
{
	while (strstr(buf_text(&run->output[0]), "ready") == NULL)
		event_base_loop(base, EVLOOP_ONCE);
}

static void
finish(struct run *run)
{
	process_free(run->process);
	buf_free(&run->output[0]);
	buf_free(&run->output[1]);
}

static void
expect(struct process_options options, const char *out, const char *errors, int exit_code)
{
	struct run run;

	start(&run, options);
	await_exit(&run);
	assert_string_equal(buf_text(&run.output[0]), out);
	assert_string_equal(buf_text(&run.output[1]), errors);
	assert_int_equal(run.exit_code, exit_code);
	finish(&run);
}

/* How many of the pids that the output starts with are running. */
static int
count_alive(const struct run *run)
{
	struct process_status status;
	int alive = 0;
	long pid;

	for (char *at = run->output[0].data; (pid = strtol(at, &at, 10)) > 0;)
		alive += process_tree_status((pid_t)pid, &status) && status.state != 'Z';
	return alive;
}

static void
test_streams_and_status(void **state UNUSED)
{
	expect((struct process_options){ .argv = SHELL("echo a; echo b >&2; cat; exit 3") }, "a\n",
	    "b\n", 3);
	expect((struct process_options){ .argv = SHELL("echo a; echo b >&2; kill -9 $$"),
		   .merge_stderr = true },
	    "a\nb\n", "", 137);
	expect(
	    (struct process_options){
		.argv = SHELL("stty size </dev/tty"), .pty_columns = 90, .pty_rows = 30 },
	    "30 90\r\n", "", 0);
}

static void
test_clean_start(void **state UNUSED)
{
	int stray = open("/dev/null", O_RDONLY);

	setenv("SIGNALBOX_TOKEN", "secret", 1);
	setenv("GONE", "here", 1);
	expect((struct process_options){ .argv = SHELL("echo $SIGNALBOX_TOKEN$GONE$NEW; pwd; "
						       "yes | head -1; ls /proc/self/fd"),
		   .env = (const char *const[]){ "GONE", "NEW=new", NULL },
		   .descriptors = { { stray, 9 } },
		   .cwd = "/" },
	    "new\n/\ny\n0\n1\n2\n3\n9\n", "", 0);
	close(stray);
}

static void
test_large_input(void **state UNUSED)
{
	struct run run;
	char *bytes = xcalloc(1, MIB(1));

	start(&run, (struct process_options){ .argv = SHELL("cat"), .pipe_stdin = true });
	process_write(run.process, bytes, MIB(1));
	process_close_stdin(run.process);
	await_exit(&run);
	assert_int_equal(run.output[0].length, MIB(1));
	finish(&run);
	free(bytes);
}

static int
refuse(void *arg UNUSED, struct error *err)
{
	return error_set(err, ERR_DENIED, "not today");
}

static void
test_failures(void **state UNUSED)
{
	struct error err;
	struct process_options options = { .argv = (const char *const[]){ "no-such-tool", NULL } };

	assert_null(process_start(base, &options, &err));
	assert_int_equal(err.code, ERR_NOT_FOUND);
	options = (struct process_options){ .argv = SHELL("true"), .cwd = "/no/such/folder" };
	assert_null(process_start(base, &options, &err));
	assert_non_null(strstr(err.message, "/no/such/folder"));
	options = (struct process_options){ .argv = SHELL("true"), .before_exec = refuse };
	assert_null(process_start(base, &options, &err));
	assert_string_equal(err.message, "not today");
}

static void
test_kill_ends_one_tree(void **state UNUSED)
{
	struct run killed, spared;

	start(&killed, (struct process_options){ .argv = SHELL(ESCAPERS "sleep 100") });
	start(&spared, (struct process_options){ .argv = SHELL(ESCAPERS "sleep 100") });
	await_ready(&killed);
	await_ready(&spared);
	process_kill(killed.process);
	await_exit(&killed);
	assert_int_equal(count_alive(&killed), 0);
	assert_int_equal(count_alive(&spared), 3);
	finish(&killed);
	finish(&spared);
}

static void
test_background(void **state UNUSED)
{
	struct run swept, kept;

	start(&swept, (struct process_options){ .argv = SHELL(ESCAPERS) });
	start(&kept, (struct process_options){ .argv = SHELL(ESCAPERS), .keep_background = true });
	await_exit(&swept);
	await_exit(&kept);
	assert_int_equal(count_alive(&swept), 0);
	process_free(kept.process);
	kept.process = NULL;
	assert_int_equal(count_alive(&kept), 3);
	process_stop_all();
	assert_int_equal(count_alive(&kept), 0);
	finish(&swept);
	finish(&kept);
}

static int
enlarge_stdout(void *arg UNUSED, struct error *err)
{
	return fcntl(STDOUT_FILENO, F_SETPIPE_SZ, (int)MIB(1)) != -1
	    ? 0
	    : error_set(err, ERR_FAILED, "cannot enlarge the pipe");
}

static void
test_enlarged_pipe_is_drained_whole(void **state UNUSED)
{
	struct run run;

	start(&run,
	    (struct process_options){
		.argv = SHELL("head -c 900000 /dev/zero"), .before_exec = enlarge_stdout });
	process_pause_output(run.process, true);
	await_exit(&run);
	assert_int_equal(run.output[0].length, 900000);
	finish(&run);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_streams_and_status),
		cmocka_unit_test(test_clean_start),
		cmocka_unit_test(test_large_input),
		cmocka_unit_test(test_enlarged_pipe_is_drained_whole),
		cmocka_unit_test(test_failures),
		cmocka_unit_test(test_kill_ends_one_tree),
		cmocka_unit_test(test_background),
	};

	signal(SIGPIPE, SIG_IGN);
	alarm(60);
	base = event_base_new();
	int failed = cmocka_run_group_tests(tests, NULL, NULL);
	process_stop_all();
	event_base_free(base);
	return failed;
}
