#include "lib/os/process_keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/os/file.h"
#include "lib/os/process_tree.h"
#include "lib/text.h"

#define GRACE_S 0.2 /* between SIGTERM and SIGKILL */

struct keeper {
	int channel;
	pid_t program; /* 0 once it has exited */
	int exit_code;
};

bool
keeper_withholds(const char *entry)
{
	return text_starts_with(entry, "SIGNALBOX_") &&
	    !text_starts_with(entry, "SIGNALBOX_HUB=") &&
	    !text_starts_with(entry, "SIGNALBOX_STATE_DIR=");
}

void
keeper_set_environment(const char *const *changes)
{
	char **kept = environ;

	for (char **entry = environ; *entry != NULL; entry++)
		if (!keeper_withholds(*entry))
			*kept++ = *entry;
	*kept = NULL;
	for (; changes != NULL && *changes != NULL; changes++) {
		size_t length = strcspn(*changes, "=");
		char *name = xstrndup(*changes, length);

		if ((*changes)[length] == '=')
			setenv(name, *changes + length + 1, 1);
		else
			unsetenv(name);
		free(name);
	}
}

static void
reset_signals(void)
{
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

/* Leaves open only 0 to 2, those that were asked for, and `*failure`, which it may move. */
static int
arrange_descriptors(const struct process_descriptor *wanted, int *failure)
{
	int spare[PROCESS_MAX_DESCRIPTORS], first_spare = STDERR_FILENO + 2;

	for (int i = 0; i < PROCESS_MAX_DESCRIPTORS; i++)
		if (wanted[i].as >= first_spare)
			first_spare = wanted[i].as + 1;
	/* Out of the way first: one's number may be another's destination. */
	for (int i = 0; i < PROCESS_MAX_DESCRIPTORS; i++) {
		spare[i] = wanted[i].as == 0 ? 0 : fcntl(wanted[i].fd, F_DUPFD, first_spare + 1);
		if (spare[i] == -1)
			return -1;
	}
	if (*failure != first_spare && dup3(*failure, first_spare, O_CLOEXEC) == -1)
		return -1;
	*failure = first_spare;
	if (close_range(3, first_spare - 1, 0) == -1)
		return -1;
	for (int i = 0; i < PROCESS_MAX_DESCRIPTORS; i++)
		if (wanted[i].as != 0 && dup2(spare[i], wanted[i].as) == -1)
			return -1;
	closefrom(first_spare + 1);
	return 0;
}

static int
prepare_program(const struct process_options *options, const int *standard, struct error *err)
{
	setsid();
	for (int fd = 0; fd < 3; fd++)
		if (dup2(standard[fd], fd) == -1)
			return error_set(err, ERR_FAILED, "cannot redirect: %s", strerror(errno));
	if (options->pty_rows != 0 && ioctl(STDIN_FILENO, TIOCSCTTY, 0) == -1)
		return error_set(err, ERR_FAILED, "cannot take the PTY: %s", strerror(errno));
	if (options->cwd != NULL && chdir(options->cwd) == -1)
		return error_set(err, ERR_FAILED, "cannot enter the folder %s: %s", options->cwd,
		    strerror(errno));
	if (options->fresh_env)
		*environ = NULL;
	keeper_set_environment(options->env);
	if (options->before_exec != NULL &&
	    options->before_exec(options->before_exec_arg, err) == -1)
		return -1;
	if (options->stdin_fd != 0 && dup2(options->stdin_fd, STDIN_FILENO) == -1)
		return error_set(err, ERR_FAILED, "cannot redirect: %s", strerror(errno));
	return 0;
}

int
keeper_fail_start(const struct process_options *options, struct error *err)
{
	struct rlimit limit;

	if (errno == EMFILE && getrlimit(RLIMIT_NOFILE, &limit) == 0)
		return error_set(err, ERR_BUSY,
		    "cannot start %s: too many open files (the limit is %llu). Each command that left a program running in the background holds some; end those, or raise the hard limit (ulimit -Hn) and start signalbox again",
		    options->argv[0], (unsigned long long)limit.rlim_cur);
	if (errno == EAGAIN)
		return error_set(err, ERR_BUSY,
		    "cannot start %s: too many processes; end those in the background, or raise the limit (ulimit -u)",
		    options->argv[0]);
	return error_set(err, ERR_FAILED, "cannot start %s: %s", options->argv[0], strerror(errno));
}

static _Noreturn void
report_failure(int failure, const struct error *err)
{
	file_write_all(failure, err, sizeof(*err));
	_exit(127);
}

static _Noreturn void
run_program(const struct process_options *options, const struct keeper_descriptors *fds)
{
	struct error err = { 0 };
	int failure = fds->failure;

	if (prepare_program(options, fds->standard, &err) == -1)
		report_failure(failure, &err);
	if (arrange_descriptors(options->descriptors, &failure) == 0) {
		reset_signals();
		loop_restore_descriptors();
		execvp(options->argv[0], (char *const *)options->argv);
	}
	error_set(&err, errno == ENOENT ? ERR_NOT_FOUND : ERR_FAILED, "cannot run %s: %s",
	    options->argv[0], strerror(errno));
	report_failure(failure, &err);
}

/* Reaps the children that have exited. Returns whether any child is left. */
static bool
keeper_reap(struct keeper *keeper)
{
	for (;;) {
		int status;
		pid_t pid = waitpid(-1, &status, WNOHANG);

		if (pid <= 0)
			return pid == 0;
		if (pid == keeper->program) {
			keeper->program = 0;
			keeper->exit_code =
			    WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
		}
	}
}

static void
on_child(int number UNUSED)
{
}

/* Sleeps until a child dies, the time is up, or `fd` can be read, which it returns. */
static bool
await_child(int fd, const struct timespec *timeout)
{
	struct pollfd channel = { .fd = fd, .events = POLLIN };
	sigset_t all_but_child;

	sigfillset(&all_but_child);
	sigdelset(&all_but_child, SIGCHLD);
	return ppoll(&channel, 1, timeout, &all_but_child) > 0;
}

static void
signal_descendants(const int *numbers)
{
	struct pid_list tree = process_tree_descendants(getpid());

	for (size_t i = 0; i < tree.count; i++)
		for (const int *number = numbers; *number != 0; number++)
			kill(tree.pids[i], *number);
	free(tree.pids);
}

static void
keeper_end_tree(struct keeper *keeper)
{
	static const struct timespec tick = { .tv_nsec = 20 * 1000000L };
	double start_s = clock_steady_s();

	if (!keeper_reap(keeper))
		return;
	signal_descendants((const int[]){ SIGHUP, SIGTERM, SIGCONT, 0 });
	while (keeper_reap(keeper) && clock_steady_s() - start_s < KEEPER_GIVE_UP_S) {
		/* Again and again: what forked meanwhile is adopted when its parent dies. */
		if (clock_steady_s() - start_s >= GRACE_S)
			signal_descendants((const int[]){ SIGKILL, 0 });
		await_child(-1, &tick);
	}
}

static void
keeper_send(const struct keeper *keeper, int value)
{
	file_write_all(keeper->channel, &value, sizeof(value));
}

static void
keeper_watch(struct keeper *keeper, bool keep_background)
{
	bool told_to_end = false;

	while (!told_to_end && keeper_reap(keeper) && keeper->program != 0)
		told_to_end = await_child(keeper->channel, NULL);
	if (told_to_end || !keep_background) {
		keeper_end_tree(keeper);
		keeper_send(keeper, keeper->exit_code);
		return;
	}
	keeper_send(keeper, keeper->exit_code);
	while (!told_to_end && keeper_reap(keeper))
		told_to_end = await_child(keeper->channel, NULL);
	keeper_end_tree(keeper);
}

void
keeper_run(const struct process_options *options, const struct keeper_descriptors *fds)
{
	struct keeper keeper = { .channel = STDIN_FILENO, .exit_code = 128 + SIGKILL };
	struct error err = { 0 };

	/* Its own session, so that what is aimed at our owner's group or terminal spares it. */
	setsid();
	if (process_tree_adopt_orphans(&err) == -1)
		report_failure(fds->failure, &err);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = on_child }, NULL);
	keeper.program = fork();
	if (keeper.program == 0)
		run_program(options, fds);
	if (keeper.program == -1) {
		keeper_fail_start(options, &err);
		report_failure(fds->failure, &err);
	}
	dup2(fds->channel, keeper.channel);
	closefrom(keeper.channel + 1);
	keeper_send(&keeper, keeper.program);
	process_tree_set_title("sigbox-keeper");
	keeper_watch(&keeper, options->keep_background);
	_exit(0);
}
