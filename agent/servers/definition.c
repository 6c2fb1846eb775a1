#include "agent/servers/definition.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "lib/http/url.h"
#include "lib/spelling.h"
#include "lib/text.h"
#include "protocol/tools/catalog.h"

static const struct {
	const char *spelling, *type;
} types[] = {
	{ "stdio", "stdio" },
	{ "local", "stdio" },
	{ "http", "http" },
	{ "streamable-http", "http" },
	{ "streamable_http", "http" },
	{ "streamableHttp", "http" },
	{ "remote", "http" },
	{ "sse", "sse" },
};

/* A member by its name in any letter case. null counts as left out. */
static json_t *
member(const json_t *entry, const char *name)
{
	const char *key;
	json_t *value;

	json_object_foreach((json_t *)entry, key, value)
		if (strcasecmp(key, name) == 0 && !json_is_null(value))
			return value;
	return NULL;
}

/* A new string. People write a port or a flag without quotes. */
static json_t *
scalar_text(const json_t *value, const char *where, struct error *err)
{
	if (json_is_number(value) || json_is_boolean(value))
		return json_stringify(value);
	if (!json_is_string(value))
		error_set(err, ERR_BAD_REQUEST, "\"%s\" holds %s where a string belongs", where,
		    json_type_phrase(value));
	else if (strlen(json_string_value(value)) != json_string_length(value))
		error_set(err, ERR_BAD_REQUEST, "\"%s\" holds a NUL character", where);
	else
		return json_incref((json_t *)value);
	return NULL;
}

static int
copy_text(json_t *definition, const json_t *entry, const char *key, struct error *err)
{
	const json_t *value = member(entry, key);

	return value == NULL ? 0
			     : json_object_set_new(definition, key, scalar_text(value, key, err));
}

static int
copy_map(json_t *definition, const json_t *entry, const char *key, struct error *err)
{
	json_t *given = member(entry, key), *value;
	const char *name;

	if (given != NULL && !json_is_object(given))
		return error_set(err, ERR_BAD_REQUEST,
		    "\"%s\" must map names to strings, but is %s", key, json_type_phrase(given));
	if (json_object_size(given) == 0)
		return 0;
	json_t *copy = json_object();
	json_object_set_new(definition, key, copy);
	json_object_foreach(given, name, value) {
		if (name[0] == '\0' || strpbrk(name, "=:; ") != NULL || !text_is_printable(name))
			return error_set(err, ERR_BAD_REQUEST,
			    "\"%s\" holds the invalid name \"%.100s\"", key, name);
		if (!json_is_null(value) &&
		    json_object_set_new(copy, name, scalar_text(value, key, err)) == -1)
			return -1;
	}
	return 0;
}

static int
append_words(json_t *words, const json_t *given, const char *key, struct error *err)
{
	for (size_t i = 0; i < json_array_size(given); i++)
		if (json_array_append_new(words, scalar_text(json_array_get(given, i), key, err)) ==
		    -1)
			return -1;
	return 0;
}

/* The command may also be a list that includes its arguments. */
static int
read_words(json_t *words, const json_t *entry, struct error *err)
{
	const json_t *command = member(entry, "command"), *args = member(entry, "args");

	if (args != NULL && !json_is_array(args))
		return error_set(err, ERR_BAD_REQUEST,
		    "\"args\" must be a list of strings, but is %s", json_type_phrase(args));
	if (json_is_array(command) ? append_words(words, command, "command", err) == -1
				   : command != NULL &&
		    json_array_append_new(words, scalar_text(command, "command", err)) == -1)
		return -1;
	if (json_string_length(json_array_get(words, 0)) == 0)
		return error_set(err, ERR_BAD_REQUEST, "it needs a \"command\" or a \"url\"");
	return append_words(words, args, "args", err);
}

static int
parse_local(json_t *definition, const json_t *entry, struct error *err)
{
	json_t *words = json_array();
	int status = read_words(words, entry, err);

	if (status == 0) {
		json_object_set(definition, "command", json_array_get(words, 0));
		json_array_remove(words, 0);
		if (json_array_size(words) > 0)
			json_object_set(definition, "args", words);
	}
	json_decref(words);
	if (status == -1 || copy_map(definition, entry, "env", err) == -1)
		return -1;
	if (member(entry, "envFile") != NULL)
		return error_set(err, ERR_BAD_REQUEST,
		    "\"envFile\" is not read; name the variables under \"env\", as ${NAME}");
	return copy_text(definition, entry, "cwd", err);
}

static int
parse_remote(json_t *definition, const json_t *entry, struct error *err)
{
	if (member(entry, "url") == NULL)
		return error_set(err, ERR_BAD_REQUEST, "a remote server needs a \"url\"");
	if (copy_text(definition, entry, "url", err) == -1)
		return -1;
	return copy_map(definition, entry, "headers", err);
}

