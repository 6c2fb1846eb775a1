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

static const double bounds_s[] = { 0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300 };

/* Like the process's own figures, these last as long as it does. */
static struct {
	json_t *calls; /* counts, by their labels */
	unsigned long long by_duration[COUNT_OF(bounds_s) + 1];
	double seconds;
} totals;

static void
count_call(const struct hub_event *event, void *arg UNUSED)
{
	const json_t *entry = event->data;
	const char *tool = json_get_text(entry, "tool");
	char *labels = xasprintf("tool=\"%s\",verdict=\"%s\",outcome=\"%s\"",
	    catalog_find(tool) != NULL ? tool : "other", json_get_text(entry, "verdict"),
	    json_get_text(entry, "outcome"));
	size_t bucket = 0;

	while (bucket < COUNT_OF(bounds_s) && event->seconds > bounds_s[bucket])
		bucket++;
	json_object_set_new(
	    totals.calls, labels, json_integer(json_get_integer(totals.calls, labels, 0) + 1));
	totals.by_duration[bucket]++;
	totals.seconds += event->seconds;
	free(labels);
}

void
metrics_start(struct hub *hub)
{
	totals.calls = json_object();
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
	json_t *count, *workspaces = registry_list(exchange->hub->registry, &exchange->who, NULL);
	struct buf out = { 0 };
	const char *labels;

	declare(&out, "signalbox_build_info", "gauge", "The hub's version.");
	buf_puts(&out, "signalbox_build_info{version=\"" PACKAGE_VERSION "\"} 1\n");
	put_value(&out, "signalbox_workspaces", "Live workspaces that the reader may see.",
	    (double)json_array_size(workspaces));
	put_value(&out, "signalbox_calls_in_flight", "Calls that have begun and not ended.",
	    (double)exchange->hub->call_count);
	put_value(&out, "signalbox_approvals_pending", "Calls that wait for the operator's answer.",
	    (double)approvals_count(exchange->hub));
	declare(&out, "signalbox_calls_total", "counter", "Calls that have ended.");
	json_object_foreach(totals.calls, labels, count)
		buf_printf(
		    &out, "signalbox_calls_total{%s} %lld\n", labels, json_integer_value(count));
	put_durations(&out);
	put_process(&out);
	http_reply(
	    exchange->http, 200, "text/plain; version=0.0.4; charset=utf-8", out.data, out.length);
	buf_free(&out);
	json_decref(workspaces);
	return 0;
}

const struct route metrics_routes[] = {
	{ "GET", "/metrics", ROLE_CALLER, 0, report_metrics,
	    "Get the hub's figures for Prometheus." },
	{ 0 },
};
