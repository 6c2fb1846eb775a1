#include "hub/workspace/registry.h"

#include <math.h>
#include <search.h>
#include <string.h>

#include "hub/core/events.h"
#include "hub/core/store.h"
#include "hub/workspace/names.h"
#include "hub/workspace/team_policy.h"
#include "lib/clock.h"
#include "lib/http/url.h"
#include "lib/loop.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/retention.h"

#define MAX_WORKSPACES 50000
#define MAX_NAMES_IN_ERROR 20
#define MAX_DIRECTORIES 128
#define MAX_VISIBLE_NEIGHBOURS 64
#define FORGET_STALE_AFTER_MS (30 * RETENTION_DAY_MS)

TAILQ_HEAD(workspace_list, workspace);

struct registry {
	struct hub *hub;
	void *by_name;
	struct workspace_list live, stale; /* each with the longest silent first */
	size_t count;
	struct timer *expiry;
};

static int
compare_names(const void *a, const void *b)
{
	return strcmp(((const struct workspace *)a)->name, ((const struct workspace *)b)->name);
}

static int
compare_pointed_names(const void *a, const void *b)
{
	return compare_names(*(void *const *)a, *(void *const *)b);
}

static struct workspace_list *
list_of(struct registry *registry, const struct workspace *workspace)
{
	return workspace->stale_since_ms != 0 ? &registry->stale : &registry->live;
}

static void
publish_change(struct registry *registry, const struct workspace *workspace, const char *change)
{
	if (!events_wanted(registry->hub, EVENT_WORKSPACE_CHANGED))
		return;
	json_t *shown = workspace_to_json(workspace);

	events_publish(
	    registry->hub, &(struct hub_event){ EVENT_WORKSPACE_CHANGED, change, shown });
	json_decref(shown);
}

void
registry_publish_all(struct registry *registry)
{
	const struct workspace *workspace;

	TAILQ_FOREACH(workspace, &registry->live, link)
		publish_change(registry, workspace, "updated");
}

static void
schedule_expiry(struct registry *registry)
{
	const struct workspace *next = TAILQ_FIRST(&registry->live);

	/* libevent's clock is coarser than ours, so a very short wait could fire early forever. */
	if (next == NULL)
		timer_stop(registry->expiry);
	else
		timer_start(registry->expiry,
		    fmax(next->last_beat_s + registry->hub->options->stale_after_s -
			    clock_steady_s(),
			0.005));
}

/* If the flag cannot be stored, a restart shows the workspace wrongly for one period at most. */
static void
set_stale_since(struct registry *registry, struct workspace *workspace, int64_t since_ms)
{
	bool changed = workspace->stale_since_ms != since_ms;
	struct error ignored;

	TAILQ_REMOVE(list_of(registry, workspace), workspace, link);
	workspace->stale_since_ms = since_ms;
	TAILQ_INSERT_TAIL(list_of(registry, workspace), workspace, link);
	if (!changed)
		return;
	db_run(registry->hub->db, &ignored,
	    "UPDATE workspaces SET stale_since = nullif(?, 0) WHERE name = ?", "is", since_ms,
	    workspace->name);
	publish_change(registry, workspace, since_ms != 0 ? "stale" : "registered");
}

static void
on_expiry(void *arg)
{
	struct registry *registry = arg;
	double silent_before_s = clock_steady_s() - registry->hub->options->stale_after_s;
	struct workspace *workspace;

	while ((workspace = TAILQ_FIRST(&registry->live)) != NULL &&
	    workspace->last_beat_s <= silent_before_s)
		set_stale_since(registry, workspace, clock_wall_ms());
	schedule_expiry(registry);
}

static void
workspace_free(void *arg)
{
	struct workspace *workspace = arg;

	free(workspace->name);
	free(workspace->url);
	free(workspace->secret);
	free(workspace->root);
	free(workspace->home);
	free(workspace->repository);
	free(workspace->owner);
	json_decref(workspace->status);
	json_decref(workspace->directories);
	team_policy_free(workspace->team);
	free(workspace);
}

static void
forget(struct registry *registry, struct workspace *workspace)
{
	tdelete(workspace, &registry->by_name, compare_names);
	TAILQ_REMOVE(list_of(registry, workspace), workspace, link);
	registry->count--;
	workspace_free(workspace);
}

