#include "agent/servers/variables.h"

#include <string.h>

#include "lib/text.h"
#include "protocol/inputs.h"

/* A shorter value is no secret, and would match all over the place. */
#define SECRET_MIN_BYTES 6
#define MAX_NESTING 8

static const char name_letters[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789";

struct reference {
	const char *start, *end;
	char name[INPUT_NAME_MAX_BYTES + 1];
	const char *fallback; /* ends at the closing brace; NULL if there is none */
	bool is_input;
};

struct expansion {
	const struct variables *from;
	const json_t *own; /* variables that the server is given, which its shell may expand */
	struct error *err;
};

/* The brace that closes the "${" before `text`, or NULL. */
static const char *
find_close(const char *text)
{
	for (int depth = 1; *text != '\0' && depth <= MAX_NESTING; text++) {
		if (text[0] == '$' && text[1] == '{')
			depth++;
		else if (*text == '}' && --depth == 0)
			return text;
	}
	return NULL;
}

/* Any other ${…}, such as ${1} or ${x%.c}, is meant for a shell and is not a reference. */
static bool
find_reference(const char *text, struct reference *found)
{
	for (; (text = strstr(text, "${")) != NULL; text += 2) {
		const char *name = text + 2, *close = find_close(name);

		if (close == NULL)
			continue;
		*found = (struct reference){ text, close + 1,
			.is_input = text_starts_with(name, "input:") };
		if (found->is_input || text_starts_with(name, "env:"))
			name += strcspn(name, ":") + 1;
		size_t length =
		    found->is_input ? (size_t)(close - name) : strspn(name, name_letters);

		if (text_starts_with(name + length, ":-"))
			found->fallback = name + length + 2;
		if (length == 0 || length >= sizeof(found->name) ||
		    (!found->is_input && *name >= '0' && *name <= '9') ||
		    (found->fallback == NULL && name + length != close))
			continue;
		memcpy(found->name, name, length);
		return true;
	}
	return false;
}

/* The value, if it is one that may be a secret. */
static const char *
private_value(const struct variables *from, const struct reference *reference)
{
	if (reference->is_input)
		return json_get_text(from->inputs, reference->name);
	if (text_starts_with(reference->name, "SIGNALBOX_TOKEN"))
		return NULL;
	const char *value = getenv(reference->name);

	return value != NULL && value[0] == '\0' && reference->fallback != NULL ? NULL : value;
}

/* The value, if it is one that anybody may see. */
static const char *
public_value(const struct agent *agent, const struct reference *reference)
{
	if (reference->is_input)
		return NULL;
	if (text_equal(reference->name, "workspaceFolder"))
		return agent->root;
	if (text_equal(reference->name, "workspaceFolderBasename"))
		return strrchr(agent->root, '/') + 1;
	return text_equal(reference->name, "userHome") ? agent->home : NULL;
}

/* What stands in for a missing value, as a new string that may hold references; or NULL. */
static char *
fallback_of(const struct variables *from, const struct reference *reference)
{
	if (reference->fallback != NULL)
		return xstrndup(
		    reference->fallback, (size_t)(reference->end - 1 - reference->fallback));
	const char *given = reference->is_input
	    ? json_get_text(json_object_get(from->definition, "inputs"), reference->name)
	    : NULL;

	/* One input's default could lead to another's, and back. */
	return given != NULL && strstr(given, "${input:") == NULL ? xstrdup(given) : NULL;
}

static int
refuse_missing(const struct expansion *how, const struct reference *reference)
{
	struct buf words = { 0 };

	if (!reference->is_input)
		return error_set(how->err, ERR_BAD_REQUEST,
		    "the variable %s is not set; set it where the agent starts, or write ${%s:-default}",
		    reference->name, reference->name);
	text_shell_quote(&words, reference->name);
	buf_putc(&words, ' ');
	text_shell_quote(&words, how->from->agent->root);
	error_set(how->err, ERR_BAD_REQUEST,
	    "${input:%s} has no value; the user can give it one with `signalbox input set %s`",
	    reference->name, buf_text(&words));
	buf_free(&words);
	return -1;
}

static int
append_expanded(struct buf *out, const struct expansion *how, const char *text)
{
	struct reference reference;
	int status = 0;

	for (; status == 0 && find_reference(text, &reference); text = reference.end) {
		const char *value = private_value(how->from, &reference);
		const char *known = public_value(how->from->agent, &reference);
		char *fallback = fallback_of(how->from, &reference);

		buf_append(out, text, (size_t)(reference.start - text));
		if (!reference.is_input && json_object_get(how->own, reference.name) != NULL &&
		    value == NULL)
			buf_append(out, reference.start, (size_t)(reference.end - reference.start));
		else if (known != NULL || value != NULL)
			buf_puts(out, known != NULL ? known : value);
		else if (fallback != NULL)
			status = append_expanded(out, how, fallback);
		else
			status = refuse_missing(how, &reference);
		free(fallback);
	}
	buf_puts(out, text);
	return status;
}

static json_t *
expand_text(const struct expansion *how, const char *text)
{
	struct buf out = { 0 };

	if (append_expanded(&out, how, text) == 0)
		return json_take_buf(&out);
	buf_free(&out);
	return NULL;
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
variables_expand(const struct variables *variables, struct error *err)
{
	json_t *written = json_copy((json_t *)variables->definition);

	json_object_del(written, "inputs");
	json_t *expanded = expand_value(&(struct expansion){ variables, .err = err }, written);
	json_decref(written);
	return expanded;
}

/* `literal` gathers what is still to be quoted. */
static void
append_shown(struct buf *line, struct buf *literal, const struct variables *from, const char *text)
{
	struct reference reference;

	for (; find_reference(text, &reference); text = reference.end) {
		const char *known = public_value(from->agent, &reference);
		bool is_set = private_value(from, &reference) != NULL;
		char *fallback = fallback_of(from, &reference);

		buf_append(literal, text, (size_t)(reference.start - text));
		if (known != NULL) {
			buf_puts(literal, known);
		} else if (!is_set && fallback != NULL) {
			append_shown(line, literal, from, fallback);
		} else if (!is_set || reference.is_input) {
			buf_append(
			    literal, reference.start, (size_t)(reference.end - reference.start));
		} else {
			if (literal->length > 0)
				text_shell_quote(line, buf_text(literal));
			buf_truncate(literal, 0);
			buf_printf(line, "\"${%s}\"", reference.name);
		}
		free(fallback);
	}
	buf_puts(literal, text);
}

static void
append_word(struct buf *line, const struct variables *from, const char *text)
{
	struct buf literal = { 0 };
	size_t start = line->length;

	append_shown(line, &literal, from, text);
	if (literal.length > 0 || line->length == start)
		text_shell_quote(line, buf_text(&literal));
	buf_free(&literal);
}

char *
variables_command_line(const struct variables *variables)
{
	const json_t *args = json_object_get(variables->definition, "args");
	struct buf line = { 0 };

	append_word(&line, variables, json_get_text(variables->definition, "command"));
	for (size_t i = 0; i < json_array_size(args); i++) {
		buf_putc(&line, ' ');
		append_word(&line, variables, json_string_value(json_array_get(args, i)));
	}
	return buf_take(&line);
}

/* A message may have been cut, or its lines joined. So of an input, any long stretch counts. */
static void
redact(struct error *err, const char *value, bool is_input, const char *name)
{
	size_t length = strlen(value),
	       least = length < SECRET_MIN_BYTES ? length : SECRET_MIN_BYTES;
	struct buf clean = { 0 };

	for (const char *at = err->message; *at != '\0';) {
		size_t run = 0;

		if (!is_input)
			run = text_starts_with(at, value) ? length : 0;
		else
			while (at[run] != '\0' && memmem(value, length, at, run + 1) != NULL)
				run++;
		if (run > 0 && run >= least) {
			buf_printf(&clean, "${%s%s}", is_input ? "input:" : "", name);
			at += run;
		} else {
			buf_putc(&clean, *at++);
		}
	}
	error_set(err, err->code, "%s", buf_text(&clean));
	buf_free(&clean);
}

void
variables_redact(const struct variables *variables, struct error *err)
{
	char *written =
	    variables->definition != NULL ? json_format(variables->definition) : xstrdup("");
	struct reference reference;
	const char *name;
	json_t *input;

	json_object_foreach((json_t *)variables->inputs, name, input)
		redact(err, json_string_value(input), true, name);
	for (const char *at = written; find_reference(at, &reference); at = reference.start + 2) {
		const char *value = private_value(variables, &reference);

		if (!reference.is_input && value != NULL && strlen(value) >= SECRET_MIN_BYTES)
			redact(err, value, false, reference.name);
	}
	free(written);
}

json_t *
variables_used_inputs(const json_t *entry, const json_t *inputs)
{
	if (json_object_size(inputs) == 0)
		return NULL;
	char *written = json_format(entry);
	struct reference reference;
	json_t *used = NULL;

	for (const char *at = written; find_reference(at, &reference); at = reference.start + 2) {
		if (!reference.is_input || json_get_text(inputs, reference.name) == NULL)
			continue;
		used = used != NULL ? used : json_object();
		json_object_set(used, reference.name, json_object_get(inputs, reference.name));
	}
	free(written);
	return used;
}
