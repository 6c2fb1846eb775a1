#include "cli/ui/ask.h"

#include <stdarg.h>
#include <unistd.h>

#include "cli/ui/print.h"
#include "lib/text.h"

bool
ask_yes_or_no(const char *format, ...)
{
	char *line = NULL;
	size_t size = 0;
	va_list args;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return false;
	va_start(args, format);
	char *question = xvasprintf(format, args);
	va_end(args);
	print_styled(stdout, STYLE_BOLD, "%s [y/N] ", question);
	free(question);
	fflush(stdout);
	if (getline(&line, &size, stdin) == -1) {
		putchar('\n');
		free(line);
		return false;
	}
	char *answer = text_to_lower(text_trimmed(line));
	bool is_yes = text_equal(answer, "y") || text_equal(answer, "yes");

	free(answer);
	free(line);
	return is_yes;
}
