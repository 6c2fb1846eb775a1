#include "hub/api/console.h"

#include <string.h>

#include "hub/api/routes.h"
#include "hub/auth/sessions.h"
#include "lib/text.h"

/* xterm.js writes its own style sheets; with no way out of the origin, styles can leak nothing. */
#define CONTENT_SECURITY_POLICY                                                           \
	"default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "       \
	"img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; " \
	"frame-ancestors 'none'"

static int
serve_file(const struct exchange *exchange, struct error *err)
{
	struct http_request *http = exchange->http;
	const char *accepted = http_header(http, "Accept-Encoding");
	bool is_page = exchange->params[0] == NULL;
	const struct console_file *file = console_files;

	while (file->path != NULL &&
	    !text_equal(file->path, is_page ? "index.html" : exchange->params[0]))
		file++;
	if (file->path == NULL)
		return error_set(
		    err, ERR_NOT_FOUND, "the console has no such file; reload the page");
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
	return 0;
}

static int
make_link(const struct exchange *exchange, struct error *err)
{
	char *code = sessions_new_code(exchange->hub, err);

	if (code == NULL)
		return -1;
	json_t *link = json_build(
	    "{s:s+, s:i}", "path", "/#code=", code, "expires_in", SESSION_LINK_LIFETIME_S);
	free(code);
	return exchange_reply(exchange, link);
}

static int
sign_in(const struct exchange *exchange, struct error *err)
{
	struct hub *hub = exchange->hub;
	char *token = sessions_sign_in(hub, json_get_text(exchange->body, "code"), err);

	if (token == NULL)
		return -1;
	json_t *session =
	    json_build("{s:s, s:s}", "token", token, "proof_key", sessions_proof_key(hub).text);
	free(token);
	return exchange_reply(exchange, session);
}

static int
sign_out(const struct exchange *exchange, struct error *err)
{
	if (sessions_sign_out(exchange->hub, http_bearer(exchange->http), err) == -1)
		return -1;
	return exchange_reply_status(exchange, "signed out");
}

static int
hand_over(const struct exchange *exchange, struct error *err)
{
	if (sessions_hand_over(exchange->hub, http_bearer(exchange->http),
		json_get_text(exchange->body, "code"), err) == -1)
		return -1;
	return exchange_reply_status(exchange, "handed over");
}

static int
prove_identity(const struct exchange *exchange, struct error *err)
{
	const char *nonce = json_get_text(exchange->body, "nonce");

	if (nonce == NULL)
		return error_set(err, ERR_BAD_REQUEST, "\"nonce\" must be a string");
	return exchange_reply(
	    exchange, json_build("{s:s}", "proof", sessions_prove(exchange->hub, nonce).text));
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
