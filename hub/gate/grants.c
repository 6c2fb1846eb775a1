#include "hub/gate/grants.h"

#include <string.h>

#include "hub/audit/redact.h"
#include "hub/auth/caller.h"
#include "hub/core/events.h"
#include "hub/core/revocations.h"
#include "hub/core/store.h"
#include "lib/clock.h"
#include "lib/secret.h"
#include "lib/text.h"

#define STORED_TEXT_BYTES KIB(4)
#define OFFERED_TEXT_BYTES KIB(1)
#define MAX_OFFERED_GRANTS 12
#define MAX_PREFIXED_PARTS 4
#define MAX_PREFIX_WORDS 4
#define MAX_PREFIX_BYTES 200
#define EVERY_WORKSPACE "every workspace"

/* What a grant is given to. */
struct grantee {
	const char *caller, *root;
	bool contained; /* only to contained lines */
};

static const char *
root_for(const struct judged_part *part, const char *root)
{
	return part->everywhere ? EVERY_WORKSPACE : root;
}

/* An exact grant is stored as a hash, since the part may hold a secret or a long here-document. */
struct grant
grants_find(struct hub *hub, const char *caller, const char *root, const struct judged_part *part,
    bool is_contained)
{
	struct error ignored;

	if ((part->grant_key == NULL && part->words == NULL) ||
	    revocations_store(hub, &ignored) == -1)
		return (struct grant){ 0 };
	json_t *rows = db_query(hub->db, &ignored,
	    "SELECT id, kind FROM grants WHERE caller = ?1 AND root = ?2 AND kind = 'exact' AND covers = ?3 "
	    "AND contained <= ?5 UNION ALL "
	    "SELECT id, kind FROM grants WHERE caller = ?1 AND root = ?2 AND kind = 'prefix' "
	    "AND substr(?4 || ' ', 1, length(covers) + 1) = covers || ' ' AND contained <= ?5 LIMIT 1",
	    "ssssi", caller, root_for(part, root),
	    part->grant_key != NULL ? secret_digest(part->grant_key).text : NULL, part->words,
	    (int64_t)is_contained);
	const json_t *row = json_array_get(rows, 0);
	struct grant grant = { json_get_integer(row, "id", 0),
		text_equal(json_get_text(row, "kind"), "exact") };

	json_decref(rows);
	return grant;
}

static const char *
holder_of_secrets(const char *caller)
{
	return caller_is_the_user(caller) ? CALLER_LOCAL : caller;
}

bool
grants_cover_secrets(struct hub *hub, const char *caller, const char *root)
{
	struct error ignored;

	if (revocations_store(hub, &ignored) == -1)
		return false;
	json_t *rows = db_query(hub->db, &ignored,
	    "SELECT 1 FROM grants WHERE caller = ? AND root = ? AND kind = 'secrets'", "ss",
	    holder_of_secrets(caller), root);
	bool is_covered = json_array_size(rows) > 0;

	json_decref(rows);
	return is_covered;
}

static bool
prefix_covers(const char *prefix, const struct judged_part *part)
{
	return prefix != NULL && *prefix != '\0' && text_starts_with_words(part->words, prefix);
}

static char *
describe_prefix(const char *prefix)
{
	return xasprintf("%s …  (with any further arguments, in any folder)", prefix);
}

/* The end stays, since it names the folder. */
static json_t *
clipped(const char *text, size_t max)
{
	struct buf out = { 0 };

	text_clip(&out, text, strlen(text), max);
	json_t *value = json_bytes(buf_text(&out), out.length);
	buf_free(&out);
	return value;
}

