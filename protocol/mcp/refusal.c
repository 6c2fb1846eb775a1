#include "protocol/mcp/refusal.h"

#include <strings.h>

#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/mcp/message.h"

#define SHOWN_BYTES 200
#define PARSED_BYTES KIB(64)
#define PROBE_TIMEOUT_S 5

bool
mcp_status_means_not_run(int status)
{
	return status == 301 || status == 307 || status == 308 || status == 401 || status == 407;
}

char *
mcp_refusal_text(const struct http_response *response)
{
	const struct buf *body = &response->body;
	json_t *value = response->status >= 300 && body->length <= PARSED_BYTES
	    ? json_parse_lenient(body->data, body->length)
	    : NULL;
	const char *said = json_get_text(json_object_get(value, "error"), "message");
	char *text = text_escaped(said != NULL ? said : buf_text(body), SHOWN_BYTES);

	json_decref(value);
	return text;
}

static json_t *
probe_headers(const json_t *refused)
{
	json_t *headers = json_object(), *value;
	const char *name;

	json_object_foreach((json_t *)refused, name, value)
		if (strcasecmp(name, "Mcp-Method") == 0)
			json_object_set_new(headers, name, json_string("tools/list"));
		else if (strcasecmp(name, "Mcp-Name") != 0 &&
		    strncasecmp(name, "Mcp-Param-", 10) != 0)
			json_object_set(headers, name, value);
	return headers;
}

struct mcp_exchange *
mcp_refusal_probe(struct http_client *http, const struct mcp_exchange_options *refused)
{
	/* The session may be a client's, so the id must be one that it would not choose. */
	char *name = secret_new("signalbox-", 12);
	json_t *id = json_string(name), *headers = probe_headers(refused->headers);
	json_t *message = rpc_request(id, "tools/list",
	    json_build("{s:O*}", "_meta",
		json_object_get(json_object_get(refused->message, "params"), "_meta")));
	struct mcp_exchange *probe = mcp_exchange_start(http,
	    &(struct mcp_exchange_options){
		.url = refused->url,
		.bearer = refused->bearer,
		.use_proxy = refused->use_proxy,
		.headers = headers,
		.message = message,
		.timeout_s = PROBE_TIMEOUT_S,
		.done = refused->done,
		.arg = refused->arg,
	    });

	json_decref(message);
	json_decref(headers);
	json_decref(id);
	free(name);
	return probe;
}
