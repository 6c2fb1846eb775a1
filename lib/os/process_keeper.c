#include "lib/os/process_keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "lib/os/file.h"
#include "lib/os/process_tree_linux.h"
#include "lib/text.h"

#define FIRST_SPARE_FD 256

struct keeper {
	int channel;
	pid_t program; /* 0 once it has exited */
	int exit_code;
};

static void
close_between(int first, int last)
{
#ifdef SYS_close_range
	if (syscall(SYS_close_range, first, last, 0) == 0)
		return;
#endif
	for (long fd = first, end = sysconf(_SC_OPEN_MAX); fd <= last && fd < end; fd++)
		close((int)fd);
}

void
close_from(int first)
{
	close_between(first, INT_MAX);
}

static bool
is_secret(const char *entry)
{
	return text_starts_with(entry, "SIGNALBOX_") &&
	    !text_starts_with(entry, "SIGNALBOX_HUB=") &&
	    !text_starts_with(entry, "SIGNALBOX_STATE_DIR=");
}

static void
set_environment(const char *const *changes)
{
	char **kept = environ;

	for (char **entry = environ; *entry != NULL; entry++)
		if (!is_secret(*entry))
			*kept++ = *entry;
	*kept = NULL;
	for (; changes != NULL && *changes != NULL; changes++) {
		if (strchr(*changes, '=') != NULL)
			putenv(xstrdup(*changes));
		else
			unsetenv(*changes);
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
	int spare[PROCESS_MAX_DESCRIPTORS];

	/* Out of the way first: one's number may be another's destination. */
	for (int i = 0; i < PROCESS_MAX_DESCRIPTORS; i++) {
		spare[i] = wanted[i].as == 0 ? 0 : fcntl(wanted[i].fd, F_DUPFD, FIRST_SPARE_FD + 1);
		if (spare[i] == -1)
			return -1;
	}
	if (*failure != FIRST_SPARE_FD && dup3(*failure, FIRST_SPARE_FD, O_CLOEXEC) == -1)
		return -1;
	*failure = FIRST_SPARE_FD;
	close_between(3, FIRST_SPARE_FD - 1);
	for (int i = 0; i < PROCESS_MAX_DESCRIPTORS; i++)
		if (wanted[i].as != 0 && dup2(spare[i], wanted[i].as) == -1)
			return -1;
	close_from(FIRST_SPARE_FD + 1);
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
	set_environment(options->env);
	if (options->before_exec != NULL)
		return options->before_exec(options->before_exec_arg, err);
	return 0;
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
		execvp(options->argv[0], (char *const *)options->argv);
	}
	error_set(&err, errno == ENOENT ? ERR_NOT_FOUND : ERR_FAILED, "cannot run %s: %s",
	    options->argv[0], strerror(errno));
	report_failure(failure, &err);
}

/* Collects the dead. Returns whether any child is left. */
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

static long long
now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static void
keeper_sweep(struct keeper *keeper)
{
	static const struct timespec tick = { .tv_nsec = 20 * 1000000L };
	long long start = now_ms();

	if (!keeper_reap(keeper))
		return;
	signal_descendants((const int[]){ SIGHUP, SIGTERM, SIGCONT, 0 });
	while (keeper_reap(keeper) && now_ms() - start < KEEPER_GIVE_UP_MS) {
		/* Again and again: what forked meanwhile is adopted when its parent dies. */
		if (now_ms() - start >= KEEPER_GRACE_MS)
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
	bool dismissed = false;

	while (!dismissed && keeper_reap(keeper) && keeper->program != 0)
		dismissed = await_child(keeper->channel, NULL);
	if (dismissed || !keep_background) {
		keeper_sweep(keeper);
		keeper_send(keeper, keeper->exit_code);
		return;
	}
	keeper_send(keeper, keeper->exit_code);
	while (!dismissed && keeper_reap(keeper))
		dismissed = await_child(keeper->channel, NULL);
	keeper_sweep(keeper);
}

void
keeper_run(const struct process_options *options, const struct keeper_descriptors *fds)
{
	struct keeper keeper = { .channel = STDIN_FILENO, .exit_code = 128 + SIGKILL };

	/* Its own session, so that what is aimed at our owner's group or terminal spares it. */
	setsid();
	process_tree_adopt_orphans();
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = on_child }, NULL);
	keeper.program = fork();
	if (keeper.program == 0)
		run_program(options, fds);
	if (keeper.program == -1) {
		struct error err = { 0 };
		error_set(&err, ERR_FAILED, "cannot start a process: %s", strerror(errno));
		report_failure(fds->failure, &err);
	}
	dup2(fds->channel, keeper.channel);
	close_from(keeper.channel + 1);
	keeper_send(&keeper, keeper.program);
	process_tree_set_title("sigbox-keeper");
	keeper_watch(&keeper, options->keep_background);
	_exit(0);
}
