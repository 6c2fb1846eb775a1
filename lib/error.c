#include "lib/error.h"

#include <string.h>

#include "lib/text.h"

static const struct {
	const char *name;
	int status;
} codes[] = {
	[ERR_FAILED] = { "tool_failed", 422 },
	[ERR_BAD_REQUEST] = { "bad_request", 400 },
	[ERR_UNAUTHORIZED] = { "unauthorized", 401 },
	[ERR_DENIED] = { "denied", 403 },
	[ERR_FORBIDDEN] = { "forbidden", 403 },
	[ERR_UNKNOWN_WORKSPACE] = { "unknown_workspace", 404 },
	[ERR_UNKNOWN_TOOL] = { "unknown_tool", 404 },
	[ERR_NOT_FOUND] = { "not_found", 404 },
	[ERR_BAD_METHOD] = { "bad_method", 405 },
	[ERR_NAME_TAKEN] = { "name_taken", 409 },
	[ERR_CONFLICT] = { "conflict", 409 },
	[ERR_TOO_LARGE] = { "too_large", 413 },
	[ERR_UNREACHABLE] = { "unreachable", 502 },
	[ERR_OUTCOME_UNKNOWN] = { "outcome_unknown", 502 },
	[ERR_BUSY] = { "busy", 503 },
	[ERR_TIMEOUT] = { "timeout", 504 },
	[ERR_MODEL_FAILED] = { "model_failed", 422 },
};

void
error_vset(struct error *err, enum error_code code, const char *format, va_list args)
{
	char *message = xvasprintf(format, args);
	size_t length = utf8_cut(message, strlen(message), sizeof(err->message) - 1);

	memcpy(err->message, message, length);
	err->message[length] = '\0';
	err->code = code;
	free(message);
}

int
error_set(struct error *err, enum error_code code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	error_vset(err, code, format, args);
	va_end(args);
	return -1;
}

const char *
error_code_name(enum error_code code)
{
	return codes[code].name;
}

int
error_code_status(enum error_code code)
{
	return codes[code].status;
}

enum error_code
error_code_from_name(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(codes); i++)
		if (text_equal(name, codes[i].name))
			return (enum error_code)i;
	return ERR_FAILED;
}
