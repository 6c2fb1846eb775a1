/* The policy's rules, with how many recent calls each one decided. */
#include <string.h>

#include "hub/api/audit.h"
#include "hub/api/routes.h"
#include "hub/gate/policy_set.h"
#include "lib/text.h"
#include "policy/policy.h"

#define COUNTED_CALLS 5000

/* Without the number in "rule 7 allows it", which shifts when a rule is added above. */
static const char *
reason_of(const json_t *holder)
{
	const char *reason = json_get_or_empty(holder, "reason");

	return text_starts_with(reason, "rule ") ? reason + 5 + strspn(reason + 5, "0123456789")
						 : reason;
}

/*
 * An edit may since have given a rule's line or number to another. So the reason must agree too, or
 * the verdict where a grant or a mode has replaced the reason.
 */
static bool
was_decided_by(const json_t *group, const json_t *rule)
{
	const char *by_policy = json_get_text(group, "by_policy");

	if (!json_is_object(rule))
		return false;
	return text_equal(reason_of(group), reason_of(rule)) ||
	    (!text_equal(by_policy, json_get_text(group, "verdict")) &&
		text_equal(by_policy, json_get_text(rule, "action")));
}

static char *
place_of(const json_t *holder)
{
	return xasprintf(
	    "%s:%lld", json_get_or_empty(holder, "file"), json_get_integer(holder, "line", 0));
}

/* A rule of an extended file keeps its line when rules are added above it, but not its number. */
static json_t *
find_rule(const json_t *rules, const json_t *by_place, const json_t *group)
{
	char *place = place_of(group);
	json_t *rule = json_object_get(by_place, place);

	free(place);
	if (!was_decided_by(group, rule))
		rule = json_array_get(rules, (size_t)json_get_integer(group, "rule", 0) - 1);
	return was_decided_by(group, rule) ? rule : NULL;
}

static void
add_hits(json_t *rules, const json_t *groups)
{
	json_t *by_place = xcheck(json_object()), *rule, *group;
	size_t index;

	json_array_foreach(rules, index, rule) {
		char *place = place_of(rule);

		json_object_set_new(rule, "hits", json_integer(0));
		/* A line that holds several rules tells none of them. */
		json_object_set(
		    by_place, place, json_object_get(by_place, place) == NULL ? rule : json_null());
		free(place);
	}
	json_array_foreach(groups, index, group)
		if ((rule = find_rule(rules, by_place, group)) != NULL)
			json_integer_set(json_object_get(rule, "hits"),
			    json_get_integer(rule, "hits", 0) + json_get_integer(group, "hits", 0));
	json_decref(by_place);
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
