/* The handlers of the agent_memory_* tools. */
#include <string.h>

#include "agent/tools/common.h"
#include "agent/tools/memory/store.h"
#include "lib/db/db.h"
#include "lib/regex.h"
#include "lib/text.h"

#define SNIPPET_CHARACTERS 200
#define WHOLE_VALUE MIB(64)
#define TOO_SLOW "the regex takes too long on these memories; simplify it"

/*
 * While a memory.json waits to be imported, the global scope is incomplete. What is stored can
 * still be loaded and added to, with a warning; an answer that could be wrong is an error.
 */
struct memory_call {
	struct memory_view view;
	bool is_scoped; /* the caller is limited to some workspaces, so nothing global is its own */
	bool is_incomplete;
	struct error import_failure;
};

struct query {
	const json_t *arguments;
	json_t *memories;
};

static int
call_open(struct agent *agent, const struct job *job, const char *scope, struct memory_call *call,
    struct error *err)
{
	*call =
	    (struct memory_call){ .is_scoped = json_get_bool(job_message(job), "scoped", false) };
	if (call->is_scoped && text_equal(scope, "global"))
		return error_set(err, ERR_FORBIDDEN,
		    "global memories are closed to a token that is limited to some workspaces; set scope to \"workspace\"");
	if (agent->memory == NULL)
		agent->memory = memory_store_open(agent->options->state_dir, err);
	if (agent->memory == NULL)
		return -1;
	call->view = (struct memory_view){
		.front = text_equal(scope, "global") ? MEMORY_GLOBAL : agent->root,
		.back =
		    call->is_scoped || text_equal(scope, "workspace") ? agent->root : MEMORY_GLOBAL,
	};
	if (call->is_scoped)
		return 0;
	char *path = tools_path_setting(agent, "memory_file", "LMSTUDIO_AGENT_MEMORY_FILE",
	    "~/.lmstudio_agent_mcp/memory.json");
	call->is_incomplete = memory_store_import(agent->memory, path, &call->import_failure) == -1;
	free(path);
	if (!call->is_incomplete || call->import_failure.code != MEMORY_LOCKED)
		return 0;
	*err = call->import_failure;
	return -1;
}

static void
finish(struct job *job, json_t *result_take, const struct error *err)
{
	struct error busy;

	if (result_take != NULL || err->code != MEMORY_LOCKED) {
		tools_finish(job, result_take, err);
		return;
	}
	error_set(&busy, ERR_BUSY, "%s", err->message);
	job_retry(job, &busy);
}

static int
require_complete(const struct memory_call *call, struct error *err)
{
	if (!call->is_incomplete || !text_equal(call->view.back, MEMORY_GLOBAL))
		return 0;
	return error_set(
	    err, ERR_FAILED, "%s, or set scope to \"workspace\"", call->import_failure.message);
}

static void
call_finish(
    const struct memory_call *call, struct job *job, json_t *result_take, const struct error *err)
{
	if (result_take != NULL && call->is_incomplete)
		json_object_set_new(
		    result_take, "warning", json_text(call->import_failure.message));
	finish(job, result_take, err);
}

static json_t *
database_path(const struct agent *agent)
{
	char *path = xasprintf("%s/memory.db", agent->options->state_dir);
	json_t *value = json_text(path);

	free(path);
	return value;
}

static void
memory_save(struct agent *agent, struct job *job, const json_t *arguments)
{
	json_t *memory = json_copy((json_t *)arguments), *result = NULL;
	struct memory_call call;
	struct error err;
	bool is_global = text_equal(json_get_text(arguments, "scope"), "global");
	int replaced = -1;

	json_object_set_new(memory, "tags", memory_tidy_tags(json_object_get(arguments, "tags")));
	if (call_open(agent, job, is_global ? "global" : NULL, &call, &err) == 0)
		replaced = memory_store_put(agent->memory, call.view, memory,
		    json_get_bool(arguments, "overwrite", true), &err);
	if (replaced != -1)
		result = json_build("{s:O, s:O, s:O, s:s, s:O, s:o}", "key",
		    json_object_get(memory, "key"), "category", json_object_get(memory, "category"),
		    "tags", json_object_get(memory, "tags"), "operation",
		    replaced ? "updated" : "created", "scope", json_object_get(memory, "scope"),
		    "memory_file", database_path(agent));
	json_decref(memory);
	call_finish(&call, job, result, &err);
}

static json_t *
find(struct agent *agent, const struct job *job, const json_t *arguments, struct memory_call *call,
    struct error *err)
{
	const char *key = json_get_text(arguments, "key");

	if (call_open(agent, job, json_get_text(arguments, "scope"), call, err) == -1)
		return NULL;
	json_t *rows = memory_store_get(agent->memory, call->view, key, err);
	json_t *memory = json_incref(json_array_get(rows, 0));
	if (rows != NULL && memory == NULL && require_complete(call, err) == 0)
		error_set(err, ERR_FAILED,
		    "the key \"%s\" was not found%s; agent_memory_search and agent_memory_list show what there is",
		    key,
		    call->is_scoped
			? " in this workspace, and global memories are closed to this token"
			: "");
	json_decref(rows);
	return memory;
}

