#include "cli/hook/fail_closed.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "lib/alloc.h"

static const int stopping[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU };
static const int crashing[] = { SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP };

static volatile sig_atomic_t exit_status = EXIT_DENIED, late_descriptor;
static const char *volatile late_text;

static _Noreturn void
end_with(int to, const char *text)
{
	ssize_t written UNUSED = write(to, text, strlen(text));

	_exit(exit_status);
}

static void
on_stop(int number UNUSED)
{
	end_with(STDERR_FILENO,
	    "signalbox: the hook was stopped before this call was decided; try it again\n");
}

static void
on_crash(int number UNUSED)
{
	end_with(STDERR_FILENO,
	    "signalbox: the hook crashed before this call was decided; try it again, and if that fails too, run `signalbox doctor`\n");
}

static void
on_alarm(int number UNUSED)
{
	end_with(late_descriptor, late_text);
}

static void
handle(int number, void (*handler)(int))
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_ONSTACK };

	sigfillset(&action.sa_mask);
	sigaction(number, &action, NULL);
}

void
fail_closed_begin(void)
{
	static char stack[KIB(64)]; /* the usual one may be what ran out */
	stack_t present;
	sigset_t none;

	if (sigaltstack(NULL, &present) == 0 && (present.ss_flags & SS_DISABLE) != 0)
		sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	for (size_t i = 0; i < COUNT_OF(stopping); i++)
		handle(stopping[i], on_stop);
	for (size_t i = 0; i < COUNT_OF(crashing); i++)
		handle(crashing[i], on_crash);
	handle(SIGPIPE, SIG_IGN);
	handle(SIGXFSZ, SIG_IGN);

	/* What the client blocks or ignores would reach the hub and the agent too. */
	handle(SIGCHLD, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

void
fail_closed_lift(void)
{
	exit_status = EXIT_SUCCESS;
}

void
fail_closed_after(unsigned seconds, int to, const char *text)
{
	alarm(0);
	late_descriptor = to;
	late_text = text;
	handle(SIGALRM, on_alarm);
	alarm(seconds);
}
