#include "hub/hub.h"

#include <event2/event.h>

#include "hub/api/metrics.h"
#include "hub/api/notify.h"
#include "hub/api/routes.h"
#include "hub/audit/log.h"
#include "hub/audit/query.h"
#include "hub/auth/tickets.h"
#include "hub/auth/tokens.h"
#include "hub/core/events.h"
#include "hub/core/revocations.h"
#include "hub/core/store.h"
#include "hub/gate/approvals.h"
#include "hub/gate/call.h"
#include "hub/gate/policy_set.h"
#include "hub/grants/expiry.h"
#include "hub/hooks/routes.h"
#include "hub/mcp/server.h"
#include "hub/mcp/tools_call.h"
#include "hub/proxy/backends.h"
#include "lib/http/client.h"
#include "lib/log.h"
#include "lib/loop.h"
#include "lib/os/process.h"
#include "lib/text.h"
#include "protocol/last_start.h"
#include "protocol/state_dir.h"

#define DRAIN_POLL_S 0.01
#define DESCRIPTORS 16384 /* two for each call under way, and as many for idle connections */
#define MAX_FLUSH_POLLS 200

struct service {
	struct hub hub;
	struct http_server *main, *remote;
	struct notifier *notifier;
	struct state_lock *lock;
	struct timer *drain;
	int flush_polls;
};

static const struct route *const routes[] = {
	mcp_routes,
	tool_routes,
	hook_routes,
	register_routes,
	connect_routes,
	workspace_routes,
	agent_action_routes,
	model_routes,
	approval_routes,
	audit_routes,
	event_routes,
	policy_reload_routes,
	policy_routes,
	explain_routes,
	team_policy_routes,
	token_routes,
	console_routes,
	metrics_routes,
	openapi_routes,
	chat_routes,
	openai_routes,
	NULL,
};

static void
on_drain_poll(void *arg)
{
	struct service *service = arg;
	bool flushed =
	    http_server_is_flushed(service->main) && http_server_is_flushed(service->remote);

	if (service->hub.call_count == 0 && (flushed || ++service->flush_polls > MAX_FLUSH_POLLS))
		event_base_loopbreak(service->hub.base);
	else
		timer_start(service->drain, DRAIN_POLL_S);
}

static void
on_stop_signal(void *arg)
{
	struct service *service = arg;
	struct hub *hub = &service->hub;

	if (hub->stopping) {
		event_base_loopbreak(hub->base);
		return;
	}
	hub->stopping = true;
	http_server_stop_listening(service->main);
	http_server_stop_listening(service->remote);
	events_publish(hub, &(struct hub_event){ EVENT_HUB_STOPPING });
	if (hub->call_count > 0 && !hub->options->quiet)
		log_line("finishing %zu call%s; signal again to stop at once", hub->call_count,
		    text_plural((long long)hub->call_count));
	timer_start(service->drain, DRAIN_POLL_S);
}

static int
listen_on_loopback(struct service *service, struct error *err)
{
	struct hub *hub = &service->hub;

	hub->port = http_server_listen(service->main, "127.0.0.1", hub->options->port, err);
	/* A machine may lack IPv6; but if another program holds ::1, "localhost" reaches that. */
	if (hub->port != -1 &&
	    (http_server_listen(service->main, "::1", hub->port, err) != -1 ||
		err->code != ERR_CONFLICT))
		return 0;
	if (err->code == ERR_CONFLICT)
		error_set(err, ERR_CONFLICT,
		    "%s; if that is a hub, use it or end it with `signalbox stop`, and otherwise choose another --port",
		    err->message);
	return -1;
}

static int
listen_remotely(struct service *service, struct error *err)
{
	struct hub *hub = &service->hub;
	struct url endpoint;

	if (hub->options->remote == NULL)
		return 0;
	if (url_parse_endpoint(hub->options->remote, &endpoint, err) == 0)
		hub->remote_port =
		    http_server_listen(service->remote, endpoint.host, endpoint.port, err);
	return hub->remote_port > 0 ? 0 : error_set(err, err->code, "--remote: %s", err->message);
}

static int
start(struct service *service, struct error *err)
{
	struct hub *hub = &service->hub;
	const char *state_dir = hub->options->state_dir;
	struct policies *policies = policies_load(hub->options, err);

	if (policies == NULL || backends_install_with_policies(hub, policies, err) == -1 ||
	    listen_on_loopback(service, err) == -1 || listen_remotely(service, err) == -1 ||
	    (service->lock = state_lock_hub(state_dir, hub->port, err)) == NULL ||
	    (hub->operator_token = tokens_operator(state_dir, err)) == NULL ||
	    (hub->db = store_open(state_dir, err)) == NULL || revocations_start(hub, err) == -1 ||
	    (hub->audit = audit_new(hub, err)) == NULL ||
	    (hub->audit_reader = audit_reader_new(hub, err)) == NULL ||
	    (hub->registry = registry_new(hub, err)) == NULL ||
	    last_start_write(state_dir, NULL, hub->options->start_record, err) == -1)
		return -1;
	grants_expiry_start(hub);
	if (hub->options->quiet)
		return 0;
	if (hub->remote_port > 0)
		log_line("taking callers with a token at %s", hub->options->remote);
	log_line("listening on http://127.0.0.1:%d with %s", hub->port, policies_main(hub)->name);
	return 0;
}

int
hub_run(const struct hub_options *options, struct error *err)
{
	struct service service = { .hub = {
				       .options = options, .base = loop_new(), .routes = routes } };
	struct hub *hub = &service.hub;
	struct stop_signals *signals = stop_signals_new(hub->base, on_stop_signal, &service);

	loop_allow_descriptors(DESCRIPTORS);
	hub->http = http_client_new(hub->base);
	hub->approvals = approvals_new();
	TAILQ_INIT(&hub->subscriptions);
	tickets_start(hub);
	calls_start(hub);
	hooks_start(hub);
	metrics_start(hub);
	service.notifier = options->notify ? notifier_new(hub) : NULL;
	service.main = http_server_new(hub->base, router_accept_local, hub);
	service.remote = http_server_new(hub->base, router_accept_remote, hub);
	service.drain = timer_new(hub->base, on_drain_poll, &service);

	int status = start(&service, err);
	if (status == 0)
		event_base_dispatch(hub->base);

	http_server_free(service.main);
	http_server_free(service.remote);
	mcp_tools_cancel_all(hub);
	hooks_stop(hub);
	calls_cancel_all(hub);
	notifier_free(service.notifier);
	tickets_free(hub);
	free(hub->approvals);
	timer_free(hub->grants_expiry);
	audit_reader_free(hub->audit_reader);
	audit_free(hub->audit);
	registry_free(hub->registry);
	events_unsubscribe_all(hub);
	backends_free(hub->backend_routes);
	policies_free(hub->policies);
	process_stop_all();
	http_client_free(hub->http);
	revocations_free(hub->revocations);
	db_close(hub->db);
	state_lock_free(service.lock);
	free(hub->operator_token);
	timer_free(service.drain);
	stop_signals_free(signals);
	event_base_free(hub->base);
	return status;
}
