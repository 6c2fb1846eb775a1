#include "hub/api/metrics.h"

#include <sys/resource.h>

#include "config.h"
#include "hub/api/routes.h"
#include "hub/core/events.h"
#include "hub/gate/approvals.h"
#include "hub/workspace/registry.h"
#include "lib/buf.h"
#include "lib/os/usage.h"
#include "lib/text.h"
#include "protocol/tools/catalog.h"

/* The catalog's tools count by their place in it, and all third parties' together here. */
#define OTHER_TOOL 63

/* In each, the last stands for anything else. A call can end before it has been judged. */
static const char *const verdicts[] = { "allow", "confirm", "deny", "none" };
static const char *const outcomes[] = { "done", "not_sent", "unknown" };
static const double bounds_s[] = { 0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300 };

/* Like the process's own figures, these last as long as it does. */
static struct {
	unsigned long long calls[OTHER_TOOL + 1][COUNT_OF(verdicts)][COUNT_OF(outcomes)];
	unsigned long long by_duration[COUNT_OF(bounds_s) + 1];
	double seconds;
} totals;

static size_t
place_in(const char *const *names, size_t count, const char *name)
{
	size_t at = 0;

	while (at < count - 1 && !text_equal(names[at], name))
		at++;
	return at;
}

static size_t
place_of_tool(const char *name)
{
	const struct tool *tool;

	for (size_t at = 0; at < OTHER_TOOL && (tool = catalog_at(at)) != NULL; at++)
		if (text_equal(tool->name, name))
			return at;
	return OTHER_TOOL;
}

static void
count_call(const struct hub_event *event, void *arg UNUSED)
{
	const json_t *entry = event->data;
	size_t verdict = place_in(verdicts, COUNT_OF(verdicts), json_get_text(entry, "verdict"));
	size_t outcome = place_in(outcomes, COUNT_OF(outcomes), json_get_text(entry, "outcome"));
	size_t bucket = 0;

	while (bucket < COUNT_OF(bounds_s) && event->seconds > bounds_s[bucket])
		bucket++;
	totals.calls[place_of_tool(json_get_text(entry, "tool"))][verdict][outcome]++;
	totals.by_duration[bucket]++;
	totals.seconds += event->seconds;
}

void
metrics_start(struct hub *hub)
{
	events_subscribe(hub, EVENT_CALL_ENDED, count_call, NULL);
}

static void
declare(struct buf *out, const char *name, const char *type, const char *help)
{
	buf_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void
put_value(struct buf *out, const char *name, const char *help, double value)
{
	declare(out, name, text_ends_with(name, "_total") ? "counter" : "gauge", help);
	buf_printf(out, "%s %.15g\n", name, value);
}

static void
put_calls_of_tool(struct buf *out, size_t tool)
{
	for (size_t verdict = 0; verdict < COUNT_OF(verdicts); verdict++)
		for (size_t outcome = 0; outcome < COUNT_OF(outcomes); outcome++)
			if (totals.calls[tool][verdict][outcome] > 0)
				buf_printf(out,
				    "signalbox_calls_total{tool=\"%s\",verdict=\"%s\",outcome=\"%s\"} %llu\n",
				    tool == OTHER_TOOL ? "other" : catalog_at(tool)->name,
				    verdicts[verdict], outcomes[outcome],
				    totals.calls[tool][verdict][outcome]);
}

static void
put_durations(struct buf *out)
{
	const char *name = "signalbox_call_duration_seconds";
	unsigned long long count = 0;

	declare(out, name, "histogram", "From a call's arrival to its end, with any approval.");
	for (size_t i = 0; i < COUNT_OF(bounds_s); i++) {
		count += totals.by_duration[i];
		buf_printf(out, "%s_bucket{le=\"%g\"} %llu\n", name, bounds_s[i], count);
	}
	count += totals.by_duration[COUNT_OF(bounds_s)];
	buf_printf(out, "%s_bucket{le=\"+Inf\"} %llu\n%s_sum %.6f\n%s_count %llu\n", name, count,
	    name, totals.seconds, name, count);
}

static size_t
count_workspaces(const struct exchange *exchange)
{
	struct workspace **list = registry_list(exchange->hub->registry, &exchange->who);
	size_t count = 0;

	while (list[count] != NULL)
		count++;
	free(list);
	return count;
}

static void
put_process(struct buf *out)
{
	struct rusage usage;
	struct rlimit limit;
	double value;

	if (getrusage(RUSAGE_SELF, &usage) == 0)
		put_value(out, "process_cpu_seconds_total", "User and system time.",
		    (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
			(double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6);
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		put_value(
		    out, "process_max_fds", "The limit on descriptors.", (double)limit.rlim_cur);
	if (usage_resident_bytes(&value))
		put_value(out, "process_resident_memory_bytes", "Resident memory.", value);
	if (usage_open_descriptors(&value))
		put_value(out, "process_open_fds", "Open descriptors.", value);
}

static int
report_metrics(const struct exchange *exchange, struct error *err UNUSED)
{
	struct buf out = { 0 };

	declare(&out, "signalbox_build_info", "gauge", "The hub's version.");
	buf_puts(&out, "signalbox_build_info{version=\"" PACKAGE_VERSION "\"} 1\n");
	put_value(&out, "signalbox_workspaces", "Live workspaces that the reader may see.",
	    (double)count_workspaces(exchange));
	put_value(&out, "signalbox_calls_in_flight", "Calls that have begun and not ended.",
	    (double)exchange->hub->call_count);
	put_value(&out, "signalbox_approvals_pending", "Calls that wait for the operator's answer.",
	    (double)approvals_count(exchange->hub));
	declare(&out, "signalbox_calls_total", "counter", "Calls that have ended.");
	for (size_t tool = 0; tool <= OTHER_TOOL; tool++)
		put_calls_of_tool(&out, tool);
	put_durations(&out);
	put_process(&out);
	http_reply(
	    exchange->http, 200, "text/plain; version=0.0.4; charset=utf-8", out.data, out.length);
	buf_free(&out);
	return 0;
}

const struct route metrics_routes[] = {
	{ "GET", "/metrics", ROLE_CALLER, 0, report_metrics,
	    "Get the hub's figures for Prometheus." },
	{ 0 },
};