static void
memory_load(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct memory_call call;
	struct error err;

	call_finish(&call, job, find(agent, job, arguments, &call, &err), &err);
}

static void
memory_delete(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct memory_call call;
	struct error err;
	json_t *memory = find(agent, job, arguments, &call, &err), *result = NULL;
	const char *scope = json_get_text(memory, "scope"), *key = json_get_text(memory, "key");

	if (memory != NULL &&
	    memory_store_remove(agent->memory,
		text_equal(scope, "global") ? MEMORY_GLOBAL : agent->root, key, &err) != -1)
		result = json_build(
		    "{s:o, s:b, s:s}", "key", json_text(key), "deleted", true, "scope", scope);
	json_decref(memory);
	call_finish(&call, job, result, &err);
}

/* Puts a snippet in place of the value. */
static void
summarise(json_t *memory)
{
	const char *value = json_get_text(memory, "value"), *end = value;

	for (int count = 0; *end != '\0'; end++)
		if (!utf8_is_continuation(*end) && count++ == SNIPPET_CHARACTERS)
			break;
	char *snippet = xasprintf("%.*s%s", (int)(end - value), value, *end != '\0' ? "..." : "");
	json_object_set_new(memory, "snippet", json_text(snippet));
	json_object_del(memory, "value");
	free(snippet);
}

static json_t *
select_memories(struct agent *agent, const struct job *job, const json_t *arguments,
    json_int_t limit, json_int_t max_value, struct error *err)
{
	const struct memory_filter filter = { tools_text(arguments, "category"),
		tools_text(arguments, "tag"), limit, max_value };
	struct memory_call call;

	if (call_open(agent, job, json_get_text(arguments, "scope"), &call, err) == -1 ||
	    require_complete(&call, err) == -1)
		return NULL;
	return memory_store_list(agent->memory, call.view, &filter, err);
}

static void
memory_list(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct error err;
	json_t *memories = select_memories(agent, job, arguments,
	    json_get_integer(arguments, "limit", -1), SNIPPET_CHARACTERS + 1, &err);
	json_t *result = NULL, *memory;
	size_t index;

	json_array_foreach(memories, index, memory)
		summarise(memory);
	if (memories != NULL)
		result =
		    json_build("{s:I, s:o, s:o}", "count", (json_int_t)json_array_size(memories),
			"entries", memories, "memory_file", database_path(agent));
	finish(job, result, &err);
}

static enum regex_result
search_text(const struct regex *regex, const json_t *text)
{
	return regex_search(regex, json_string_value(text), json_string_length(text));
}

static enum regex_result
search_memory(const struct regex *regex, const json_t *memory)
{
	const json_t *tags = json_object_get(memory, "tags");
	enum regex_result found = search_text(regex, json_object_get(memory, "key"));

	for (size_t i = 0; i < json_array_size(tags) && found == REGEX_NO_MATCH; i++)
		found = search_text(regex, json_array_get(tags, i));
	return found != REGEX_NO_MATCH ? found
				       : search_text(regex, json_object_get(memory, "value"));
}

static json_t *
run_query(const void *input, struct error *err)
{
	const struct query *query = input;
	const char *text = json_get_text(query->arguments, "query");
	bool use_regex = json_get_bool(query->arguments, "use_regex", false);
	size_t limit = (size_t)json_get_integer(query->arguments, "limit", 0);
	struct regex *regex =
	    regex_compile(text, REGEX_IGNORE_CASE | (use_regex ? 0 : REGEX_LITERAL), err);

	if (regex == NULL)
		return NULL;
	json_t *matches = json_array();
	for (size_t i = 0; i < json_array_size(query->memories) && json_array_size(matches) < limit;
	     i++) {
		json_t *memory = json_array_get(query->memories, i);
		enum regex_result found = search_memory(regex, memory);

		if (found == REGEX_GAVE_UP) {
			error_set(err, ERR_FAILED, TOO_SLOW);
			return NULL;
		}
		if (found == REGEX_MATCH) {
			summarise(memory);
			json_array_append(matches, memory);
		}
	}
	return json_build("{s:o, s:b, s:I, s:o}", "query", json_text(text), "regex", use_regex,
	    "count", (json_int_t)json_array_size(matches), "matches", matches);
}

static void
memory_search(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct error err;
	struct query query = { arguments,
		select_memories(agent, job, arguments, -1, WHOLE_VALUE, &err) };

	if (query.memories != NULL)
		tools_offload(agent, job, run_query, &query, TOO_SLOW);
	else
		finish(job, NULL, &err);
	json_decref(query.memories);
}

static void
stop(struct agent *agent)
{
	db_close(agent->memory);
	agent->memory = NULL;
}

static const struct handler handlers[] = {
	{ .name = "agent_memory_save", .run = memory_save },
	{ .name = "agent_memory_load", .run = memory_load },
	{ .name = "agent_memory_list", .run = memory_list },
	{ .name = "agent_memory_delete", .run = memory_delete },
	{ .name = "agent_memory_search", .run = memory_search },
	{ 0 },
};

const struct agent_part memory_part = { .tools = handlers, .stop = stop };