/* One choice of grants_offer(), or NULL if it would remember nothing. */
static json_t *
choice_of(const struct judgement *judgement, const char *prefix)
{
	json_t *covers = json_array();
	json_int_t more = 0;
	bool is_whole = true;

	if (prefix != NULL) {
		char *description = describe_prefix(prefix);

		json_array_append_new(covers, json_text(description));
		free(description);
	}
	for (size_t i = 0; i < judgement->part_count; i++) {
		const struct judged_part *part = &judgement->parts[i];

		if (part->verdict != VERDICT_CONFIRM || prefix_covers(prefix, part))
			continue;
		if (part->grant_key == NULL)
			is_whole = false;
		else if (json_array_size(covers) == MAX_OFFERED_GRANTS)
			more++;
		else
			json_array_append_new(covers, clipped(part->covers, OFFERED_TEXT_BYTES));
	}
	if (json_array_size(covers) > 0)
		return json_build("{s:o, s:o, s:I, s:b}", "prefix", json_text(prefix), "covers",
		    covers, "more", more, "whole", is_whole);
	json_decref(covers);
	return NULL;
}

/* The length of the first `count` of the shell-quoted words; 0 if there are fewer. */
static size_t
length_of_words(const char *words, int count)
{
	bool quoted = false;

	for (size_t at = 0; words[at] != '\0'; at++) {
		if (words[at] == '\\' && !quoted && words[at + 1] != '\0')
			at++;
		else if (words[at] == '\'')
			quoted = !quoted;
		if (!quoted && words[at] != ' ' &&
		    (words[at + 1] == ' ' || words[at + 1] == '\0') && --count == 0)
			return at + 1;
	}
	return 0;
}

static void
offer_prefixes(
    json_t *choices, json_t *offered, const struct judgement *judgement, const char *words)
{
	for (int count = MAX_PREFIX_WORDS; count > 0; count--) {
		size_t length = length_of_words(words, count);
		if (length == 0 || length > MAX_PREFIX_BYTES)
			continue;

		char *prefix = xstrndup(words, length);
		if (json_object_get(offered, prefix) == NULL)
			json_array_append_new(choices, choice_of(judgement, prefix));
		json_object_set_new(offered, prefix, json_true());
		free(prefix);
	}
}

json_t *
grants_offer(const struct judgement *judgement)
{
	json_t *choices = json_array(), *offered = json_object(),
	       *exact = choice_of(judgement, NULL);

	if (exact != NULL)
		json_array_append_new(choices, exact);
	for (size_t i = 0, left = MAX_PREFIXED_PARTS; i < judgement->part_count && left > 0; i++) {
		const struct judged_part *part = &judgement->parts[i];

		if (part->verdict == VERDICT_CONFIRM && part->words != NULL) {
			offer_prefixes(choices, offered, judgement, part->words);
			left--;
		}
	}
	json_decref(offered);
	return choices;
}

/* Masked before it is cut, which could part a secret from what marks it as one. */
static json_t *
stored_text(const char *text)
{
	json_t *masked = redact_secrets(text, strlen(text));
	json_t *stored = clipped(json_string_value(masked), STORED_TEXT_BYTES);

	json_decref(masked);
	return stored;
}

/* One for contained lines is widened in place. */
static int
insert(struct hub *hub, const struct grantee *to, const char *kind, const char *covers,
    const char *command, const char *description, struct error *err)
{
	json_t *shown[] = { stored_text(command), stored_text(description) };
	int status = db_run(hub->db, err,
	    "INSERT INTO grants (caller, root, kind, covers, command, description, created_at, contained) "
	    "VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (caller, root, kind, covers) "
	    "DO UPDATE SET contained = min(contained, excluded.contained)",
	    "ssssssii", to->caller, to->root, kind, covers, json_string_value(shown[0]),
	    json_string_value(shown[1]), clock_wall_ms(), (int64_t)to->contained);

	json_decref(shown[0]);
	json_decref(shown[1]);
	return status;
}

