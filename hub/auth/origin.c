#include "hub/auth/origin.h"

#include <string.h>

#include "hub/auth/tokens.h"
#include "lib/secret.h"

/* Hashed twice, so that a seal cannot be extended to a longer text. */
static struct digest
seal_of(const struct hub *hub, const char *text, const char *holder)
{
	char *inner = xasprintf("%s\n%s\n%s", hub->operator_token, holder, text);
	char *outer = xasprintf("%s\n%s", hub->operator_token, secret_digest(inner).text);
	struct digest seal = secret_digest(outer);

	free(outer);
	free(inner);
	return seal;
}

json_t *
origin_seal(const struct hub *hub, const struct origin *origin, const char *holder)
{
	const struct caller *who = &origin->who;
	json_t *fields = json_build("{s:s, s:s, s:s, s:s, s:b, s:I, s:o}", "name", who->name,
	    "serial", who->serial, "via", who->via, "mode", mode_name(who->mode), "read_only",
	    who->read_only, "call", (json_int_t)origin->call, "terminal",
	    json_text(origin->terminal));

	if (who->client[0] != '\0')
		json_object_update_new(fields,
		    json_build("{s:s, s:s}", "client", who->client, "session", who->session));
	char *text = json_format(fields);
	json_t *sealed = json_build("{s:s, s:s}", "text", text, "seal",
	    seal_of(hub, text, holder != NULL ? holder : "").text);

	free(text);
	json_decref(fields);
	return sealed;
}

int
origin_open(struct hub *hub, const json_t *sealed, const char *holder, struct origin *origin,
    struct error *err)
{
	const char *text = json_get_text(sealed, "text");
	struct caller *who = &origin->who;

	if (text == NULL || holder == NULL ||
	    !secret_equal(seal_of(hub, text, holder).text, json_get_text(sealed, "seal")))
		return error_set(err, ERR_FORBIDDEN,
		    "this hub did not start the command that connects; start it again");
	json_t *fields = json_parse(text, strlen(text), err);

	/* A command never acts as the operator, whoever started it. */
	*origin = (struct origin){
		.who = { .role = ROLE_CALLER,
		    .read_only = json_get_bool(fields, "read_only", true) },
		.call = json_get_integer(fields, "call", 0),
	};
	snprintf(who->name, sizeof(who->name), "%s", json_get_or_empty(fields, "name"));
	snprintf(who->serial, sizeof(who->serial), "%s", json_get_or_empty(fields, "serial"));
	snprintf(who->via, sizeof(who->via), "%s", json_get_or_empty(fields, "via"));
	snprintf(who->client, sizeof(who->client), "%s", json_get_or_empty(fields, "client"));
	snprintf(who->session, sizeof(who->session), "%s", json_get_or_empty(fields, "session"));
	snprintf(origin->terminal, sizeof(origin->terminal), "%s",
	    json_get_or_empty(fields, "terminal"));
	mode_from_name(json_get_text(fields, "mode"), &who->mode);
	json_decref(fields);
	return tokens_check_standing(hub, who, err);
}
