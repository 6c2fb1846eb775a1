#include "hub/grants/grants.h"

#include <math.h>
#include <string.h>

#include "hub/audit/redact.h"
#include "hub/core/events.h"
#include "hub/core/revocations.h"
#include "hub/grants/expiry.h"
#include "hub/grants/offer.h"
#include "lib/db/db.h"
#include "lib/secret.h"
#include "lib/text.h"

#define STORED_TEXT_BYTES KIB(4)

#define FIND_WHERE                                          \
	"SELECT id FROM grants WHERE " GRANT_HOLDS          \
	" AND (root = ?3 OR root = ?4 OR repository = ?5) " \
	"AND (caller = ?6 OR (shared AND ?7)) AND contained <= ?8 AND kind = ?9 AND "

/* Those that differ from a new one at most in their level and in how long they hold. */
#define ALIKE                                                                     \
	GRANT_HOLDS " AND (repository = ?4 OR (root = ?3 AND repository IS ?4)) " \
		    "AND shared = ?6 AND (shared OR caller = ?5) AND kind = ?7 AND covers = ?8 "

/* An exact part and an action are stored as hashes, since they may hold a secret. */
static const char find_equal[] = FIND_WHERE "covers = ?10 LIMIT 1";
static const char find_prefix[] = FIND_WHERE "instr(?10 || ' ', covers || ' ') = 1 LIMIT 1";
static const char find_folder[] =
    FIND_WHERE "instr(?10 || '/', rtrim(covers, '/') || '/') = 1 LIMIT 1";

/* Whose call it is, and where, at one moment. */
struct grantee {
	struct hub *hub;
	const char *caller;
	char *root, *everywhere; /* the two values of `root` that hold here */
	const char *repository;  /* or NULL */
	bool contained;
	struct grant_time now;
};

struct new_grant {
	const char *kind, *covers, *command, *description;
	bool everywhere;
};

/* A backend's tool is not the hub's of the same name, nor another backend's. */
static struct grantee
grantee_of(struct hub *hub, const struct call_input *input, bool is_contained)
{
	return (struct grantee){
		.hub = hub,
		.caller = input->who.name,
		.root = call_input_grant_root(input),
		.everywhere = input->proxied
		    ? xasprintf(GRANT_EVERY_WORKSPACE " of backend %s", input->who.via)
		    : xstrdup(GRANT_EVERY_WORKSPACE),
		.repository = input->proxied ? NULL : input->repository,
		.contained = is_contained,
		.now = grant_time_now(),
	};
}

static void
grantee_clear(struct grantee *grantee)
{
	free(grantee->root);
	free(grantee->everywhere);
}

static long long
find(const struct grantee *to, const char *sql, const char *kind, const char *subject)
{
	struct error ignored;

	if (subject == NULL || revocations_store(to->hub, &ignored) == -1)
		return 0;
	json_t *rows = db_query(to->hub->db, &ignored, sql, "iissssiiss", to->now.wall_ms,
	    to->now.steady_ms, to->root, to->everywhere, to->repository, to->caller,
	    (int64_t)caller_is_the_user(to->caller), (int64_t)to->contained, kind, subject);
	long long id = json_get_integer(json_array_get(rows, 0), "id", 0);

	json_decref(rows);
	return id;
}

static long long
find_for_scopes(const struct grantee *to, const struct grant_scope *scopes)
{
	long long first = 0;

	for (const struct grant_scope *scope = scopes; scope != NULL; scope = scope->next) {
		long long id = scope->kind == SCOPE_FOLDER
		    ? find(to, find_folder, "folder", scope->key)
		    : find(to, find_equal, "action", secret_digest(scope->key).text);

		if (id == 0)
			return 0;
		if (first == 0)
			first = id;
	}
	return first;
}

