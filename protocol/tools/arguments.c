#include "protocol/tools/arguments.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "lib/text.h"

#define MAX_ITEMS 1000
#define MAX_EXACT_INTEGER 9007199254740991.0

enum shape {
	SHAPE_STRING,
	SHAPE_BOOLEAN,
	SHAPE_INTEGER,
	SHAPE_NUMBER,
	SHAPE_ARRAY,
	SHAPE_OBJECT,
};

static const struct {
	const char *type, *phrase;
} shapes[] = {
	[SHAPE_STRING] = { "string", "a string" },
	[SHAPE_BOOLEAN] = { "boolean", "true or false" },
	[SHAPE_INTEGER] = { "integer", "a whole number" },
	[SHAPE_NUMBER] = { "number", "a number" },
	[SHAPE_ARRAY] = { "array", "an array of strings" },
	[SHAPE_OBJECT] = { "object", "an object" },
};

/* `max` is a string's bytes, a number's value, or the bytes of an array's or object's strings. */
static const struct {
	enum shape shape;
	double max;
} kinds[] = {
	[PARAM_TEXT] = { SHAPE_STRING, KIB(64) },
	[PARAM_DATA] = { SHAPE_STRING, MIB(16) },
	[PARAM_CHOICE] = { SHAPE_STRING, 200 },
	[PARAM_BOOL] = { SHAPE_BOOLEAN, 0 },
	[PARAM_INTEGER] = { SHAPE_INTEGER, MAX_EXACT_INTEGER },
	[PARAM_SECONDS] = { SHAPE_NUMBER, WAIT_MAX_S },
	[PARAM_TEXT_LIST] = { SHAPE_ARRAY, KIB(64) },
	[PARAM_OBJECT] = { SHAPE_OBJECT, 0 },
	[PARAM_TERMINAL] = { SHAPE_STRING, 200 },
	[PARAM_SHELL] = { SHAPE_STRING, COMMAND_MAX_BYTES },
	[PARAM_USE_SHELL] = { SHAPE_BOOLEAN, 0 },
	[PARAM_PATH] = { SHAPE_STRING, 4095 },
	[PARAM_DIRECTORY] = { SHAPE_STRING, 4095 },
	[PARAM_ENV] = { SHAPE_OBJECT, KIB(64) },
	[PARAM_KEYS] = { SHAPE_STRING, KIB(64) },
	[PARAM_SANDBOX] = { SHAPE_BOOLEAN, 0 },
	[PARAM_CONTAINED] = { SHAPE_BOOLEAN, 0 },
};

static double
param_max(const struct param *param)
{
	return param->max > 0 ? param->max : kinds[param->kind].max;
}

static bool
has_nul(const json_t *string)
{
	return strlen(json_string_value(string)) != json_string_length(string);
}

static json_t *
refuse_type(const struct param *param, const json_t *value, struct error *err)
{
	error_set(err, ERR_BAD_REQUEST, "\"%s\" must be %s, not %s", param->name,
	    shapes[kinds[param->kind].shape].phrase,
	    json_is_number(value) && param->kind == PARAM_INTEGER ? "a fraction"
								  : json_type_phrase(value));
	return NULL;
}

static json_t *
check_choice(const struct param *param, const json_t *value, struct error *err)
{
	struct buf known = { 0 };

	for (const char *const *choice = param->choices; *choice != NULL; choice++)
		if (strcasecmp(*choice, json_string_value(value)) == 0)
			return json_string(*choice);
	for (const char *const *choice = param->choices; *choice != NULL; choice++)
		buf_printf(&known, "%s%s", known.length > 0 ? ", " : "", *choice);
	error_set(err, ERR_BAD_REQUEST, "\"%s\" must be one of %s, not \"%s\"", param->name,
	    buf_text(&known), json_string_value(value));
	buf_free(&known);
	return NULL;
}

/* A NUL in a shell line is left to the policy, so that the attempt is denied and recorded. */
static json_t *
check_string(const struct param *param, json_t *value, struct error *err)
{
	double length = (double)json_string_length(value);

	if (!json_is_string(value))
		return refuse_type(param, value, err);
	if (length > param_max(param))
		error_set(err, ERR_TOO_LARGE,
		    "\"%s\" is too long: %.0f bytes, and the limit is %.0f%s", param->name, length,
		    param_max(param),
		    param->kind == PARAM_SHELL ? " (64 KiB); put it in a script file" : "");
	else if (length < param->min || (length == 0 && param->kind == PARAM_PATH))
		error_set(err, ERR_BAD_REQUEST, "\"%s\" must not be empty", param->name);
	else if (param->kind != PARAM_DATA && param->kind != PARAM_SHELL && has_nul(value))
		error_set(
		    err, ERR_BAD_REQUEST, "\"%s\" must not hold a NUL character", param->name);
	else
		return param->kind == PARAM_CHOICE ? check_choice(param, value, err)
						   : json_incref(value);
	return NULL;
}

