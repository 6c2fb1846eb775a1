/* The policy files in force. They are read at the start and on request, never because they changed.
 */
#ifndef HUB_GATE_POLICY_SET_H
#define HUB_GATE_POLICY_SET_H

#include "hub/api/router.h"
#include "hub/proxy/backend.h"
#include "lib/secret.h"
#include "policy/policy.h"

/* A pointer to one is good until the loop turns, since a reload replaces them all. */
struct policy_file {
	const char *path; /* NULL for the built-in policy */
	const char *name;
	struct policy *policy;
	struct backend *backend; /* NULL without such a block */
	struct digest digest;
};

struct policies *policies_load(const struct hub_options *options, struct error *err);
void policies_free(struct policies *policies);

/* The file that governs the hub's own tools. It is number 0; the --proxy files follow. */
const struct policy_file *policies_main(const struct hub *hub);
const struct policy_file *policies_at(const struct hub *hub, size_t index);

/* The file that defines that backend, or NULL. */
const struct policy_file *policies_of_backend(const struct hub *hub, const char *name);

/* False if the caller can never be allowed the tool. The main policy does not govern a `foreign`
 * one. */
bool policies_may_admit(
    const struct hub *hub, const struct identity *who, bool foreign, const char *tool);

/* What local agents must keep commands out of (protocol/link.h). Borrowed. */
json_t *policies_guards(const struct hub *hub);

/* [{name, path, rules, changed, warnings, backend}]; `changed` says that the file on disk now
 * differs. */
json_t *policies_describe(const struct hub *hub);

/* The file that a hub with these options reads as its main one; NULL for the built-in policy. */
const char *policies_main_path(const struct hub_options *options);

/* Reads one file, or the built-in policy for NULL. `digest` may be NULL. */
struct policy *policies_read(const char *path, struct digest *digest, struct error *err);

extern const struct route policy_routes[];

#endif
