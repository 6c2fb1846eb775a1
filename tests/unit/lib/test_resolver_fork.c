/* Forking while libcurl's resolver thread is at work. No name is really looked up. */
#include <event2/event.h>
#include <netdb.h>
#include <semaphore.h>
#include <unistd.h>

#include "lib/http/client.h"
#include "lib/loop.h"
#include "lib/os/process.h"
#include "lib/os/process_tree.h"
#include "lib/os/worker.h"
#include "tests/unit/unit.h"

static struct event_base *base;
static sem_t lookup_began, lookup_may_end;
static struct buf seen;

/* Takes the place of the C library's. */
int
getaddrinfo(const char *name UNUSED, const char *service UNUSED, const struct addrinfo *req UNUSED,
    struct addrinfo **pai UNUSED)
{
	sem_post(&lookup_began);
	sem_wait(&lookup_may_end);
	return EAI_NONAME;
}

static void
on_fetched(struct http_response *response, void *arg UNUSED)
{
	buf_puts(&seen, response->sent ? "sent" : "not sent");
	event_base_loopbreak(base);
}

static json_t *
work(const void *input, struct error *err UNUSED)
{
	return json_string(input);
}

static void
on_worked(void *arg UNUSED, json_t *result_take, const struct error *err)
{
	buf_printf(&seen, "%s, ", err != NULL ? err->message : json_string_value(result_take));
	json_decref(result_take);
	event_base_loopbreak(base);
}

static size_t
count_threads(void)
{
	struct pid_list threads = process_tree_threads(getpid());

	free(threads.pids);
	return threads.count;
}

/* This is where the sandbox is entered, which holds only for the calling thread. */
static int
require_one_thread(void *arg UNUSED, struct error *err)
{
	return count_threads() == 1 ? 0 : error_set(err, ERR_FAILED, "it has other threads");
}

static void
on_exited(void *arg UNUSED, int exit_code)
{
	buf_printf(&seen, "exit %d, ", exit_code);
	event_base_loopbreak(base);
}

static void
workers_and_programs_run_during_a_lookup(void **state UNUSED)
{
	struct error err;

	sem_init(&lookup_began, 0, 0);
	sem_init(&lookup_may_end, 0, 0);
	base = loop_new();

	struct http_client *client = http_client_new(base);
	http_fetch_start(
	    client, &(struct http_options){ .url = "http://name.invalid" }, on_fetched, NULL);
	event_base_loop(base, EVLOOP_ONCE);
	sem_wait(&lookup_began);
	assert_true(count_threads() > 1);

	assert_non_null(
	    worker_start(base, &(struct worker_options){ work, "worked", 60, on_worked }, &err));
	event_base_dispatch(base);

	struct process *process = process_start(base,
	    &(struct process_options){ .argv = (const char *[]){ "true", NULL },
		.before_exec = require_one_thread,
		.exited = on_exited },
	    &err);
	assert_non_null(process);
	event_base_dispatch(base);

	sem_post(&lookup_may_end);
	event_base_dispatch(base);
	assert_string_equal(seen.data, "worked, exit 0, not sent");

	process_free(process);
	process_stop_all();
	http_client_free(client);
	event_base_free(base);
	buf_free(&seen);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(workers_and_programs_run_during_a_lookup),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
