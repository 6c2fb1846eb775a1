/* The verdict of all the policies that govern a call. */
#include <string.h>

#include "hub/gate/policy_set.h"
#include "lib/text.h"
#include "protocol/tools/network.h"

/* A part that both ask about is asked once, and can be widened only if both agree. */
static void
add_question(struct judgement *into, struct judged_part *part_take)
{
	for (size_t i = 0; i < into->part_count; i++) {
		struct judged_part *known = &into->parts[i];
		if (known->verdict == VERDICT_CONFIRM &&
		    text_equal(known->grant_key, part_take->grant_key) &&
		    (known->words == NULL || part_take->words != NULL) &&
		    (known->scopes == NULL || part_take->scopes != NULL))
			return;
	}
	into->parts = xreallocarray(into->parts, into->part_count + 1, sizeof(*into->parts));
	into->parts[into->part_count++] = *part_take;
	*part_take = (struct judged_part){ 0 };
}

/* A verdict for the wider level holds for the contained one, but not the other way round. */
static void
keep_stricter(struct judgement *into, struct judgement *other)
{
	if (other->verdict > into->verdict) {
		struct judgement lenient = *into;
		*into = *other;
		*other = lenient;
	}
	into->contained |= other->contained;
	json_object_update_recursive(into->facts, other->facts);
	for (size_t i = 0; into->verdict == VERDICT_CONFIRM && i < other->part_count; i++)
		if (other->parts[i].verdict == VERDICT_CONFIRM)
			add_question(into, &other->parts[i]);
	judgement_clear(other);
}

static bool
connects_to_hub(const struct hub *hub, const struct call_input *input)
{
	const char *host = json_get_text(input->arguments, "host");
	struct error ignored;
	struct url url;

	if (input->proxied || !text_equal(input->tool_name, NETWORK_CONNECT_TOOL) || host == NULL ||
	    url_parse_endpoint(host, &url, &ignored) == -1)
		return false;
	if (text_ends_with(url.host, "."))
		url.host[strlen(url.host) - 1] = '\0';
	return hub_is_own_address(hub, &url);
}

void
policies_judge(const struct hub *hub, const struct call_input *input, struct judgement *out)
{
	const struct policy_question question = call_input_question(input);
	const struct policy_file *via = policies_of_backend(hub, input->who.via);
	struct judgement second = { 0 };

	if (via == NULL && input->who.via[0] != '\0') {
		*out = (struct judgement){ VERDICT_DENY, xstrdup("the backend is no longer served"),
			.facts = json_object() };
		return;
	}
	if (connects_to_hub(hub, input)) {
		*out = (struct judgement){ VERDICT_DENY,
			xstrdup("a contained command never reaches the hub"),
			.facts = json_object() };
		return;
	}
	policy_judge((via != NULL ? via : policies_main(hub))->policy, &question, out);
	if (via != NULL && via != policies_main(hub) && !input->proxied) {
		policy_judge(policies_main(hub)->policy, &question, &second);
		keep_stricter(out, &second);
	}
}