struct grant
grants_find(struct hub *hub, const struct call_input *input, const struct judged_part *part,
    bool is_contained)
{
	struct grantee to = grantee_of(hub, input, is_contained);
	struct grant grant = { 0 };

	if (part->grant_key != NULL)
		grant.id = find(&to, find_equal, "exact", secret_digest(part->grant_key).text);
	grant.is_exact = grant.id != 0;
	if (grant.id == 0)
		grant.id = find(&to, find_prefix, "prefix", part->words);
	if (grant.id == 0)
		grant.id = find_for_scopes(&to, part->scopes);
	grantee_clear(&to);
	return grant;
}

bool
grants_cover_reading(
    struct hub *hub, const struct call_input *input, const struct judgement *judgement)
{
	struct grantee to = grantee_of(hub, input, judgement->contained);
	bool is_covered = judgement->verdict == VERDICT_CONFIRM;

	for (size_t i = 0; i < judgement->part_count && is_covered; i++)
		is_covered = judgement->parts[i].verdict == VERDICT_ALLOW ||
		    find_for_scopes(&to, judgement->parts[i].scopes) != 0;
	grantee_clear(&to);
	return is_covered;
}

bool
grants_cover_secrets(struct hub *hub, const struct call_input *input)
{
	struct grantee to = grantee_of(hub, input, true);
	bool is_covered = find(&to, find_equal, "secrets", "") != 0;

	grantee_clear(&to);
	return is_covered;
}

/* Masked before it is cut, which could part a secret from what marks it as one. */
static json_t *
stored_text(const char *text)
{
	json_t *masked = redact_secrets(text, strlen(text));
	json_t *stored = offer_clipped(json_string_value(masked), STORED_TEXT_BYTES);

	json_decref(masked);
	return stored;
}

/* The state of storing one answer. */
struct addition {
	struct grantee to;
	const struct grant_terms *terms;
	bool outlasted;
	struct error *err;
};

/*
 * A grant that gives as much is left as it is, and one that gives less in every way is widened in
 * place. Otherwise both stay, so that a timed answer never changes a grant that has no end.
 */
static int
store(struct addition *addition, const struct new_grant *grant)
{
	const struct grantee *to = &addition->to;
	struct db *db = to->hub->db;
	struct error *err = addition->err;
	bool everywhere = grant->everywhere || addition->terms->everywhere;
	const char *root = everywhere ? to->everywhere : to->root,
		   *repository = everywhere ? NULL : to->repository;
	int64_t for_ms = (int64_t)ceil(addition->terms->for_s * 1000),
		shared = caller_is_the_user(to->caller), contained = to->contained;

#define VALUES                                                                                 \
	to->now.wall_ms, to->now.steady_ms, root, repository, to->caller, shared, grant->kind, \
	    grant->covers, contained, for_ms
	json_t *wider = db_query(db, err,
	    "SELECT expires_at IS NULL OR expires_at > ?1 + ?10 AS outlasts FROM grants WHERE " ALIKE
	    "AND contained <= ?9 AND (expires_at IS NULL OR (?10 > 0 AND expires_at >= ?1 + ?10))",
	    "iisssissii", VALUES);
	int status = wider != NULL ? (int)json_array_size(wider) : -1;

	addition->outlasted |=
	    for_ms > 0 && json_get_integer(json_array_get(wider, 0), "outlasts", 0) != 0;
	json_decref(wider);
	if (status == 0)
		status = db_run(db, err,
		    "UPDATE grants SET contained = ?9, expires_at = ?1 + nullif(?10, 0), "
		    "steady_expires_at = ?2 + nullif(?10, 0) WHERE id = (SELECT id FROM grants WHERE " ALIKE
		    "AND contained >= ?9 AND (?10 = 0 OR expires_at <= ?1 + ?10) ORDER BY expires_at)",
		    "iisssissii", VALUES);
	if (status != 0)
		return status == -1 ? -1 : 0;

	json_t *command = stored_text(grant->command),
	       *description = stored_text(grant->description);
	status = db_run(db, err,
	    "INSERT INTO grants (created_at, root, repository, caller, shared, kind, covers, contained, "
	    "expires_at, steady_expires_at, command, description) "
	    "VALUES (?1, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?1 + nullif(?10, 0), ?2 + nullif(?10, 0), ?11, ?12)",
	    "iisssissiiss", VALUES, json_string_value(command), json_string_value(description));
#undef VALUES
	json_decref(command);
	json_decref(description);
	return status == -1 ? -1 : 0;
}

