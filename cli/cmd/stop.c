#include <signal.h>
#include <time.h>

#include "cli/args/commands.h"
#include "lib/clock.h"
#include "lib/log.h"
#include "lib/text.h"
#include "protocol/state_dir.h"

#define STOP_TIMEOUT_S 40

static bool
any_is_left(const pid_t *signalled, pid_t *running_take)
{
	bool left = false;

	for (; *signalled != 0; signalled++)
		for (const pid_t *running = running_take; *running != 0; running++)
			left |= *running == *signalled;
	free(running_take);
	return left;
}

/* Returns how many it ended, or -1. Only a process that was started on the folder is signalled. */
static int
stop_all(const char *state_dir, const char *program)
{
	double deadline_s = clock_steady_s() + STOP_TIMEOUT_S;
	pid_t *found = state_find_all(state_dir, program);
	int count = 0;

	for (; found[count] != 0; count++)
		kill(found[count], SIGTERM);
	while (count > 0 && any_is_left(found, state_find_all(state_dir, program))) {
		nanosleep(&(struct timespec){ .tv_nsec = 25000000 }, NULL);
		if (clock_steady_s() > deadline_s)
			count = -1;
	}
	free(found);
	return count;
}

/* Agents go first, so that they can unregister. */
static int
run(const struct invocation *invocation)
{
	int agents = stop_all(invocation->state_dir, STATE_AGENT);
	int hubs = stop_all(invocation->state_dir, STATE_HUB);

	if (agents == -1 || hubs == -1) {
		log_line(
		    "%s has not ended after %d s; run `signalbox stop` again to end it at once",
		    hubs == -1 ? "the hub" : "an agent", STOP_TIMEOUT_S);
		return EXIT_FAILURE;
	}
	if (invocation->json)
		printf("{\"hub\": %s, \"agents\": %d}\n", hubs > 0 ? "true" : "false", agents);
	else if (agents + hubs == 0)
		puts("Nothing was running.");
	else
		printf("Stopped %s%d agent%s.\n", hubs > 0 ? "the hub and " : "", agents,
		    text_plural(agents));
	return EXIT_SUCCESS;
}

const struct command command_stop = { "stop", "",
	"End the hub and this machine's agents.\nThose are the ones that use the state folder.", 0,
	0, run };