static json_t *
check_number(const struct param *param, const json_t *value, struct error *err)
{
	double number = json_number_value(value);

	if (!json_is_number(value) &&
	    !(json_is_string(value) && !has_nul(value) &&
		text_to_number(json_string_value(value), &number)))
		return refuse_type(param, value, err);
	if (number < param->min || number > param_max(param)) {
		error_set(err, ERR_BAD_REQUEST, "\"%s\" must be from %.16g to %.16g, not %g",
		    param->name, param->min, param_max(param), number);
		return NULL;
	}
	if (number == floor(number))
		return json_integer((json_int_t)number);
	return param->kind == PARAM_INTEGER ? refuse_type(param, value, err) : json_real(number);
}

static json_t *
check_boolean(const struct param *param, const json_t *value, struct error *err)
{
	const char *text = json_string_value(value);

	if (json_is_true(value) || (text != NULL && strcasecmp(text, "true") == 0))
		return json_true();
	if (json_is_false(value) || (text != NULL && strcasecmp(text, "false") == 0))
		return json_false();
	return refuse_type(param, value, err);
}

static int
check_item(const struct param *param, const json_t *item, size_t *bytes, struct error *err)
{
	if (!json_is_string(item) || has_nul(item))
		return error_set(err, ERR_BAD_REQUEST,
		    "each value in \"%s\" must be a string without NUL", param->name);
	*bytes += json_string_length(item);
	if ((double)*bytes > param_max(param))
		return error_set(err, ERR_TOO_LARGE,
		    "\"%s\" holds more than the limit of %.0f bytes", param->name,
		    param_max(param));
	return 0;
}

static int
check_variable_name(const char *name, struct error *err)
{
	static const char letters[] =
	    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_";

	if (strspn(name, letters + 10) > 0 && name[strspn(name, letters)] == '\0' &&
	    strlen(name) <= 256)
		return 0;
	return error_set(err, ERR_BAD_REQUEST,
	    "\"%.100s\" is not a variable's name; use letters, digits and _", name);
}

static json_t *
check_collection(const struct param *param, json_t *value, struct error *err)
{
	size_t bytes = 0, index;
	const char *name;
	json_t *item;

	if (param->kind == PARAM_TEXT_LIST ? !json_is_array(value) : !json_is_object(value))
		return refuse_type(param, value, err);
	if (param->kind == PARAM_OBJECT)
		return json_incref(value);
	if (json_array_size(value) + json_object_size(value) > MAX_ITEMS) {
		error_set(
		    err, ERR_TOO_LARGE, "\"%s\" has more than %d entries", param->name, MAX_ITEMS);
		return NULL;
	}
	json_array_foreach(value, index, item)
		if (check_item(param, item, &bytes, err) == -1)
			return NULL;
	json_object_foreach(value, name, item)
		if (check_variable_name(name, err) == -1 ||
		    check_item(param, item, &bytes, err) == -1)
			return NULL;
	return json_incref(value);
}

static json_t *
check_value(const struct param *param, json_t *value, struct error *err)
{
	if (json_is_null(value))
		return value;
	switch (kinds[param->kind].shape) {
	case SHAPE_STRING:
		return check_string(param, value, err);
	case SHAPE_BOOLEAN:
		return check_boolean(param, value, err);
	case SHAPE_INTEGER:
	case SHAPE_NUMBER:
		return check_number(param, value, err);
	default:
		return check_collection(param, value, err);
	}
}

/* Clients send null, and for a path "", to mean "not given". */
static bool
is_left_out(const struct param *param, const json_t *value)
{
	bool is_path = param->kind == PARAM_PATH || param->kind == PARAM_DIRECTORY;

	return value == NULL || (json_is_null(value) && !param->nullable) ||
	    (is_path && !param->required && json_is_string(value) &&
		json_string_length(value) == 0);
}

/* A synopsis reads "terminal_id, command, wait?". */
static int
refuse_with_synopsis(
    const struct tool *tool, const char *problem, const char *name, struct error *err)
{
	struct buf synopsis = { 0 };

	for (const struct param *param = tool->params; param->name != NULL; param++)
		if (!param->hidden)
			buf_printf(&synopsis, "%s%s%s", synopsis.length > 0 ? ", " : "",
			    param->name, param->required ? "" : "?");
	error_set(err, ERR_BAD_REQUEST, "%s \"%.100s\"; %s takes %s", problem, name, tool->name,
	    synopsis.length > 0 ? synopsis.data : "no other arguments");
	buf_free(&synopsis);
	return -1;
}

