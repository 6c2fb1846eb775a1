#include "hub/hooks/request.h"

#include <limits.h>
#include <string.h>

#include "lib/text.h"
#include "protocol/tools/network.h"

#define SHOWN_MAX_BYTES KIB(64)

int
request_read_caller(const struct exchange *exchange, struct caller *who, struct error *err)
{
	json_int_t version = json_get_integer(exchange->body, "link_version", 1);

	*who = exchange->who;
	who->role = ROLE_CALLER;
	if (text_equal(who->name, CALLER_OPERATOR))
		snprintf(who->name, sizeof(who->name), "%s", CALLER_LOCAL);
	if (!who->on_main_listener)
		return error_set(err, ERR_FORBIDDEN,
		    "a hook works only with the hub on its own machine, not through --remote");
	if (version < LINK_VERSION)
		return error_set(err, ERR_CONFLICT,
		    "the hook is an older version of signalbox than the hub; run `signalbox setup CLIENT --hooks` with the hub's version, and restart the client");
	if (version > LINK_VERSION)
		return error_set(err, ERR_CONFLICT,
		    "the hub is an older version of signalbox than the hook; end the hub with `signalbox stop`, and start it again with the hook's version");
	return 0;
}

static const char *
read_name(const json_t *body, const char *member, struct error *err)
{
	const char *name = json_get_text(body, member);

	if (caller_is_plain_name(name))
		return name;
	error_set(err, ERR_BAD_REQUEST, "\"%s\" must be 1 to %d of A-Z a-z 0-9 . _ @ -", member,
	    HOOKS_NAME_MAX_BYTES);
	return NULL;
}

static bool
is_given(const json_t *object, const char *member)
{
	const json_t *value = json_object_get(object, member);

	return value != NULL && !json_is_null(value);
}

static struct digest
digest_of(json_t *value_take)
{
	char *text = json_format_sorted(value_take);
	struct digest digest = secret_digest(text);

	free(text);
	json_decref(value_take);
	return digest;
}

int
request_read_names(const struct exchange *exchange, struct use_request *request, struct error *err)
{
	const json_t *body = exchange->body;
	struct caller *who = &request->who;
	const char *client, *session, *key;

	*request = (struct use_request){ 0 };
	if (request_read_caller(exchange, who, err) == -1 ||
	    (client = read_name(body, "client", err)) == NULL ||
	    (session = read_name(body, "session", err)) == NULL)
		return -1;
	snprintf(who->client, sizeof(who->client), "%s", client);
	snprintf(who->session, sizeof(who->session), "%s", session);
	if (!is_given(body, "key"))
		return 0;
	if ((key = read_name(body, "key", err)) == NULL)
		return -1;
	request->key =
	    digest_of(json_build("[s, s, s, s]", caller_id(who).text, client, session, key));
	return 0;
}

static int
check_flag(const json_t *object, const char *member, struct error *err)
{
	if (is_given(object, member) && !json_is_boolean(json_object_get(object, member)))
		return error_set(err, ERR_BAD_REQUEST, "\"%s\" must be true or false", member);
	return 0;
}

static int
check_call(const json_t *call, struct error *err)
{
	const json_t *shown = json_object_get(call, "shown");

	if (json_get_text(call, "tool") == NULL)
		return error_set(
		    err, ERR_BAD_REQUEST, "each call must be an object with a \"tool\"");
	if (is_given(call, "preview") && !json_is_string(json_object_get(call, "preview")))
		return error_set(err, ERR_BAD_REQUEST, "\"preview\" must be a string");
	if (is_given(call, "shown") &&
	    (!json_is_string(shown) || json_string_length(shown) > SHOWN_MAX_BYTES))
		return error_set(err, ERR_BAD_REQUEST,
		    "\"shown\" must be a string of at most %zu KiB", SHOWN_MAX_BYTES >> 10);
	if (check_flag(call, "reads_ignored", err) == -1)
		return -1;
	return check_flag(call, "names_only", err);
}

