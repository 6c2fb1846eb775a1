#include "hub/proxy/backends.h"

#include "hub/gate/policy_set.h"
#include "hub/proxy/backend.h"
#include "hub/proxy/proxy.h"
#include "lib/text.h"

struct backends {
	size_t count;
	struct backend **of_file; /* in the order of the policy files; NULL for one without */
	struct route *routes;
};

void
backends_free(struct backends *backends)
{
	if (backends == NULL)
		return;
	for (size_t i = 0; i < backends->count; i++)
		backend_release(backends->of_file[i]);
	free(backends->of_file);
	free(backends->routes);
	free(backends);
}

static int
check_unique(const struct backends *backends, const struct policies *policies, size_t index,
    struct error *err)
{
	const struct policy_file *file = &policies->files[index];
	const struct backend *backend = backends->of_file[index];

	for (size_t i = 0; i < index; i++) {
		const struct backend *other = backends->of_file[i];

		if (other != NULL &&
		    (text_equal(other->name, backend->name) ||
			text_equal(other->path, backend->path)))
			return error_set(err, ERR_BAD_REQUEST,
			    "%s:%d: %s already has a backend of this name or path; give each its own",
			    file->name, policy_backend(file->policy)->line,
			    policies->files[i].name);
	}
	return 0;
}

/* Adds the backends' token files to the policies' guards. */
static struct backends *
backends_new(const struct hub *hub, struct policies *policies, struct error *err)
{
	struct backends *backends = xmalloc(sizeof(*backends));
	struct route *route = xcalloc(policies->count + 1, sizeof(*route));

	*backends =
	    (struct backends){ policies->count, xcalloc(policies->count, sizeof(void *)), route };
	for (size_t i = 0; i < policies->count; i++) {
		const struct policy_file *file = &policies->files[i];

		if (policy_backend(file->policy) == NULL)
			continue;
		struct backend *backend = backend_new(hub->routes, file->policy, file->name, err);

		backends->of_file[i] = backend;
		if (backend == NULL || check_unique(backends, policies, i, err) == -1) {
			backends_free(backends);
			return NULL;
		}
		if (backend->token_file != NULL)
			json_array_append_new(json_object_get(policies->guards, "hide"),
			    json_text(backend->token_file));
		*route++ = (struct route){ .path = backend->path,
			.role = ROLE_CALLER,
			.max_body = HTTP_MAX_BODY_BYTES,
			.handle = proxy_serve,
			.arg = backend,
			.raw_body = true,
			.backend = backend->name };
	}
	return backends;
}

int
backends_load_with_policies(struct hub *hub, struct error *err)
{
	struct policies *policies = policies_load(hub->options, err);
	struct backends *backends = policies != NULL ? backends_new(hub, policies, err) : NULL;

	if (backends == NULL) {
		policies_free(policies);
		return -1;
	}
	backends_free(hub->backends);
	hub->backends = backends;
	hub->backend_routes = backends->routes;
	policies_install(hub, policies);
	return 0;
}

json_t *
backends_describe_policies(const struct hub *hub)
{
	json_t *described = json_array();

	for (size_t i = 0; i < hub->backends->count; i++) {
		json_t *file = policies_describe(hub, &hub->policies->files[i]);

		if (hub->backends->of_file[i] != NULL)
			json_object_set_new(
			    file, "backend", backend_to_json(hub->backends->of_file[i]));
		json_array_append_new(described, file);
	}
	return described;
}
