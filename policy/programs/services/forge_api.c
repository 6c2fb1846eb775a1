#include "policy/programs/services/forge_api.h"

#include <strings.h>

#include "lib/text.h"
#include "policy/programs/languages/graphql.h"
#include "policy/shell/names.h"

#define ENDPOINT_CHARACTERS LOWER UPPER DIGITS "-_./{}:"
#define MAX_ENDPOINT_BYTES 200
#define MAX_MUTATION_BYTES 100

struct request {
	const char *endpoint, *method, *query;
	size_t endpoints, queries;
	bool has_fields, has_input, is_unclear;
};

/* Another header could change the method, or whose request it is. */
static bool
is_harmless_header(const char *header)
{
	return strpbrk(header, "\r\n") == NULL &&
	    (strncasecmp(header, "Accept:", strlen("Accept:")) == 0 ||
		strncasecmp(header, "X-GitHub-Api-Version:", strlen("X-GitHub-Api-Version:")) == 0);
}

static void
read_field(struct request *request, const struct option_use *use)
{
	request->has_fields = true;
	if (!text_starts_with(use->value, "query"))
		return;
	request->queries++;
	request->query =
	    text_starts_with(use->value, "query=") ? use->value + strlen("query=") : NULL;
	/* -F reads a file for @, and puts in the branch's name, which any command can choose. */
	if (request->query != NULL && name_in("-F --field", use->name) &&
	    (request->query[0] == '@' || strstr(request->query, "{branch}") != NULL ||
		strstr(request->query, ":branch") != NULL))
		request->query = NULL;
}

static struct request
read_request(const struct option_use *uses)
{
	struct request request = { 0 };

	for (const struct option_use *use = uses; use != NULL; use = use->next) {
		if (use->name == NULL) {
			request.endpoint = use->value;
			request.endpoints++;
		} else if (name_in("-X --method", use->name)) {
			request.method = use->value;
		} else if (name_in("-H --header", use->name)) {
			request.is_unclear |= !is_harmless_header(use->value);
		} else if (name_in("-f -F --field --raw-field", use->name)) {
			read_field(&request, use);
		} else {
			request.has_input |= strcmp(use->name, "--input") == 0;
		}
	}
	return request;
}

static const char *
graphql_action(struct eval *eval, const struct request *request)
{
	size_t length;

	if (request->queries != 1 || request->query == NULL || request->has_input)
		return NULL;
	if (graphql_only_queries(request->query))
		return "GraphQL queries";

	const char *name = graphql_mutation(request->query, &length);
	return name != NULL && length <= MAX_MUTATION_BYTES
	    ? arena_printf(&eval->arena, "GraphQL mutation %.*s", (int)length, name)
	    : NULL;
}

/* A number that stands for an owner, a repository or a project is kept. */
static const char *
rest_action(struct eval *eval, const char *method, const char *endpoint)
{
	size_t kept = text_starts_with(endpoint, "repos/") ? 3 : 2;
	struct buf action = { 0 };

	if (endpoint[strspn(endpoint, ENDPOINT_CHARACTERS)] != '\0' ||
	    strlen(endpoint) > MAX_ENDPOINT_BYTES || strstr(endpoint, "..") != NULL ||
	    strstr(endpoint, "//") != NULL || strcasestr(endpoint, "graphql") != NULL)
		return NULL;
	buf_printf(&action, "%s ", method);
	for (size_t i = 0, length; *endpoint != '\0';
	     i++, endpoint += length + (endpoint[length] == '/')) {
		length = strcspn(endpoint, "/");
		buf_puts(&action, i > 0 ? "/" : "");
		if (i >= kept && strspn(endpoint, DIGITS) == length)
			buf_puts(&action, "{number}");
		else
			buf_append(&action, endpoint, length);
	}
	return arena_take(&eval->arena, &action);
}

static const char *
repository_of(struct eval *eval, const char *endpoint)
{
	if (!text_starts_with(endpoint, "repos/"))
		return NULL;

	const char *owner = endpoint + strlen("repos/"), *slash = strchr(owner, '/');
	return slash != NULL && !is_one_of(owner[0], "{:")
	    ? arena_copy(
		  &eval->arena, owner, (size_t)(slash + 1 - owner) + strcspn(slash + 1, "/?"))
	    : NULL;
}

struct api_request
forge_api_read(struct eval *eval, const struct option_use *uses)
{
	struct request request = read_request(uses);

	if (request.endpoints != 1 || request.is_unclear)
		return (struct api_request){ 0 };

	bool sends = request.has_fields || request.has_input;
	const char *method = request.method != NULL ? request.method : sends ? "POST" : "GET";
	const char *endpoint = request.endpoint + (request.endpoint[0] == '/');
	struct api_request result = { .is_plain_get = request.method == NULL && !sends,
		.extent = "with any fields",
		.repository = repository_of(eval, endpoint) };

	if (strcmp(method, "GET") == 0 && !request.has_input &&
	    (!sends || strcasestr(endpoint, "graphql") == NULL)) {
		result.action = "GET requests";
		result.extent = "to any endpoint";
	} else if (strcmp(method, "POST") == 0 && strcmp(request.endpoint, "graphql") == 0) {
		result.action = graphql_action(eval, &request);
		result.extent = "about any repository";
	} else if (name_in("POST PATCH PUT", method)) {
		result.action = rest_action(eval, method, endpoint);
	}
	return result;
}
