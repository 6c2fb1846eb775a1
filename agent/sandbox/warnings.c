#include "agent/sandbox/warnings.h"

void
warnings_add(json_t *warnings, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *sentence = xvasprintf(format, args);
	va_end(args);
	json_array_append_new(warnings, json_text(sentence));
	free(sentence);
}
