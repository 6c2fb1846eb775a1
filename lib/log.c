#include "lib/log.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "lib/text.h"

static const char *program_name;

void
log_set_name(const char *name)
{
	program_name = name;
}

void
log_line(const char *format, ...)
{
	struct buf line = { 0 };
	va_list args;

	va_start(args, format);
	char *text = xvasprintf(format, args);
	va_end(args);

	buf_printf(
	    &line, "%s: ", program_name != NULL ? program_name : program_invocation_short_name);
	text_escape(&line, text, strlen(text));
	buf_putc(&line, '\n');
	fputs(line.data, stderr);
	buf_free(&line);
	free(text);
}
