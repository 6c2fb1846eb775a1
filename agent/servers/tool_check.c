#include "agent/servers/tool_check.h"

#include <string.h>

#include "lib/text.h"

static bool
is_type_name(const json_t *value)
{
	static const char *const names[] = { "object", "array", "string", "number", "integer",
		"boolean", "null" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (text_equal(json_string_value(value), names[i]))
			return true;
	return false;
}

static bool
is_string(const json_t *value)
{
	return json_is_string(value);
}

static bool
is_list_of(const json_t *list, bool (*is_item)(const json_t *))
{
	for (size_t i = 0; i < json_array_size(list); i++)
		if (!is_item(json_array_get(list, i)))
			return false;
	return json_is_array(list);
}

/* Whether a validator would compile it, as far as its types and references go. */
static bool
is_valid_schema(const json_t *schema)
{
	static const char *const one[] = { "items", "additionalProperties", "not" };
	static const char *const lists[] = { "anyOf", "oneOf", "allOf", "prefixItems" };
	static const char *const maps[] = { "properties", "$defs", "definitions" };
	const json_t *type = json_object_get(schema, "type"),
		     *ref = json_object_get(schema, "$ref");
	bool valid = (json_is_object(schema) || json_is_boolean(schema)) &&
	    (type == NULL || is_type_name(type) || is_list_of(type, is_type_name)) &&
	    (ref == NULL || text_starts_with(json_string_value(ref), "#"));
	const char *key;
	json_t *part;

	for (size_t i = 0; i < COUNT_OF(one); i++)
		if ((part = json_object_get(schema, one[i])) != NULL)
			valid &= json_is_array(part) ? is_list_of(part, is_valid_schema)
						     : is_valid_schema(part);
	for (size_t i = 0; i < COUNT_OF(lists); i++)
		if ((part = json_object_get(schema, lists[i])) != NULL)
			valid &= is_list_of(part, is_valid_schema);
	for (size_t i = 0; i < COUNT_OF(maps); i++)
		json_object_foreach(json_object_get(schema, maps[i]), key, part)
			valid &= is_valid_schema(part);
	return valid;
}

static const char *
schema_fault(const json_t *schema)
{
	json_t *properties = json_object_get(schema, "properties"), *property;
	const json_t *required = json_object_get(schema, "required");
	const char *key;

	if (!text_equal(json_get_text(schema, "type"), "object"))
		return "its inputSchema is not a schema with type \"object\"";
	if (properties != NULL && !json_is_object(properties))
		return "its inputSchema has \"properties\" that are not an object";
	json_object_foreach(properties, key, property)
		if (!json_is_object(property))
			return "its inputSchema has a property that is not an object";
	if (required != NULL && !is_list_of(required, is_string))
		return "its inputSchema has a \"required\" that is not a list of names";
	return is_valid_schema(schema) ? NULL
				       : "its inputSchema has an unknown type or an outside $ref";
}

static bool
are_annotations(const json_t *annotations)
{
	const char *key;
	json_t *value;

	json_object_foreach((json_t *)annotations, key, value)
		if (text_ends_with(key, "Hint")
			? !json_is_boolean(value)
			: text_equal(key, "title") && !json_is_string(value))
			return false;
	return json_is_object(annotations);
}

static bool
is_icon(const json_t *icon)
{
	return json_get_text(icon, "src") != NULL;
}

static void
drop_malformed(json_t *tool)
{
	const struct {
		const char *key;
		bool keep;
	} members[] = {
		{ "title", json_is_string(json_object_get(tool, "title")) },
		{ "description", json_is_string(json_object_get(tool, "description")) },
		{ "outputSchema", schema_fault(json_object_get(tool, "outputSchema")) == NULL },
		{ "annotations", are_annotations(json_object_get(tool, "annotations")) },
		{ "icons", is_list_of(json_object_get(tool, "icons"), is_icon) },
		{ "_meta", json_is_object(json_object_get(tool, "_meta")) },
		{ "execution", false }, /* it offers tasks, which the hub does not relay */
	};

	for (size_t i = 0; i < COUNT_OF(members); i++)
		if (!members[i].keep)
			json_object_del(tool, members[i].key);
}

const char *
tool_check(json_t *tool)
{
	static const char allowed[] =
	    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-./";
	const char *name = json_get_text(tool, "name");

	if (name == NULL || name[0] == '\0' || strlen(name) > TOOL_NAME_MAX_BYTES ||
	    name[strspn(name, allowed)] != '\0')
		return "its name is not 1 to 128 letters, digits and _-./";
	drop_malformed(tool);
	return schema_fault(json_object_get(tool, "inputSchema"));
}
