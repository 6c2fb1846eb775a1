#include "cli/suggest/history.h"

#include <string.h>

#include "cli/policy/recorded.h"
#include "cli/suggest/kinds.h"
#include "hub/auth/caller.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/link.h"

#define MAX_KEPT_BYTES MIB(32)

struct reading {
	struct history *history;
	const struct policy *policy;
	struct kinds *kinds;
	json_t *seen; /* from a call's digest to its item */
	size_t bytes;
};

static json_int_t
count_parts(const struct judgement *judgement, enum verdict at_least)
{
	json_int_t count = 0;

	for (size_t i = 0; i < judgement->part_count; i++)
		count += judgement->parts[i].verdict >= at_least;
	return count;
}

static bool
must_always_ask(const struct judgement *judgement)
{
	for (size_t i = 0; i < judgement->part_count; i++)
		if (judgement->parts[i].always_asks)
			return true;
	return false;
}

static void
keep(struct reading *reading, json_t *item, const struct judgement *judgement)
{
	json_object_update_new(item,
	    json_build("{s:i, s:I}", "level", (int)judgement->verdict, "parts",
		count_parts(judgement, judgement->verdict)));
	json_array_append(reading->history->kept, item);
}

static void
bar(struct history *history, const json_t *kinds)
{
	json_t *kind;
	size_t i;

	json_array_foreach(kinds, i, kind)
		json_object_set_new(
		    history->barred, json_get_or_empty(kind, "family"), json_true());
}

/* One that has a part for which no rule may be offered cannot be saved, and so widens no rule. */
static void
approve(struct history *history, json_t *item, const json_t *kinds)
{
	json_t *kind;
	size_t i;

	json_array_foreach(kinds, i, kind)
		if (json_get_text(kind, "key") == NULL)
			return;
	json_t *keys = json_object();

	json_array_foreach(kinds, i, kind) {
		const char *key = json_get_text(kind, "key");

		json_object_set_new(keys, key, json_true());
		if (json_object_get(history->kinds, key) == NULL)
			json_object_set(history->kinds, key, kind);
		else
			json_object_update_recursive(json_object_get(history->kinds, key), kind);
	}
	json_object_set_new(item, "keys", keys);
	json_array_append(history->approved, item);
}

static void
sort_call(struct reading *reading, json_t *item, bool is_refused, bool is_approved)
{
	const json_t *entry = json_object_get(item, "entry");
	struct judgement judgement;

	recorded_judge(reading->policy, entry, &judgement);
	if (judgement.verdict == VERDICT_DENY) {
		keep(reading, item, &judgement);
	} else if (judgement.verdict == VERDICT_CONFIRM) {
		json_t *kinds = kinds_of_call(reading->kinds, entry, &judgement);

		if (is_refused || must_always_ask(&judgement)) {
			bar(reading->history, kinds);
			keep(reading, item, &judgement);
		} else if (is_approved) {
			approve(reading->history, item, kinds);
		}
		json_decref(kinds);
	}
	judgement_clear(&judgement);
}

static bool
add_entry(const json_t *entry, void *arg)
{
	struct reading *reading = arg;
	const char *answer = json_get_text(entry, "answer");
	const char *caller = json_get_or_empty(entry, "caller");
	bool is_own = caller_is_the_user(caller);
	bool is_question = text_equal(json_get_text(entry, "verdict"), "confirm");
	bool is_refused = text_equal(answer, "deny") || (is_question && !is_own) ||
	    json_get_bool(json_object_get(entry, "context"), "team", false);
	bool is_approved = text_equal(answer, "once") || text_equal(answer, "always");
	/* A token's call stands for the same call by the person. */
	json_t *call = json_build("{s:s, s:O?, s:O?, s:O?, s:O?, s:O?, s:O?}", "caller",
	    is_own ? caller : CALLER_LOCAL, "client", json_object_get(entry, "client"), "workspace",
	    json_object_get(entry, "workspace"), "tool", json_object_get(entry, "tool"), "command",
	    json_object_get(entry, "command"), "arguments", json_object_get(entry, "arguments"),
	    "context", json_object_get(entry, "context"));
	char *text = json_format(call);
	char *id = xasprintf("%d %d %s", is_refused, is_approved, secret_digest(text).text);
	json_t *item = json_object_get(reading->seen, id);

	if (item == NULL) {
		item = json_build("{s:O}", "entry", call);
		json_object_set_new(reading->seen, id, item);
		reading->bytes += strlen(text);
		sort_call(reading, item, is_refused, is_approved);
	}
	json_object_set_new(item, "count", json_integer(json_get_integer(item, "count", 0) + 1));
	reading->history->question_count += is_question;
	json_decref(call);
	free(text);
	free(id);
	return reading->bytes < MAX_KEPT_BYTES;
}

int
history_read(
    struct history *history, struct client *client, const struct policy *policy, struct error *err)
{
	struct reading reading = { history, policy, kinds_new(policy), json_object() };

	*history = (struct history){ json_array(), json_array(), json_object(), json_object() };
	int status = recorded_visit(client, policy, "confirm", add_entry, &reading, err);

	reading.bytes = 0;
	if (status == 0)
		status = recorded_visit(client, policy, "deny", add_entry, &reading, err);
	kinds_free(reading.kinds);
	json_decref(reading.seen);
	return status;
}

void
history_clear(struct history *history)
{
	json_decref(history->approved);
	json_decref(history->kept);
	json_decref(history->kinds);
	json_decref(history->barred);
}

bool
history_is_loosened(const struct history *history, const struct policy *policy)
{
	bool loosened = false;

	for (size_t i = 0; i < json_array_size(history->kept) && !loosened; i++) {
		const json_t *item = json_array_get(history->kept, i);
		struct judgement judgement;

		recorded_judge(policy, json_object_get(item, "entry"), &judgement);
		loosened =
		    count_parts(&judgement, (enum verdict)json_get_integer(item, "level", 0)) <
		    json_get_integer(item, "parts", 0);
		judgement_clear(&judgement);
	}
	return loosened;
}
