#include "agent/mask/masks.h"

#include <string.h>
#include <unistd.h>

#include "agent/mask/masker.h"
#include "agent/mask/secret_files.h"
#include "agent/mask/sources.h"
#include "lib/text.h"
#include "protocol/secrets/names.h"

#define NOTE                                                                                       \
	"Secrets are shown as [masked:…]. Files and programs have the real values, and editing " \
	"a file keeps them."

struct masks {
	struct masker *masker;
	struct secret_files *files;
};

/* One answer's way through the masker. */
struct pass {
	struct masker *masker;
	const json_t *arguments;
	const struct buf *preceding;
};

/* Members that name a place, which the hub judges and the caller must be able to use. */
static const char *const place_members[] = { "path", "last", "cwd" };

/* The part's `start` may come after that of one which has variables to add. */
static struct masks *
masks_of(struct agent *agent)
{
	if (agent->masks == NULL) {
		agent->masks = xcalloc(1, sizeof(*agent->masks));
		agent->masks->masker = masker_new();
	}
	return agent->masks;
}

void
masks_add_environment(struct agent *agent, const json_t *variables)
{
	struct values *values = masker_values(masks_of(agent)->masker);
	const char *name;
	json_t *value;

	json_object_foreach((json_t *)variables, name, value)
		if (json_is_string(value))
			sources_add_variable(values, name, json_string_value(value));
}

struct masker *
masks_current(struct agent *agent)
{
	secret_files_catch_up(agent->masks->files);
	return agent->masks->masker;
}

static json_t *
note_mask(const json_t *scalar, void *found)
{
	if (json_is_string(scalar) &&
	    masker_finds_mask(json_string_value(scalar), json_string_length(scalar)))
		*(bool *)found = true;
	return NULL;
}

bool
masks_are_in(const json_t *value)
{
	bool found = false;

	json_substitute(value, note_mask, &found);
	return found;
}

int
masks_restore(const struct agent *agent, const struct buf *file, const json_t *string,
    struct buf *out, struct error *err)
{
	secret_files_catch_up(agent->masks->files);
	return masker_restore(agent->masks->masker, file, json_string_value(string),
	    json_string_length(string), out, err);
}

static json_t *
mask_string(const struct pass *pass, const char *key, const json_t *string)
{
	bool is_reading = text_equal(key, "output") || text_equal(key, "content");
	struct buf whole = { 0 }, masked = { 0 };

	/* In a server's structured result, the member's name may be all that marks a secret. */
	if (key != NULL && secret_name_of(key, strlen(key)) != NAME_ORDINARY)
		buf_printf(&whole, "%s: \"", key);
	else if (is_reading && pass->preceding != NULL)
		utf8_repair(&whole, buf_text(pass->preceding), pass->preceding->length);
	struct masker_text text = { json_string_value(string), json_string_length(string),
		whole.length, is_reading && json_get_bool(pass->arguments, "screen", false) };

	if (text.start > 0) {
		buf_append(&whole, text.bytes, text.length);
		text.bytes = whole.data;
		text.length = whole.length;
	}
	bool has_secret = masker_apply(pass->masker, &text, &masked);

	buf_free(&whole);
	return has_secret ? json_take_buf(&masked) : NULL;
}

static bool
is_exempt(const struct pass *pass, const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	for (size_t i = 0; i < COUNT_OF(place_members); i++)
		if (text_equal(key, place_members[i]) && json_is_string(value))
			return true;
	/* An image or a sound of an MCP server's, which a mask would only break. */
	if (text_equal(key, "data") || text_equal(key, "blob"))
		return json_object_get(object, "mimeType") != NULL;
	/* The caller's own line. */
	return text_equal(key, "command") &&
	    text_equal(json_get_text(object, key), json_get_text(pass->arguments, key));
}

/* A masked copy, or NULL if nothing changes: the value may be shared with what a tool keeps. */
static json_t *
mask_value(const struct pass *pass, const char *name, const json_t *value)
{
	json_t *copy = NULL, *member, *masked;
	const char *key;

	if (json_is_string(value))
		return mask_string(pass, name, value);
	for (size_t i = 0; i < json_array_size(value); i++)
		if ((masked = mask_value(pass, name, json_array_get(value, i))) != NULL) {
			copy = copy != NULL ? copy : xcheck(json_copy((json_t *)value));
			json_array_set_new(copy, i, masked);
		}
	json_object_foreach((json_t *)value, key, member)
		if (!is_exempt(pass, value, key) &&
		    (masked = mask_value(pass, key, member)) != NULL) {
			copy = copy != NULL ? copy : xcheck(json_copy((json_t *)value));
			json_object_set_new(copy, key, masked);
		}
	return copy;
}

static void
add_note(json_t *object, const char *key)
{
	const char *earlier = json_get_text(object, key);

	json_object_set_new(
	    object, key, earlier != NULL ? json_sprintf("%s\n" NOTE, earlier) : json_string(NOTE));
}

static json_t *
mask(struct agent *agent, const json_t *reply, const json_t *arguments, const struct buf *preceding)
{
	const struct pass pass = { agent->masks->masker, arguments, preceding };

	secret_files_catch_up(agent->masks->files);
	json_t *masked = mask_value(&pass, NULL, reply);

	if (json_is_object(json_object_get(masked, "result")))
		add_note(json_object_get(masked, "result"), "note");
	else if (json_object_get(masked, "error") != NULL)
		add_note(masked, "error");
	return masked;
}

/* The file tools put the secrets back (masks_restore), and a memory is no file. */
static int
check(const struct tool *tool, const json_t *arguments, struct error *err)
{
	if (!(tool->traits & TOOL_CHANGES) || (tool->traits & TOOL_INTERNAL) ||
	    tool_has_chat_trait(tool, CHAT_CHANGES_ONE_FILE | CHAT_CHANGES_NO_FILE) ||
	    !masks_are_in(arguments))
		return 0;
	return error_set(err, ERR_FAILED,
	    "this was not run, as it holds a [masked:…] in place of a secret, which a program would take for the real value. Let the program read the secret from its file or variable; agent_edit_file keeps the real values of a file");
}

static bool
catch_up(struct agent *agent)
{
	return secret_files_catch_up(agent->masks->files);
}

static char *
secret_file(struct agent *agent)
{
	catch_up(agent);
	return secret_files_first(agent->masks->files);
}

static int
start(struct agent *agent, struct error *err UNUSED)
{
	static const struct job_filter filter = { catch_up, secret_file, check, mask };
	struct masks *masks = masks_of(agent);
	struct values *values = masker_values(masks->masker);

	for (char **entry = environ; *entry != NULL; entry++) {
		char *name = xstrndup(*entry, strcspn(*entry, "="));

		if ((*entry)[strlen(name)] == '=')
			sources_add_variable(values, name, *entry + strlen(name) + 1);
		free(name);
	}
	masks->files = secret_files_new(agent->base, agent->root, agent->home, values);
	agent->job_filter = &filter;
	return 0;
}

static void
stop(struct agent *agent)
{
	if (agent->masks == NULL)
		return;
	secret_files_free(agent->masks->files);
	masker_free(agent->masks->masker);
	free(agent->masks);
	agent->masks = NULL;
	agent->job_filter = NULL;
}

const struct agent_part masks_part = { .start = start, .stop = stop };