static const char *
read_type(const json_t *entry, struct error *err)
{
	const json_t *given = member(entry, "type");
	bool has_url = member(entry, "url") != NULL;

	if (given == NULL && has_url && member(entry, "command") != NULL) {
		error_set(err, ERR_BAD_REQUEST,
		    "it has both a \"command\" and a \"url\"; remove one, or give its \"type\"");
		return NULL;
	}
	if (given == NULL)
		return has_url ? "http" : "stdio";
	for (size_t i = 0; i < COUNT_OF(types) && json_is_string(given); i++)
		if (strcasecmp(json_string_value(given), types[i].spelling) == 0)
			return types[i].type;
	error_set(err, ERR_BAD_REQUEST, "its \"type\" must be stdio, http or sse");
	return NULL;
}

/* 1 or 0; `fallback` if it is left out; -1 if it is no truth value. YAML gives us strings. */
static int
read_flag(const json_t *entry, const char *key, int fallback)
{
	static const char *const spellings[] = { "false", "true", "no", "yes", "off", "on" };
	const json_t *value = member(entry, key);

	if (value == NULL || json_is_boolean(value))
		return value == NULL ? fallback : json_is_true(value);
	for (size_t i = 0; i < COUNT_OF(spellings) && json_is_string(value); i++)
		if (strcasecmp(json_string_value(value), spellings[i]) == 0)
			return (int)(i % 2);
	return -1;
}

int
definition_check_key(const char *key, bool is_shared, struct error *err)
{
	static const char *const keys[] = { "command", "args", "env", "envFile", "cwd", "url",
		"headers", "type", "enabled", "disabled", "startup_timeout", NULL };
	const char *near = spelling_nearest(key, keys);

	if (tool_names_include(keys, key) || (near == NULL && is_shared))
		return 0;
	if (near != NULL)
		return error_set(
		    err, ERR_BAD_REQUEST, "unknown key \"%.60s\"; did you mean %s?", key, near);
	return error_set(err, ERR_BAD_REQUEST,
	    "unknown key \"%.60s\"; a server takes command, args, env, cwd, url, headers, type, enabled and startup_timeout",
	    key);
}

static int
parse_into(json_t *definition, const json_t *entry, bool is_shared, struct error *err)
{
	const char *key;
	json_t *value;

	json_object_foreach((json_t *)entry, key, value)
		if (definition_check_key(key, is_shared, err) == -1)
			return -1;
	if (!json_is_object(entry))
		return error_set(err, ERR_BAD_REQUEST,
		    "it must be an object with a \"command\" or a \"url\", but is %s",
		    json_type_phrase(entry));
	if (read_flag(entry, "enabled", 1) == -1 || read_flag(entry, "disabled", 0) == -1)
		return error_set(err, ERR_BAD_REQUEST, "\"enabled\" must be true or false");
	const char *type = read_type(entry, err);
	if (type == NULL)
		return -1;
	json_object_set_new(definition, "type", json_string(type));
	if ((definition_is_local(definition) ? parse_local : parse_remote)(
		definition, entry, err) == -1)
		return -1;
	if (json_format_length(definition) > DEFINITION_MAX_BYTES)
		return error_set(err, ERR_TOO_LARGE, "it is larger than the limit of %zu KiB",
		    DEFINITION_MAX_BYTES / KIB(1));
	return 0;
}

json_t *
definition_parse(const json_t *entry, bool is_shared, struct error *err)
{
	json_t *definition = json_object();

	if (parse_into(definition, entry, is_shared, err) == 0)
		return definition;
	json_decref(definition);
	return NULL;
}

bool
definition_is_enabled(const json_t *entry)
{
	return read_flag(entry, "enabled", 1) != 0 && read_flag(entry, "disabled", 0) != 1;
}

bool
definition_is_local(const json_t *definition)
{
	return text_equal(json_get_text(definition, "type"), "stdio");
}

double
definition_startup_timeout_s(const json_t *entry)
{
	const json_t *value = member(entry, "startup_timeout");
	double seconds = json_number_value(value);

	if (json_is_string(value) && !text_to_number(json_string_value(value), &seconds))
		return 0;
	return fmin(fmax(seconds, 0), WAIT_MAX_S);
}

static bool
runs_signalbox_mcp(const json_t *definition)
{
	const char *command = json_get_text(definition, "command");
	const json_t *args = json_object_get(definition, "args");

	if (!text_equal(command, "signalbox") && !text_ends_with(command, "/signalbox"))
		return false;
	for (size_t i = 0; i < json_array_size(args); i++)
		if (text_equal(json_string_value(json_array_get(args, i)), "mcp"))
			return true;
	return false;
}

bool
definition_is_signalbox(const json_t *definition, const char *hub_url)
{
	const char *text = json_get_text(definition, "url");
	struct url url, hub;
	struct error ignored;

	if (text == NULL)
		return runs_signalbox_mcp(definition);
	return url_parse(text, &url, &ignored) == 0 && url_parse(hub_url, &hub, &ignored) == 0 &&
	    url.port == hub.port &&
	    (text_equal(url.host, hub.host) || (url_is_loopback(&url) && url_is_loopback(&hub)));
}
