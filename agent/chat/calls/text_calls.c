#include "agent/chat/calls/text_calls.h"

#include <string.h>

#include "lib/text.h"

#define FUNCTION_OPEN "<function="
#define PARAMETER_OPEN "<parameter="
#define PARAMETER_CLOSE "</parameter>"

static const struct {
	const char *open, *close;
} forms[] = {
	{ "<tool_call>", "</tool_call>" },
	{ "[TOOL_REQUEST]", "[END_TOOL_REQUEST]" },
	{ FUNCTION_OPEN, "</function>" },
};

static json_t *
call_new(json_t *name_take, json_t *arguments)
{
	if (arguments == NULL)
		return json_build("{s:o, s:s}", "name", name_take, "arguments", "{}");
	return json_build("{s:o, s:o}", "name", name_take, "arguments",
	    json_is_string(arguments) ? json_incref(arguments) : json_stringify(arguments));
}

/* <function=NAME><parameter=KEY>value</parameter>…; a value stands on lines of its own. */
static json_t *
read_tags(const char *body)
{
	const char *name = body + strlen(FUNCTION_OPEN), *at = name;
	json_t *arguments = json_object(), *call = NULL;

	while ((at = strstr(at, PARAMETER_OPEN)) != NULL) {
		const char *key = at + strlen(PARAMETER_OPEN), *value = strchr(key, '>');
		const char *end = value != NULL ? strstr(value, PARAMETER_CLOSE) : NULL;

		if (end == NULL)
			break;
		char *key_text = xstrndup(key, (size_t)(value - key));
		value += value[1] == '\n' ? 2 : 1;
		json_object_set_new(arguments, key_text,
		    json_bytes(value, (size_t)(end - value) - (end > value && end[-1] == '\n')));
		free(key_text);
		at = end;
	}
	if (at == NULL)
		call = call_new(json_bytes(name, strcspn(name, ">")), arguments);
	json_decref(arguments);
	return call;
}

static json_t *
read_body(const char *body)
{
	if (text_starts_with(body, FUNCTION_OPEN))
		return read_tags(body);

	json_t *value = json_parse_lenient(body, strlen(body)), *call = NULL;
	json_t *arguments = json_object_get(value, "arguments");

	if (json_get_text(value, "name") != NULL)
		call = call_new(json_text(json_get_text(value, "name")),
		    arguments != NULL ? arguments : json_object_get(value, "parameters"));
	json_decref(value);
	return call;
}

static const char *
find_last(const char *text, const char *wanted)
{
	const char *last = NULL;

	for (const char *at = text; (at = strstr(at, wanted)) != NULL; at++)
		last = at;
	return last;
}

json_t *
text_calls_take_last(const char *text, size_t *length)
{
	char *copy = xstrndup(text, text_trim_end(text, *length));
	json_t *call = NULL;

	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		const char *open = find_last(copy, forms[i].open);

		if (open == NULL || !text_ends_with(open + strlen(forms[i].open), forms[i].close))
			continue;
		copy[strlen(copy) - strlen(forms[i].close)] = '\0';
		call = read_body(text_starts_with(open, FUNCTION_OPEN)
			? open
			: text_skip_blanks(open + strlen(forms[i].open)));
		if (call != NULL)
			*length = text_trim_end(text, (size_t)(open - copy));
		break;
	}
	free(copy);
	return call;
}

bool
text_calls_present(const char *text)
{
	bool fenced = false;

	for (const char *line = text; line != NULL; line = strchr(line, '\n')) {
		line = text_skip_blanks(line);
		fenced ^= text_starts_with(line, "```");
		for (size_t i = 0; i < COUNT_OF(forms) && !fenced; i++)
			if (text_starts_with(line, forms[i].open))
				return true;
	}
	return false;
}
