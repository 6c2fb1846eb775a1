#include "hub/auth/sessions.h"

#include <string.h>

#include "hub/core/revocations.h"
#include "lib/clock.h"
#include "lib/db/db.h"
#include "lib/text.h"
#include "protocol/retention.h"

#define SECRET_LENGTH 48
#define MIN_HANDOVER_LENGTH 32
#define MAX_KEYS_OF_A_KIND 256
#define CLOCK_SLACK_S 60

struct key_kind {
	const char *prefix;
	int64_t lifetime_s;
};

static const struct key_kind link_code = { "sbl_", SESSION_LINK_LIFETIME_S };
static const struct key_kind handover_code = { "sbl_", 15 };
static const struct key_kind session_token = { "sbc_", INT64_C(7) * 86400 };

static struct digest
digest_pair(const char *first, const char *second)
{
	char *both = xasprintf("%s %s", first, second);
	struct digest digest = secret_digest(both);

	free(both);
	return digest;
}

static struct digest
key_digest(const struct hub *hub, const char *key)
{
	return digest_pair(key, hub->operator_token);
}

/* Makes room by dropping the keys that have expired, and the oldest of this kind. */
static int
key_store(struct hub *hub, const struct key_kind *kind, const char *key, struct error *err)
{
	int64_t now_ms = clock_wall_ms();

	if (db_run(hub->db, err,
		"DELETE FROM console_keys WHERE expires_at <= ? OR digest IN (SELECT digest FROM "
		"console_keys WHERE kind = ? ORDER BY expires_at DESC LIMIT -1 OFFSET ?)",
		"isi", retention_cutoff_ms(hub->options->state_dir, 0), kind->prefix,
		(int64_t)MAX_KEYS_OF_A_KIND - 1) == -1)
		return -1;
	return db_run(hub->db, err, "INSERT OR REPLACE INTO console_keys VALUES (?, ?, ?)", "ssi",
	    key_digest(hub, key).text, kind->prefix, now_ms + kind->lifetime_s * 1000);
}

static char *
key_issue(struct hub *hub, const struct key_kind *kind, struct error *err)
{
	char *key = secret_new(kind->prefix, SECRET_LENGTH);

	if (key_store(hub, kind, key, err) != -1)
		return key;
	free(key);
	return NULL;
}

/* A key that expires later still was made while the clock was ahead, and would last too long. */
static int64_t
latest_expiry_ms(const struct key_kind *kind)
{
	return clock_wall_ms() + (kind->lifetime_s + CLOCK_SLACK_S) * 1000;
}

/* Returns 1 if the key was good until now, 0 if not, or -1. */
static int
key_remove(struct hub *hub, const struct key_kind *kind, const char *key, struct error *err)
{
	return db_run(hub->db, err,
	    "DELETE FROM console_keys WHERE digest = ? AND kind = ? AND expires_at BETWEEN ? AND ?",
	    "ssii", key_digest(hub, key).text, kind->prefix, clock_wall_ms(),
	    latest_expiry_ms(kind));
}

bool
sessions_know(struct hub *hub, const char *token)
{
	struct error ignored;

	if (!text_starts_with(token, session_token.prefix) ||
	    revocation_is_waiting(hub, REVOCABLE_SESSION, key_digest(hub, token).text))
		return false;
	json_t *rows = db_query(hub->db, &ignored,
	    "SELECT 1 FROM console_keys WHERE digest = ? AND kind = ? AND expires_at BETWEEN ? AND ?",
	    "ssii", key_digest(hub, token).text, session_token.prefix, clock_wall_ms(),
	    latest_expiry_ms(&session_token));
	bool known = json_array_size(rows) > 0;

	json_decref(rows);
	return known;
}

struct digest
sessions_proof_key(const struct hub *hub)
{
	char port[16];

	snprintf(port, sizeof(port), "%d", hub->port);
	return key_digest(hub, port);
}

struct digest
sessions_prove(const struct hub *hub, const char *nonce)
{
	return digest_pair(nonce, sessions_proof_key(hub).text);
}

char *
sessions_new_code(struct hub *hub, struct error *err)
{
	return key_issue(hub, &link_code, err);
}

char *
sessions_sign_in(struct hub *hub, const char *code, struct error *err)
{
	int redeemed = code != NULL ? key_remove(hub, &link_code, code, err) : 0;

	if (redeemed == 0)
		error_set(err, ERR_UNAUTHORIZED,
		    "this link has been used or has expired; run `signalbox open` for a new one");
	return redeemed == 1 ? key_issue(hub, &session_token, err) : NULL;
}

int
sessions_sign_out(struct hub *hub, const char *token, struct error *err)
{
	if (!sessions_know(hub, token))
		return 0;
	return revocation_make(hub, REVOCABLE_SESSION, key_digest(hub, token).text, err);
}

int
sessions_hand_over(struct hub *hub, const char *token, const char *code, struct error *err)
{
	if (code == NULL || strlen(code) < MIN_HANDOVER_LENGTH)
		return error_set(err, ERR_BAD_REQUEST,
		    "\"code\" must be a random string of at least %d characters",
		    MIN_HANDOVER_LENGTH);
	int ended = key_remove(hub, &session_token, token, err);

	if (ended == 0)
		error_set(err, ERR_BAD_REQUEST,
		    "only a console's session can be handed over; `signalbox open` begins one");
	return ended != 1 || key_store(hub, &handover_code, code, err) == -1 ? -1 : 0;
}
