/* The policy's rules, with how many recent calls each one decided. */
#include "policy/policy.h"
#include "hub/api/audit.h"
#include "hub/api/routes.h"
#include "hub/gate/policy_set.h"
#include "lib/text.h"

#define COUNTED_CALLS 5000

/*
 * An entry names its rule by number, which an edit of the file may since have given to another. So
 * the reason must agree too, or the verdict where a grant or a mode has replaced the reason.
 */
static bool
was_decided_by(const json_t *group, const json_t *rule)
{
	const char *by_policy = json_get_text(group, "by_policy");

	return text_equal(json_get_text(group, "reason"), json_get_text(rule, "reason")) ||
	    (!text_equal(by_policy, json_get_text(group, "verdict")) &&
		text_equal(by_policy, json_get_text(rule, "action")));
}

static void
add_hits(json_t *rules, const json_t *groups)
{
	json_t *rule, *group;
	size_t index;

	json_array_foreach(rules, index, rule)
		json_object_set_new(rule, "hits", json_integer(0));
	json_array_foreach(groups, index, group) {
		rule = json_array_get(rules, (size_t)json_get_integer(group, "rule", 0) - 1);
		if (rule != NULL && was_decided_by(group, rule))
			json_integer_set(json_object_get(rule, "hits"),
			    json_get_integer(rule, "hits", 0) + json_get_integer(group, "hits", 0));
	}
}

static json_t *
describe_rules(struct hub *hub, json_t *groups)
{
	json_t *rules = policy_outline(policies_main(hub)->policy);

	add_hits(rules, groups);
	return json_build("{s:o, s:i}", "rules", rules, "counted_calls", COUNTED_CALLS);
}

static int
list_rules(const struct exchange *exchange, struct error *err)
{
	const struct policy_backend *backend = policy_backend(policies_main(exchange->hub)->policy);
	struct audit_reply *reply = audit_reply_new(exchange);

	reply->build = describe_rules;
	return audit_reply_await(reply,
	    audit_query_rules(exchange->hub, backend != NULL ? backend->name : NULL, COUNTED_CALLS,
		audit_reply_send, reply, err));
}

const struct route policy_routes[] = {
	{ "GET", "/api/policy/rules", ROLE_OPERATOR, 0, list_rules,
	    "List the rules, with how many recent calls each decided." },
	{ 0 },
};
