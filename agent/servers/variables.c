#include "agent/servers/variables.h"

#include <string.h>

#include "lib/text.h"

/* A shorter value is no secret, and would match all over the place. */
#define SECRET_MIN_BYTES 6

static const char name_letters[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789";

struct reference {
	const char *start, *end;
	char name[128];
	const char *fallback; /* ends at the closing brace; NULL if there is none */
	bool is_input;
};

struct expansion {
	const struct agent *agent;
	const json_t *own; /* variables that the server is given, which its shell may expand */
	struct error *err;
};

/* Any other ${…}, such as ${1} or ${x%.c}, is meant for a shell and is not a reference. */
static bool
find_reference(const char *text, struct reference *found)
{
	for (; (text = strstr(text, "${")) != NULL; text += 2) {
		const char *name = text + 2, *close = strchr(name, '}');

		if (close == NULL)
			return false;
		*found = (struct reference){ text, close + 1,
			.is_input = text_starts_with(name, "input:") };
		if (found->is_input || text_starts_with(name, "env:"))
			name = strchr(name, ':') + 1;
		size_t length =
		    found->is_input ? (size_t)(close - name) : strspn(name, name_letters);

		if (text_starts_with(name + length, ":-"))
			found->fallback = name + length + 2;
		if (length == 0 || length >= sizeof(found->name) ||
		    (*name >= '0' && *name <= '9') ||
		    (found->fallback == NULL && name + length != close))
			continue;
		memcpy(found->name, name, length);
		return true;
	}
	return false;
}

static const char *
environment_value(const struct reference *reference)
{
	if (reference->is_input || text_starts_with(reference->name, "SIGNALBOX_TOKEN"))
		return NULL;
	const char *value = getenv(reference->name);

	return value != NULL && value[0] == '\0' && reference->fallback != NULL ? NULL : value;
}

/* Appends the value, if it is one that anybody may see. */
static bool
append_public(struct buf *out, const struct agent *agent, const struct reference *reference)
{
	if (text_equal(reference->name, "workspaceFolder"))
		buf_puts(out, agent->root);
	else if (text_equal(reference->name, "workspaceFolderBasename"))
		buf_puts(out, strrchr(agent->root, '/') + 1);
	else if (text_equal(reference->name, "userHome"))
		buf_puts(out, agent->home);
	else if (reference->fallback != NULL && environment_value(reference) == NULL)
		buf_append(
		    out, reference->fallback, (size_t)(reference->end - 1 - reference->fallback));
	else
		return false;
	return true;
}

static int
append_value(struct buf *out, const struct expansion *how, const struct reference *reference)
{
	const char *value = environment_value(reference);

	if (json_object_get(how->own, reference->name) != NULL && value == NULL)
		buf_append(out, reference->start, (size_t)(reference->end - reference->start));
	else if (append_public(out, how->agent, reference))
		return 0;
	else if (value != NULL)
		buf_puts(out, value);
	else if (reference->is_input)
		return error_set(how->err, ERR_BAD_REQUEST,
		    "only an editor can prompt for ${input:%s}; use an environment variable, as ${NAME}",
		    reference->name);
	else
		return error_set(how->err, ERR_BAD_REQUEST,
		    "the variable %s is not set; set it where the agent starts, or write ${%s:-default}",
		    reference->name, reference->name);
	return 0;
}

static json_t *
expand_text(const struct expansion *how, const char *text)
{
	struct reference reference;
	struct buf out = { 0 };

	for (; find_reference(text, &reference); text = reference.end) {
		buf_append(&out, text, (size_t)(reference.start - text));
		if (append_value(&out, how, &reference) == -1) {
			buf_free(&out);
			return NULL;
		}
	}
	buf_puts(&out, text);
	return json_take_buf(&out);
}

static json_t *
expand_value(const struct expansion *how, json_t *value)
{
	if (json_is_string(value))
		return expand_text(how, json_string_value(value));
	json_t *copy = json_is_array(value) ? json_array() : json_object(), *item;
	const char *key;
	size_t index;
	int status = 0;

	json_array_foreach(value, index, item)
		if (status == 0)
			status = json_array_append_new(copy, expand_value(how, item));
	json_object_foreach(value, key, item) {
		struct expansion inner = *how;

		inner.own = json_is_array(item) ? json_object_get(value, "env") : NULL;
		if (status == 0)
			status = json_object_set_new(copy, key, expand_value(&inner, item));
	}
	if (status == 0)
		return copy;
	json_decref(copy);
	return NULL;
}

json_t *
variables_expand(const struct agent *agent, const json_t *definition, struct error *err)
{
	return expand_value(
	    &(struct expansion){ .agent = agent, .err = err }, (json_t *)definition);
}

static void
append_word(struct buf *line, const struct agent *agent, const char *text)
{
	struct reference reference;
	struct buf literal = { 0 };
	size_t start = line->length;

	for (; find_reference(text, &reference); text = reference.end) {
		buf_append(&literal, text, (size_t)(reference.start - text));
		if (append_public(&literal, agent, &reference))
			continue;
		if (environment_value(&reference) == NULL) {
			buf_append(
			    &literal, reference.start, (size_t)(reference.end - reference.start));
			continue;
		}
		if (literal.length > 0)
			text_shell_quote(line, buf_text(&literal));
		buf_truncate(&literal, 0);
		buf_printf(line, "\"${%s}\"", reference.name);
	}
	buf_puts(&literal, text);
	if (literal.length > 0 || line->length == start)
		text_shell_quote(line, buf_text(&literal));
	buf_free(&literal);
}

char *
variables_command_line(const struct agent *agent, const json_t *definition)
{
	const json_t *args = json_object_get(definition, "args");
	struct buf line = { 0 };

	append_word(&line, agent, json_get_text(definition, "command"));
	for (size_t i = 0; i < json_array_size(args); i++) {
		buf_putc(&line, ' ');
		append_word(&line, agent, json_string_value(json_array_get(args, i)));
	}
	return buf_take(&line);
}

void
variables_redact(const json_t *definition, struct error *err)
{
	char *written = definition != NULL ? json_format(definition) : xstrdup("");
	struct reference reference;

	for (const char *at = written; find_reference(at, &reference); at = reference.end) {
		const char *value = environment_value(&reference), *rest = err->message, *hit;
		struct buf clean = { 0 };

		if (value == NULL || strlen(value) < SECRET_MIN_BYTES)
			continue;
		for (; (hit = strstr(rest, value)) != NULL; rest = hit + strlen(value))
			buf_printf(&clean, "%.*s${%s}", (int)(hit - rest), rest, reference.name);
		error_set(err, err->code, "%s%s", buf_text(&clean), rest);
		buf_free(&clean);
	}
	free(written);
}