static struct workspace *
remember(struct registry *registry, const json_t *record)
{
	struct workspace *workspace = xmalloc(sizeof(*workspace));
	json_t *status = json_object_get(record, "status");
	json_int_t link_version = json_get_integer(record, LINK_VERSION_COLUMN, 0);

	*workspace = (struct workspace){
		.hub = registry->hub,
		.name = xstrdup(json_get_text(record, "name")),
		.url = xstrdup(json_get_text(record, "url")),
		.secret = xstrdup_or_null(json_get_text(record, "secret")),
		.root = xstrdup_or_null(json_get_text(record, "root")),
		.home = xstrdup_or_null(json_get_text(record, "home")),
		.repository = xstrdup_or_null(json_get_text(record, "repository")),
		.owner = xstrdup(json_get_text(record, "owner")),
		.is_local = json_get_integer(record, "is_local", 0) != 0,
		.is_our_agent = link_version != 0,
		.link_version = link_version,
		.registered_ms = json_get_integer(record, "registered_at", 0),
		.stale_since_ms = json_get_integer(record, "stale_since", 0),
		.last_beat_s = clock_steady_s(),
		.status = json_is_object(status) ? json_incref(status) : NULL,
	};
	xcheck(tsearch(workspace, &registry->by_name, compare_names));
	TAILQ_INSERT_TAIL(list_of(registry, workspace), workspace, link);
	registry->count++;
	return workspace;
}

static void
on_caller_revoked(const struct hub_event *event, void *arg)
{
	struct registry *registry = arg;
	struct workspace_list *lists[] = { &registry->live, &registry->stale };

	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		for (struct workspace *workspace = TAILQ_FIRST(lists[i]), *next; workspace != NULL;
		     workspace = next) {
			next = TAILQ_NEXT(workspace, link);
			if (text_equal(workspace->owner, event->name))
				registry_remove(registry, workspace);
		}
	}
}

struct registry *
registry_new(struct hub *hub, struct error *err)
{
	struct error ignored;

	db_run(hub->db, &ignored, "DELETE FROM workspaces WHERE stale_since < ?", "i",
	    retention_cutoff_ms(hub->options->state_dir, FORGET_STALE_AFTER_MS));
	json_t *row,
	    *rows = db_query(hub->db, err, "SELECT * FROM workspaces ORDER BY stale_since", "");
	if (rows == NULL)
		return NULL;

	struct registry *registry = xcalloc(1, sizeof(*registry));
	size_t index;

	registry->hub = hub;
	registry->expiry = timer_new(hub->base, on_expiry, registry);
	TAILQ_INIT(&registry->live);
	TAILQ_INIT(&registry->stale);
	store_decode_json(rows, "status");
	json_array_foreach(rows, index, row)
		remember(registry, row);
	json_decref(rows);
	schedule_expiry(registry);
	events_subscribe(hub, EVENT_CALLER_REVOKED, on_caller_revoked, registry);
	return registry;
}

void
registry_free(struct registry *registry)
{
	if (registry == NULL)
		return;
	tdestroy(registry->by_name, workspace_free);
	timer_free(registry->expiry);
	free(registry);
}

struct workspace *
registry_find(struct registry *registry, const char *name)
{
	struct workspace key = { .name = (char *)name };
	struct workspace **found =
	    name != NULL ? tfind(&key, &registry->by_name, compare_names) : NULL;

	return found != NULL ? *found : NULL;
}

static bool
may_serve_client(const struct workspace *workspace, const struct caller *who, const char *home)
{
	return workspace->is_our_agent && workspace->is_local && workspace->root != NULL &&
	    !path_is_within(home, workspace->root) && caller_sees_workspace(who, workspace->name) &&
	    (text_equal(workspace->owner, CALLER_OPERATOR) ||
		(!caller_is_the_user(who->name) && text_equal(workspace->owner, who->name)));
}

struct workspace *
registry_find_holder(
    struct registry *registry, const struct caller *who, const char *folder, const char *home)
{
	struct workspace *workspace, *found = NULL;

	/* Of two with one root, the later in the list was heard from last. */
	TAILQ_FOREACH(workspace, &registry->live, link)
		if (may_serve_client(workspace, who, home) &&
		    path_is_within(folder, workspace->root) &&
		    (found == NULL || path_is_within(workspace->root, found->root)))
			found = workspace;
	return found;
}

json_t *
registry_list(struct registry *registry, const struct caller *who,
    json_t *(*describe)(const struct workspace *))
{
	struct workspace *workspace, **sorted = xcalloc(registry->count + 1, sizeof(void *));
	json_t *list = json_array();
	size_t count = 0;

	TAILQ_FOREACH(workspace, &registry->live, link)
		if (caller_sees_workspace(who, workspace->name))
			sorted[count++] = workspace;
	qsort(sorted, count, sizeof(void *), compare_pointed_names);
	for (size_t i = 0; i < count; i++)
		json_array_append_new(
		    list, describe != NULL ? describe(sorted[i]) : json_string(sorted[i]->name));
	free(sorted);
	return list;
}

