#include "hub/proxy/backends.h"

#include "hub/gate/policy_set.h"
#include "hub/proxy/backend.h"
#include "hub/proxy/proxy.h"
#include "lib/text.h"

void
backends_free(struct route *routes)
{
	for (size_t i = 0; routes != NULL && routes[i].path != NULL; i++)
		backend_release(routes[i].arg);
	free(routes);
}

static int
check_unique(const struct route *routes, const struct backend *backend, int line, struct error *err)
{
	for (size_t i = 0; routes[i].arg != backend; i++) {
		const struct backend *other = routes[i].arg;

		if (text_equal(other->name, backend->name) ||
		    text_equal(other->path, backend->path))
			return error_set(err, ERR_BAD_REQUEST,
			    "%s:%d: %s already has a backend of this name or path; give each its own",
			    backend->file, line, other->file);
	}
	return 0;
}

/* `routes` has room for every file. The backends' token files join the policies' guards. */
static int
add_routes(
    const struct hub *hub, struct policies *policies, struct route *routes, struct error *err)
{
	for (size_t i = 0, count = 0; i < policies->count; i++) {
		const struct policy_file *file = &policies->files[i];
		const struct policy_backend *block = policy_backend(file->policy);

		if (block == NULL)
			continue;
		struct backend *backend = backend_new(hub->routes, file->policy, file->name, err);
		if (backend == NULL)
			return -1;
		routes[count++] = (struct route){ .path = backend->path,
			.role = ROLE_CALLER,
			.max_body = HTTP_MAX_BODY_BYTES,
			.handle = proxy_serve,
			.arg = backend,
			.raw_body = true,
			.backend = backend->name };
		if (check_unique(routes, backend, block->line, err) == -1)
			return -1;
		if (backend->token_file != NULL)
			json_array_append_new(json_object_get(policies->guards, "hide"),
			    json_text(backend->token_file));
	}
	return 0;
}

int
backends_install_with_policies(struct hub *hub, struct policies *policies_take, struct error *err)
{
	struct route *routes = xcalloc(policies_take->count + 1, sizeof(*routes));

	if (add_routes(hub, policies_take, routes, err) == -1) {
		backends_free(routes);
		policies_free(policies_take);
		return -1;
	}
	backends_free(hub->backend_routes);
	hub->backend_routes = routes;
	policies_install(hub, policies_take);
	return 0;
}

json_t *
backends_describe_policies(const struct hub *hub)
{
	const struct route *route = hub->backend_routes;
	json_t *described = json_array();

	for (size_t i = 0; i < hub->policies->count; i++) {
		json_t *file = policies_describe(hub, &hub->policies->files[i]);

		if (policy_backend(hub->policies->files[i].policy) != NULL)
			json_object_set_new(file, "backend", backend_to_json(route++->arg));
		json_array_append_new(described, file);
	}
	return described;
}
