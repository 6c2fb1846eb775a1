#include "agent/contain/probe.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/os/file.h"
#include "lib/os/process.h"

#define TIMEOUT_MS 20000

/* This takes all of the supervisor: it makes the sockets, reads the address and finds the owner. */
static bool
reaches_own_port(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
		.sin_addr = { htonl(INADDR_LOOPBACK) } };
	struct sockaddr *any = (struct sockaddr *)&address;
	socklen_t size = sizeof(address);
	int server = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);

	return server != -1 && client != -1 && bind(server, any, size) == 0 &&
	    listen(server, 1) == 0 && getsockname(server, any, &size) == 0 &&
	    connect(client, any, size) == 0;
}

static int
try_in_child(const struct supervision *supervision, const char *closed_folder, struct error *err)
{
	if (supervision_enter(supervision) == -1)
		return error_set(err, ERR_FAILED, "%s", supervision_explain_failure(errno));
	if (!reaches_own_port())
		return error_set(err, ERR_FAILED, "%s", supervision_explain_failure(errno));
	char *path = path_join(closed_folder, "probe");
	bool wrote = mkdir(path, 0700) == 0 && rmdir(path) == 0;

	free(path);
	return wrote
	    ? error_set(err, ERR_FAILED, "a trial command could write in %s", closed_folder)
	    : 0;
}

int
probe_run(const struct supervision *supervision, const char *closed_folder, struct error *err)
{
	struct error told = { 0 };
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == -1)
		return error_set(err, ERR_FAILED, "no trial command starts (%s)", strerror(errno));
	pid_t child = process_fork();
	if (child == 0) {
		try_in_child(supervision, closed_folder, &told);
		file_write_all(ends[1], &told, sizeof(told));
		_exit(0);
	}
	close(ends[1]);
	struct pollfd answer = { .fd = ends[0], .events = POLLIN };
	while (poll(&answer, 1, TIMEOUT_MS) == -1 && errno == EINTR)
		continue;
	if (recv(ends[0], &told, sizeof(told), MSG_DONTWAIT) != sizeof(told))
		error_set(&told, ERR_FAILED, "a trial command did not run to its end");
	close(ends[0]);
	if (child != -1) {
		kill(child, SIGKILL);
		waitpid(child, NULL, 0);
	}
	*err = told;
	return told.message[0] == '\0' ? 0 : -1;
}