static int
store_scopes(struct addition *addition, const struct judged_part *part)
{
	for (const struct grant_scope *scope = part->scopes; scope != NULL; scope = scope->next) {
		struct digest action = secret_digest(scope->key);
		bool is_folder = scope->kind == SCOPE_FOLDER;

		if (store(addition,
			&(struct new_grant){ is_folder ? "folder" : "action",
			    is_folder ? scope->folder : action.text, part->command, scope->covers,
			    part->everywhere }) == -1)
			return -1;
	}
	return 0;
}

static int
store_part(struct addition *addition, const struct judged_part *part, enum grant_form form)
{
	if (form == FORM_SCOPES)
		return store_scopes(addition, part);
	if (form == FORM_EXACT)
		return store(addition,
		    &(struct new_grant){ "exact", secret_digest(part->grant_key).text,
			part->command, part->covers, part->everywhere });

	const char *prefix = addition->terms->prefix;
	char *description = offer_describe_prefix(prefix);
	int status = store(addition,
	    &(struct new_grant){ "prefix", prefix, prefix, description, part->everywhere });

	free(description);
	return status;
}

static void
announce(struct hub *hub)
{
	grants_expire(hub);
	events_publish(hub, &(struct hub_event){ EVENT_GRANTS_CHANGED, "added" });
}

int
grants_add(struct hub *hub, const struct call_input *input, const struct judgement *judgement,
    const struct grant_terms *terms, struct remembered *remembered, struct error *err)
{
	struct addition addition = { grantee_of(hub, input, judgement->contained), terms,
		.err = err };
	bool has_form[FORM_COUNT] = { 0 };
	int status = revocations_store(hub, err) == -1 ? -1 : db_begin(hub->db, err);

	for (size_t i = 0; i < judgement->part_count && status != -1; i++) {
		const struct judged_part *part = &judgement->parts[i];
		enum grant_form form = offer_form(part, terms->prefix, terms->proposed);

		if (part->verdict != VERDICT_CONFIRM)
			continue;
		has_form[form] = true;
		if (form != FORM_NONE)
			status = store_part(&addition, part, form);
	}
	grantee_clear(&addition.to);
	if (status != -1 && terms->prefix != NULL && !has_form[FORM_PREFIX])
		status = error_set(err, ERR_BAD_REQUEST,
		    "\"%.200s\" is not the first words of a part that a prefix can cover (one that asks because of a path, a redirection or a variable, by a rule with `remember: false`, in manual mode or with no sandbox cannot be widened); the approval is still pending",
		    terms->prefix);
	if (db_end(hub->db, status, err) == -1)
		return -1;
	remembered->some = has_form[FORM_EXACT] || has_form[FORM_PREFIX] || has_form[FORM_SCOPES];
	remembered->all = remembered->some && !has_form[FORM_NONE];
	remembered->outlasted = addition.outlasted;
	if (remembered->some)
		announce(hub);
	return 0;
}

int
grants_add_secrets(struct hub *hub, const struct call_input *input, const struct grant_terms *terms,
    struct error *err)
{
	static const struct new_grant grant = { "secrets", "", "",
		"running commands  (although they can read the workspace's secret files)" };
	struct addition addition = { grantee_of(hub, input, true), terms, .err = err };
	int status = revocations_store(hub, err) == -1 ? -1 : store(&addition, &grant);

	grantee_clear(&addition.to);
	if (status == 0)
		announce(hub);
	return status;
}
