#include "agent/servers/table.h"

#include <string.h>

#include "agent/root.h"
#include "agent/servers/caches.h"
#include "agent/servers/definition.h"
#include "agent/servers/sources.h"
#include "lib/text.h"
#include "protocol/tools/servers.h"

static void
on_server_changed(void *arg)
{
	struct servers *servers = arg;
	struct server *server;

	TAILQ_FOREACH(server, &servers->all, link) {
		servers->tools_version += server->has_new_tools;
		server->has_new_tools = false;
	}
	servers->changed(servers);
}

static void
remove_server(struct servers *servers, struct server *server)
{
	servers->tools_version++;
	servers->removing(servers, server);
	TAILQ_REMOVE(&servers->all, server, link);
	server_free(server);
}

static void
apply_sources(struct servers *servers)
{
	json_t *wanted = sources_merge(servers->sources), *config;
	const char *name;

	for (struct server *server = TAILQ_FIRST(&servers->all), *next; server != NULL;
	     server = next) {
		next = TAILQ_NEXT(server, link);
		if (json_equal(server->config, json_object_get(wanted, server->name)))
			json_object_del(wanted, server->name);
		else
			remove_server(servers, server);
	}
	json_object_foreach(wanted, name, config) {
		struct server *server =
		    server_new(servers->agent, name, config, on_server_changed, servers);

		if (definition_is_signalbox(server->definition, servers->agent->options->hub_url)) {
			server_free(server);
			continue;
		}
		TAILQ_INSERT_TAIL(&servers->all, server, link);
		servers->tools_version++;
	}
	json_decref(wanted);
	servers->changed(servers);
}

void
servers_reload(struct servers *servers)
{
	if (sources_reload(servers->sources))
		apply_sources(servers);
}

int
servers_configure(struct servers *servers, json_t *from_editor, struct error *err)
{
	if (sources_set_editor(servers->sources, from_editor, err) == -1)
		return -1;
	apply_sources(servers);
	return 0;
}

static void
on_files_changed(void *arg)
{
	struct servers *servers = arg;
	struct error ignored;

	root_check(servers->agent, &ignored);
	servers_reload(servers);
}

struct servers *
servers_new(struct agent *agent, void (*changed)(struct servers *servers),
    void (*removing)(struct servers *servers, const struct server *server))
{
	struct servers *servers = xmalloc(sizeof(*servers));

	*servers = (struct servers){
		.agent = agent,
		.sources = sources_new(agent, on_files_changed, servers),
		.sweep = cache_sweep_start(agent),
		.changed = changed,
		.removing = removing,
	};
	TAILQ_INIT(&servers->all);
	return servers;
}

void
servers_free(struct servers *servers)
{
	for (struct server *server = TAILQ_FIRST(&servers->all), *next; server != NULL;
	     server = next) {
		next = TAILQ_NEXT(server, link);
		remove_server(servers, server);
	}
	sources_free(servers->sources);
	cache_sweep_stop(servers->sweep);
	free(servers);
}

struct server *
servers_find(const struct servers *servers, const char *name)
{
	struct server *server;

	TAILQ_FOREACH(server, &servers->all, link)
		if (text_equal(server->name, name))
			return server;
	return NULL;
}

struct server *
servers_route(const struct servers *servers, const char *name, const char **own_name)
{
	struct server *server, *best = NULL;

	TAILQ_FOREACH(server, &servers->all, link)
		if (text_starts_with(name, server->name) &&
		    text_starts_with(name + strlen(server->name), SERVER_TOOL_SEPARATOR) &&
		    (best == NULL || strlen(server->name) > strlen(best->name)))
			best = server;
	if (best != NULL)
		*own_name = name + strlen(best->name) + strlen(SERVER_TOOL_SEPARATOR);
	return best;
}

json_t *
servers_tools(const struct servers *servers)
{
	json_t *tools = json_array(), *tool;
	const char *own_name, *ignored;
	struct server *server;

	TAILQ_FOREACH(server, &servers->all, link)
		json_object_foreach(server->tools, own_name, tool) {
			char *name =
			    xasprintf("%s" SERVER_TOOL_SEPARATOR "%s", server->name, own_name);

			if (servers_route(servers, name, &ignored) == server) {
				json_t *renamed = json_copy(tool);
				json_object_set_new(renamed, "name", json_string(name));
				json_array_append_new(tools, renamed);
			}
			free(name);
		}
	return tools;
}

json_t *
servers_describe(const struct servers *servers)
{
	json_t *list = json_array();
	struct server *server;

	TAILQ_FOREACH(server, &servers->all, link)
		json_array_append_new(list, server_describe(server));
	sources_add_problems(servers->sources, list);
	return list;
}