char *
registry_known_phrase(struct registry *registry, const struct caller *who)
{
	json_t *names = registry_list(registry, who, NULL);
	size_t count = json_array_size(names), shown = 0;
	struct buf phrase = { 0 };

	buf_puts(&phrase,
	    count > 0 ? "the open ones are"
		      : "none is open; the user opens one with `signalbox up DIR`");
	for (; shown < count && shown < MAX_NAMES_IN_ERROR && phrase.length < 1400; shown++)
		buf_printf(&phrase, "%s \"%s\"", shown > 0 ? "," : "",
		    json_string_value(json_array_get(names, shown)));
	if (shown < count)
		buf_puts(&phrase, " and more (see workspace_list)");
	json_decref(names);
	return buf_take(&phrase);
}

static int
check_link_version(const struct workspace *workspace, struct error *err)
{
	if (!workspace->is_our_agent || workspace->link_version == LINK_VERSION)
		return 0;
	return error_set(err, ERR_UNREACHABLE,
	    workspace->link_version < LINK_VERSION
		? "the agent of \"%s\" is an older version of signalbox than the hub, so nothing runs there; end that agent, and start it again with the hub's version"
		: "the hub is an older version of signalbox than the agent of \"%s\", so nothing runs there; end the hub with `signalbox stop`, and start it again with the agent's version",
	    workspace->name);
}

struct workspace *
registry_reach(
    struct registry *registry, const struct caller *who, const char *name, struct error *err)
{
	struct workspace *workspace = registry_find(registry, name);

	if (workspace != NULL && !caller_sees_workspace(who, name))
		workspace = NULL;
	if (workspace != NULL && workspace->stale_since_ms == 0)
		return check_link_version(workspace, err) == 0 ? workspace : NULL;
	char *known = registry_known_phrase(registry, who);
	error_set(err, ERR_UNKNOWN_WORKSPACE,
	    workspace != NULL ? "the workspace \"%.200s\" has stopped sending heartbeats; %s"
			      : "no workspace is named \"%.200s\"; %s",
	    name, known);
	free(known);
	return NULL;
}

struct workspace *
registry_put(struct registry *registry, const json_t *record, struct error *err)
{
	const char *name = json_get_text(record, "name");
	struct workspace *previous = registry_find(registry, name);

	if (previous == NULL && registry->count >= MAX_WORKSPACES) {
		if (TAILQ_EMPTY(&registry->stale)) {
			error_set(err, ERR_BUSY,
			    "the hub holds its limit of %d workspaces; close some", MAX_WORKSPACES);
			return NULL;
		}
		registry_remove(registry, TAILQ_FIRST(&registry->stale));
	}
	if (names_assign(registry->hub, record, err) == -1)
		return NULL;
	char *status = json_format(json_object_get(record, "status"));
	int stored = db_run(registry->hub->db, err,
	    "INSERT OR REPLACE INTO workspaces VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?, ?)",
	    "ssssssiiiss", name, json_get_text(record, "url"), json_get_text(record, "secret"),
	    json_get_text(record, "root"), json_get_text(record, "home"),
	    json_get_text(record, "owner"), (int64_t)json_get_integer(record, "is_local", 0),
	    (int64_t)json_get_integer(record, LINK_VERSION_COLUMN, 0),
	    (int64_t)json_get_integer(record, "registered_at", 0), status,
	    json_get_text(record, "repository"));
	free(status);
	if (stored == -1)
		return NULL;
	if (previous != NULL)
		forget(registry, previous);

	struct workspace *workspace = remember(registry, record);
	schedule_expiry(registry);
	publish_change(registry, workspace, "registered");
	events_publish(registry->hub,
	    &(struct hub_event){
		EVENT_WORKSPACE_REGISTERED, .name = name, .secret = workspace->secret });
	return workspace;
}

/* So that a restarted hub knows it before the next heartbeat. */
static void
store_status(struct registry *registry, const struct workspace *workspace)
{
	char *status = json_format(workspace->status);
	struct error ignored;

	db_run(registry->hub->db, &ignored, "UPDATE workspaces SET status = ? WHERE name = ?", "ss",
	    status, workspace->name);
	free(status);
}

void
registry_beat(struct registry *registry, struct workspace *workspace, json_t *status)
{
	workspace->last_beat_s = clock_steady_s();
	set_stale_since(registry, workspace, 0);
	schedule_expiry(registry);
	if (status == NULL || json_equal(status, workspace->status))
		return;
	if (json_get_integer(status, "tools_version", 0) !=
	    json_get_integer(workspace->status, "tools_version", 0))
		events_publish(registry->hub,
		    &(struct hub_event){ EVENT_TOOLS_CHANGED, .name = workspace->name });
	json_decref(workspace->status);
	workspace->status = json_incref(status);
	store_status(registry, workspace);
	publish_change(registry, workspace, "updated");
}