static int
check_calls(const json_t *calls, bool wraps, struct error *err)
{
	size_t count = json_array_size(calls);

	if (!json_is_array(calls))
		return error_set(err, ERR_BAD_REQUEST, "\"calls\" must be an array of calls");
	if (count > HOOKS_MAX_CALLS)
		return error_set(err, ERR_TOO_LARGE,
		    "this amounts to %zu calls, and the limit is %d; split it into smaller ones",
		    count, HOOKS_MAX_CALLS);
	for (size_t i = 0; i < count; i++)
		if (check_call(json_array_get(calls, i), err) == -1)
			return -1;
	/* The card of what the agent will run shows nothing but that. */
	if (wraps &&
	    (count != 1 || is_given(json_array_get(calls, 0), "preview") ||
		!text_equal(
		    json_get_text(json_array_get(calls, 0), "tool"), "agent_execute_command")))
		return error_set(err, ERR_BAD_REQUEST,
		    "\"wraps\" is for one call of agent_execute_command, without a preview");
	return 0;
}

static const char *
find_workspace(
    const struct exchange *exchange, const struct caller *who, const char *home, struct error *err)
{
	const char *folder = json_get_text(exchange->body, "folder");

	if (!text_starts_with(folder, "/") || strlen(folder) >= PATH_MAX ||
	    strstr(folder, "/../") != NULL || text_ends_with(folder, "/..")) {
		error_set(err, ERR_BAD_REQUEST, "\"folder\" must be a real, absolute path");
		return NULL;
	}
	const struct workspace *workspace =
	    registry_find_holder(exchange->hub->registry, who, folder, home);

	if (workspace != NULL)
		return workspace->name;
	error_set(err, ERR_UNKNOWN_WORKSPACE,
	    "no open workspace below the home folder or beside it holds %.1000s; the user opens one with `signalbox up DIR`",
	    folder);
	return NULL;
}

int
request_read_use(const struct exchange *exchange, const char *home, struct use_request *request,
    struct error *err)
{
	const json_t *body = exchange->body;

	if (request_read_names(exchange, request, err) == -1 ||
	    check_flag(body, "wraps", err) == -1)
		return -1;
	request->calls = json_object_get(body, "calls");
	request->wraps = json_get_bool(body, "wraps", false);
	if (check_calls(request->calls, request->wraps, err) == -1 ||
	    (request->workspace = find_workspace(exchange, &request->who, home, err)) == NULL)
		return -1;
	request->content = digest_of(json_build("[s, s, o, b, O]", caller_id(&request->who).text,
	    request->who.client, json_text(request->workspace), request->wraps, request->calls));
	return 0;
}

static json_t *
string_member(const json_t *object, const char *member)
{
	json_t *value = json_object_get(object, member);

	return json_is_string(value) ? value : NULL;
}

struct call_request
request_call(const struct use_request *request, size_t index)
{
	const json_t *call = json_array_get(request->calls, index);
	struct call_request out = {
		.who = &request->who,
		.tool = json_get_text(call, "tool"),
		.workspace = request->workspace,
		.arguments = json_object_get(call, "arguments"),
		.client = { request->wraps ? RUNNER_EXEC : RUNNER_CLIENT,
		    json_get_bool(call, "reads_ignored", false),
		    json_get_bool(call, "names_only", false), string_member(call, "preview") },
	};

	if (text_equal(out.tool, NETWORK_CONNECT_TOOL))
		out.connecting = is_given(call, "shown") ? string_member(call, "shown")
							 : string_member(out.arguments, "host");
	return out;
}

const char *
request_read_hex(const json_t *body, const char *name, struct error *err)
{
	const char *text = json_get_text(body, name);

	if (text != NULL && strlen(text) == HOOKS_TICKET_LENGTH &&
	    strspn(text, "0123456789abcdef") == HOOKS_TICKET_LENGTH)
		return text;
	error_set(err, ERR_BAD_REQUEST, "\"%s\" must be %d hexadecimal digits", name,
	    HOOKS_TICKET_LENGTH);
	return NULL;
}