static int
check_all(const struct tool *tool, json_t *given, json_t *checked, struct error *err)
{
	const char *name;
	json_t *value;

	if (given != NULL && !json_is_null(given) && !json_is_object(given))
		return error_set(err, ERR_BAD_REQUEST, "the arguments must be an object, not %s",
		    json_type_phrase(given));
	json_object_foreach(given, name, value)
		if (strcmp(name, "workspace") != 0 && arguments_find(tool, name) == NULL)
			return refuse_with_synopsis(tool, "unknown argument", name, err);

	for (const struct param *param = tool->params; param->name != NULL; param++) {
		value = json_object_get(given, param->name);
		if (!is_left_out(param, value))
			value = check_value(param, value, err);
		else if (param->required)
			return refuse_with_synopsis(tool, "missing argument", param->name, err);
		else if (param->fallback != NULL)
			value = json_parse(param->fallback, strlen(param->fallback), err);
		else
			continue;
		if (value == NULL)
			return -1;
		json_object_set_new(checked, param->name, value);
	}
	return tool->check != NULL ? tool->check(checked, err) : 0;
}

json_t *
arguments_check(const struct tool *tool, const json_t *given, struct error *err)
{
	json_t *checked = json_object();

	if (check_all(tool, (json_t *)given, checked, err) == 0)
		return checked;
	json_decref(checked);
	return NULL;
}

static json_t *
param_schema(const struct param *param)
{
	enum shape shape = kinds[param->kind].shape;
	json_t *schema = param->nullable
	    ? json_build("{s:[s,s]}", "type", shapes[shape].type, "null")
	    : json_build("{s:s}", "type", shapes[shape].type);

	if (param->help != NULL)
		json_object_set_new(schema, "description", json_string(param->help));
	if (param->kind == PARAM_CHOICE) {
		json_t *choices = json_array();
		for (const char *const *choice = param->choices; *choice != NULL; choice++)
			json_array_append_new(choices, json_string(*choice));
		json_object_set_new(schema, "enum", choices);
	}
	if (shape == SHAPE_ARRAY || param->kind == PARAM_ENV)
		json_object_set_new(schema, shape == SHAPE_ARRAY ? "items" : "additionalProperties",
		    json_build("{s:s}", "type", "string"));
	if ((shape == SHAPE_INTEGER || shape == SHAPE_NUMBER) &&
	    param_max(param) < MAX_EXACT_INTEGER) {
		json_object_set_new(schema, "minimum", json_integer((json_int_t)param->min));
		json_object_set_new(schema, "maximum", json_integer((json_int_t)param_max(param)));
	}
	if (param->fallback != NULL)
		json_object_set_new(
		    schema, "default", json_loads(param->fallback, JSON_DECODE_ANY, NULL));
	return schema;
}

json_t *
arguments_schema(const struct tool *tool, bool with_workspace)
{
	json_t *properties = json_object(), *required = json_array();
	json_t *schema = json_build("{s:s, s:o}", "type", "object", "properties", properties);

	if (with_workspace && !(tool->traits & TOOL_NO_WORKSPACE)) {
		json_object_set_new(properties, "workspace", json_build("{s:s}", "type", "string"));
		json_array_append_new(required, json_string("workspace"));
	}
	for (const struct param *param = tool->params; param->name != NULL; param++) {
		if (!param->hidden)
			json_object_set_new(properties, param->name, param_schema(param));
		if (param->required)
			json_array_append_new(required, json_string(param->name));
	}
	if (json_array_size(required) > 0)
		json_object_set(schema, "required", required);
	json_decref(required);
	return schema;
}

const struct param *
arguments_find(const struct tool *tool, const char *name)
{
	for (const struct param *param = tool->params; param->name != NULL; param++)
		if (strcmp(param->name, name) == 0)
			return param;
	return NULL;
}

bool
arguments_takes_text(const struct param *param)
{
	return kinds[param->kind].shape == SHAPE_STRING;
}

int
arguments_check_characters(const json_t *arguments, const char *name, size_t max, struct error *err)
{
	const char *text = json_get_text(arguments, name);
	size_t count = text != NULL ? utf8_count(text, strlen(text)) : 0;

	if (count > max)
		return error_set(err, ERR_BAD_REQUEST,
		    "\"%s\" is too long: %zu characters, and the limit is %zu", name, count, max);
	return 0;
}