int
grants_add(struct hub *hub, const char *caller, const char *root, const struct judgement *judgement,
    const char *prefix, enum remembered *remembered, struct error *err)
{
	bool widened = false, any_stored = false, any_left = false;
	int status = revocations_store(hub, err) == -1 ? -1 : db_begin(hub->db, err);

	for (size_t i = 0; i < judgement->part_count && status != -1; i++) {
		const struct judged_part *part = &judgement->parts[i];
		const struct grantee to = { caller, root_for(part, root), judgement->contained };

		if (part->verdict != VERDICT_CONFIRM)
			continue;
		if (prefix_covers(prefix, part)) {
			char *description = describe_prefix(prefix);

			status = insert(hub, &to, "prefix", prefix, prefix, description, err);
			free(description);
			any_stored = widened = true;
		} else if (part->grant_key != NULL) {
			status = insert(hub, &to, "exact", secret_digest(part->grant_key).text,
			    part->command, part->covers, err);
			any_stored = true;
		} else {
			any_left = true;
		}
	}
	if (status != -1 && prefix != NULL && !widened)
		status = error_set(err, ERR_BAD_REQUEST,
		    "\"%.200s\" is not the first words of a part that a prefix can cover (one that asks because of a path, a redirection or a variable, in manual mode or with no sandbox cannot be widened); the approval is still pending",
		    prefix);
	if (db_end(hub->db, status, err) == -1)
		return -1;
	*remembered = !any_stored ? REMEMBERED_NOTHING
	    : any_left            ? REMEMBERED_PART
				  : REMEMBERED_ALL;
	if (any_stored)
		events_publish(hub, &(struct hub_event){ EVENT_GRANTS_CHANGED, "added" });
	return 0;
}

int
grants_add_secrets(struct hub *hub, const char *caller, const char *root, struct error *err)
{
	if (revocations_store(hub, err) == -1 ||
	    insert(hub, &(struct grantee){ holder_of_secrets(caller), root, true }, "secrets", "",
		"", "running commands  (although they can read the workspace's secret files)",
		err) == -1)
		return -1;
	events_publish(hub, &(struct hub_event){ EVENT_GRANTS_CHANGED, "added" });
	return 0;
}

/* Version 0.1 stored no description, and nothing of an exact grant's folder but a hash. */
static char *
describe_undescribed(const json_t *row)
{
	const char *command = json_get_or_empty(row, "command");

	if (text_equal(json_get_text(row, "kind"), "prefix"))
		return describe_prefix(command);
	return xasprintf("%s  (%s)", command,
	    text_equal(command, "terminal_input") ? "nothing: input asks every time"
						  : "as and where it was first asked");
}

static bool
is_revoked(const struct hub *hub, const json_t *row)
{
	char id[24];

	snprintf(id, sizeof(id), "%lld", json_get_integer(row, "id", 0));
	return revocation_is_waiting(hub, REVOCABLE_GRANT, id) ||
	    revocation_is_waiting(hub, REVOCABLE_TOKEN, json_get_or_empty(row, "caller"));
}

json_t *
grants_list(struct hub *hub, struct error *err)
{
	json_t *rows = db_query(hub->db, err,
	    "SELECT id, caller, root, kind, command, description AS covers, contained, created_at FROM grants ORDER BY id",
	    "");

	store_decode_time(rows, "created_at");
	store_decode_bool(rows, "contained");
	for (size_t i = json_array_size(rows); i-- > 0;) {
		json_t *row = json_array_get(rows, i);

		if (is_revoked(hub, row)) {
			json_array_remove(rows, i);
		} else if (json_get_text(row, "covers") == NULL) {
			char *description = describe_undescribed(row);

			json_object_set_new(row, "covers", json_text(description));
			free(description);
		}
	}
	return rows;
}

int
grants_revoke(struct hub *hub, const char *id, struct error *err)
{
	json_t *rows = db_query(
	    hub->db, err, "SELECT CAST(id AS TEXT) AS key FROM grants WHERE id = ?", "s", id);
	const char *key = json_get_text(json_array_get(rows, 0), "key");
	int status = -1;

	if (key != NULL) {
		status = revocation_make(hub, REVOCABLE_GRANT, key, err);
		events_publish(hub, &(struct hub_event){ EVENT_GRANTS_CHANGED, "revoked" });
	} else if (rows != NULL) {
		error_set(
		    err, ERR_NOT_FOUND, "there is no grant \"%.100s\"; see `signalbox grants`", id);
	}
	json_decref(rows);
	return status;
}