/* If the row cannot be deleted, the workspace returns at a restart and then goes stale. */
void
registry_remove(struct registry *registry, struct workspace *workspace)
{
	struct error ignored;

	db_run(registry->hub->db, &ignored, "DELETE FROM workspaces WHERE name = ?", "s",
	    workspace->name);
	events_publish(
	    registry->hub, &(struct hub_event){ EVENT_WORKSPACE_REMOVED, .name = workspace->name });
	publish_change(registry, workspace, "unregistered");
	forget(registry, workspace);
	schedule_expiry(registry);
}

static bool
share_a_machine(const struct workspace *a, const struct workspace *b)
{
	struct url of_a, of_b;
	struct error ignored;

	if (a->is_local || b->is_local)
		return a->is_local && b->is_local;
	return url_parse(a->url, &of_a, &ignored) == 0 && url_parse(b->url, &of_b, &ignored) == 0 &&
	    text_equal(of_a.host, of_b.host);
}

json_t *
registry_neighbours(
    struct registry *registry, const struct workspace *own, const struct caller *who)
{
	struct workspace_list *lists[] = { &registry->live, &registry->stale };
	json_t *visible = json_array(), *hidden = json_array();
	const struct workspace *other;
	bool sees_all = !caller_is_scoped(who);

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		TAILQ_FOREACH(other, lists[i], link) {
			if (sees_all &&
			    (other->stale_since_ms != 0 ||
				json_array_size(visible) == MAX_VISIBLE_NEIGHBOURS))
				break;
			if (other->root == NULL || text_equal(other->root, own->root) ||
			    !share_a_machine(own, other))
				continue;
			if (!caller_sees_workspace(who, other->name))
				json_array_append_new(hidden, json_text(other->root));
			else if (other->stale_since_ms == 0 && other->is_our_agent &&
			    json_array_size(visible) < MAX_VISIBLE_NEIGHBOURS &&
			    (text_equal(other->owner, own->owner) ||
				text_equal(other->owner, CALLER_OPERATOR)))
				json_array_append_new(visible, json_text(other->root));
		}
	return json_build("{s:o, s:o}", "visible", visible, "hidden", hidden);
}

bool
registry_hides_port(struct registry *registry, const struct caller *who, int port)
{
	struct workspace_list *lists[] = { &registry->live, &registry->stale };
	const struct workspace *workspace;
	struct error ignored;
	struct url url;

	for (size_t i = 0; i < COUNT_OF(lists) && who->workspaces[0] != '\0'; i++)
		TAILQ_FOREACH(workspace, lists[i], link)
			if (workspace->secret == NULL &&
			    !caller_sees_workspace(who, workspace->name) &&
			    url_parse(workspace->url, &url, &ignored) == 0 && url.port == port)
				return true;
	return false;
}

void
workspace_remember_directory(
    struct workspace *workspace, const char *terminal_id, json_t *directory)
{
	if (terminal_id == NULL || !json_is_string(directory))
		return;
	if (workspace->directories == NULL)
		workspace->directories = json_object();
	if (json_object_size(workspace->directories) >= MAX_DIRECTORIES)
		json_object_clear(workspace->directories);
	json_object_set(workspace->directories, terminal_id, directory);
}

const char *
workspace_containment_problem(const struct workspace *workspace)
{
	const json_t *containment = json_object_get(workspace->status, "containment");
	const char *reason = json_get_text(containment, "reason");

	if (!workspace->is_our_agent)
		return "another program serves it";
	if (workspace->link_version != LINK_VERSION)
		return "its agent is another version of signalbox";
	if (json_get_bool(containment, "available", true))
		return NULL;
	return reason != NULL ? reason : "its agent cannot contain commands";
}

json_t *
workspace_to_json(const struct workspace *workspace)
{
	const char *obstacle = workspace->hub->policy_contains
	    ? workspace_containment_problem(workspace)
	    : "the policy has no rule with `contained: true`";
	struct error problem;

	return json_build("{s:s, s:s, s:f, s:s, s:s, s:s?, s:O*, s:b, s:s*, s:s*}", "name",
	    workspace->name, "url", workspace->url, "last_heartbeat_seconds_ago",
	    round((clock_steady_s() - workspace->last_beat_s) * 10) / 10, "registered_at",
	    clock_format(workspace->registered_ms).text, "registered_by", workspace->owner, "root",
	    workspace->root, "status", workspace->status, "contained", obstacle == NULL,
	    "why_not_contained", obstacle, "problem",
	    check_link_version(workspace, &problem) == -1
		? problem.message
		: json_get_text(workspace->status, "problem"));
}
