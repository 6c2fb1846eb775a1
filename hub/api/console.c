#include "hub/api/console.h"

#include <string.h>

#include "lib/clock.h"
#include "lib/db/db.h"
#include "lib/secret.h"
#include "lib/text.h"

#define SECRET_LENGTH 48
#define MIN_HANDOVER_LENGTH 32
#define MAX_KEYS_OF_A_KIND 256

/* xterm.js writes its own style sheets; with no way out of the origin, styles can leak nothing. */
#define CONTENT_SECURITY_POLICY                                                           \
	"default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "       \
	"img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; " \
	"frame-ancestors 'none'"

struct key_kind {
	const char *prefix;
	int64_t lifetime_s;
};

static const struct key_kind link_code = { "sbl_", 120 };
static const struct key_kind handover_code = { "sbl_", 15 };
static const struct key_kind session_token = { "sbc_", INT64_C(7) * 86400 };

static void
serve_file(const struct exchange *exchange)
{
	struct http_request *http = exchange->http;
	const char *accepted = http_header(http, "Accept-Encoding");
	bool is_page = exchange->params[0] == NULL;
	const struct console_file *file = console_files;

	while (file->path != NULL &&
	    !text_equal(file->path, is_page ? "index.html" : exchange->params[0]))
		file++;
	if (file->path == NULL) {
		http_reply_errorf(
		    http, ERR_NOT_FOUND, "the console has no such file; reload the page");
		return;
	}
	/* Scripts and styles have a hash of their contents in their names. */
	http_add_header(http, "Cache-Control",
	    is_page || text_ends_with(file->path, ".txt") ? "no-cache"
							  : "max-age=31536000, immutable");
	http_add_header(http, "Content-Security-Policy", CONTENT_SECURITY_POLICY);
	http_add_header(http, "X-Frame-Options", "DENY");
	http_add_header(http, "Cross-Origin-Opener-Policy", "same-origin");
	http_add_header(http, "Cross-Origin-Resource-Policy", "same-origin");
	http_add_header(http, "Referrer-Policy", "same-origin");
	http_add_header(http, "Vary", "Accept-Encoding");
	if (accepted != NULL && strstr(accepted, "gzip") != NULL) {
		http_add_header(http, "Content-Encoding", "gzip");
		http_reply(http, 200, file->type, file->gzipped, file->gzipped_length);
	} else {
		http_reply(http, 200, file->type, file->plain, file->plain_length);
	}
}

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
		"isi", now_ms, kind->prefix, (int64_t)MAX_KEYS_OF_A_KIND - 1) == -1)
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

/* Returns 1 if the key was good until now, 0 if not, or -1. */
static int
key_remove(struct hub *hub, const struct key_kind *kind, const char *key, struct error *err)
{
	return db_run(hub->db, err,
	    "DELETE FROM console_keys WHERE digest = ? AND kind = ? AND expires_at > ?", "ssi",
	    key_digest(hub, key).text, kind->prefix, clock_wall_ms());
}

bool
console_knows_session(struct hub *hub, const char *token)
{
	struct error ignored;

	if (!text_starts_with(token, session_token.prefix))
		return false;
	json_t *rows = db_query(hub->db, &ignored,
	    "SELECT 1 FROM console_keys WHERE digest = ? AND kind = ? AND expires_at > ?", "ssi",
	    key_digest(hub, token).text, session_token.prefix, clock_wall_ms());
	bool known = json_array_size(rows) > 0;

	json_decref(rows);
	return known;
}

static void
make_link(const struct exchange *exchange)
{
	struct error err;
	char *code = key_issue(exchange->hub, &link_code, &err);

	exchange_reply(exchange,
	    code != NULL ? json_build("{s:o, s:I}", "path", json_sprintf("/#code=%s", code),
			       "expires_in", (json_int_t)link_code.lifetime_s)
			 : NULL,
	    &err);
	free(code);
}

/* Known to the hub and its signed-in pages. It opens nothing. */
static struct digest
proof_key(const struct hub *hub)
{
	char port[16];

	snprintf(port, sizeof(port), "%d", hub->port);
	return key_digest(hub, port);
}

static void
sign_in(const struct exchange *exchange)
{
	struct hub *hub = exchange->hub;
	const char *code = json_get_text(exchange->body, "code");
	struct error err;
	int redeemed = code != NULL ? key_remove(hub, &link_code, code, &err) : 0;
	char *token = redeemed == 1 ? key_issue(hub, &session_token, &err) : NULL;

	if (redeemed == 0)
		error_set(&err, ERR_UNAUTHORIZED,
		    "this link has been used or has expired; run `signalbox open` for a new one");
	exchange_reply(exchange,
	    token != NULL
		? json_build("{s:s, s:s}", "token", token, "proof_key", proof_key(hub).text)
		: NULL,
	    &err);
	free(token);
}

static void
sign_out(const struct exchange *exchange)
{
	struct error err;

	if (key_remove(exchange->hub, &session_token, http_bearer(exchange->http), &err) == -1)
		http_reply_error(exchange->http, &err);
	else
		exchange_reply_status(exchange, "signed out");
}

/* A page that is unloading cannot wait for an answer, so it chooses the code itself. */
static void
hand_over(const struct exchange *exchange)
{
	struct hub *hub = exchange->hub;
	const char *code = json_get_text(exchange->body, "code");
	struct error err;

	if (code == NULL || strlen(code) < MIN_HANDOVER_LENGTH) {
		http_reply_errorf(exchange->http, ERR_BAD_REQUEST,
		    "\"code\" must be a random string of at least %d characters",
		    MIN_HANDOVER_LENGTH);
		return;
	}
	int ended = key_remove(hub, &session_token, http_bearer(exchange->http), &err);

	if (ended == 0)
		error_set(&err, ERR_BAD_REQUEST,
		    "only a console's session can be handed over; `signalbox open` begins one");
	if (ended != 1 || key_store(hub, &handover_code, code, &err) == -1)
		http_reply_error(exchange->http, &err);
	else
		exchange_reply_status(exchange, "handed over");
}

/* While the hub is away any program can take its port, so a page asks this before it reconnects. */
static void
prove_identity(const struct exchange *exchange)
{
	const char *nonce = json_get_text(exchange->body, "nonce");

	if (nonce == NULL)
		http_reply_errorf(exchange->http, ERR_BAD_REQUEST, "\"nonce\" must be a string");
	else
		exchange_reply(exchange,
		    json_build(
			"{s:s}", "proof", digest_pair(nonce, proof_key(exchange->hub).text).text),
		    NULL);
}

const struct route console_routes[] = {
	{ "GET", "/", ROLE_PUBLIC, 0, serve_file, "The console." },
	{ "GET", "/assets/{file}", ROLE_PUBLIC, 0, serve_file },
	{ "POST", "/api/console/link", ROLE_OPERATOR, 0, make_link,
	    "Make a one-time link that signs in to the console." },
	{ "POST", "/api/console/session", ROLE_PUBLIC, KIB(1), sign_in,
	    "Exchange a link's code for a session's token." },
	{ "DELETE", "/api/console/session", ROLE_OPERATOR, 0, sign_out,
	    "End the session whose token is sent." },
	{ "POST", "/api/console/handover", ROLE_OPERATOR, KIB(1), hand_over,
	    "End the session whose token is sent, for a code that signs in once after a reload." },
	{ "POST", "/api/console/proof", ROLE_PUBLIC, KIB(1), prove_identity,
	    "Prove to a signed-in page that this is its hub." },
	{ 0 },
};
