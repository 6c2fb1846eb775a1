#include "hub/grants/review.h"

#include <string.h>

#include "hub/auth/caller.h"
#include "hub/grants/grants.h"
#include "lib/log.h"
#include "lib/text.h"
#include "policy/new_rules.h"

#define MAX_FOUND 1000
#define MAX_LOGGED 20
#define LOGGED_TEXT_BYTES 200

/* From the name of the backend on, if the grant is for one's own tools; else NULL. */
static const char *
backend_in(const char *root)
{
	static const char *const starts[] = { "backend ", GRANT_EVERY_WORKSPACE " of backend " };

	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (text_starts_with(root, starts[i]))
			return root + strlen(starts[i]);
	return NULL;
}

static struct stored_grant
grant_in(const json_t *row)
{
	const char *root = json_get_text(row, "root");
	bool is_shared = json_get_bool(row, "shared", false);

	return (struct stored_grant){
		.kind = json_get_text(row, "kind"),
		.key = json_get_or_empty(row, "key"),
		.command = json_get_or_empty(row, "command"),
		.callers = { is_shared ? CALLER_LOCAL : json_get_text(row, "caller"),
		    is_shared ? CALLER_OPERATOR : NULL },
		.workspace = json_get_text(row, "workspace"),
		.root = text_starts_with(root, "/") ? root : NULL,
		.home = json_get_text(row, "home"),
		.contained = json_get_bool(row, "contained", false),
		.is_backends = backend_in(root) != NULL,
	};
}

void
grants_review(const json_t *grants, const struct policy *policy, bool is_main,
    const json_t *outline_before, json_t *found)
{
	const struct policy_backend *own = policy_backend(policy);
	struct new_rules *rules = new_rules_find(policy, outline_before);
	json_t *row, *rule;
	size_t index, at;

	json_array_foreach(grants, index, row) {
		const char *backend = backend_in(json_get_text(row, "root"));
		struct stored_grant grant = grant_in(row);

		if (backend != NULL ? own == NULL || !text_starts_with_words(backend, own->name)
				    : !is_main)
			continue;
		json_t *covered = new_rules_covered_by(rules, &grant);

		json_array_foreach(covered, at, rule) {
			json_object_set(rule, "id", json_object_get(row, "id"));
			json_object_set(rule, "covers", json_object_get(row, "covers"));
			if (json_array_size(found) < MAX_FOUND)
				json_array_append(found, rule);
		}
		json_decref(covered);
	}
	new_rules_free(rules);
}

void
grants_log_review(const json_t *found)
{
	size_t count = json_array_size(found);

	for (size_t i = 0; i < count && i < MAX_LOGGED; i++) {
		const json_t *row = json_array_get(found, i);
		char *covers = text_escaped(json_get_or_empty(row, "covers"), LOGGED_TEXT_BYTES),
		     *file = text_escaped(json_get_or_empty(row, "file"), LOGGED_TEXT_BYTES);

		log_line("%s:%lld: this rule does not ask where grant %lld covers it: %s", file,
		    json_get_integer(row, "line", 0), json_get_integer(row, "id", 0), covers);
		free(covers);
		free(file);
	}
	if (count > MAX_LOGGED)
		log_line("grants cover new rules in %zu more cases", count - MAX_LOGGED);
}
