#include "cli/ui/print.h"

#include <ctype.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "lib/text.h"

#define MAX_COLUMNS 12

bool
print_has_colour(FILE *to)
{
	const char *no_colour = getenv("NO_COLOR");

	return (no_colour == NULL || *no_colour == '\0') && !text_equal(getenv("TERM"), "dumb") &&
	    isatty(fileno(to));
}

static int
columns_of(const char *text)
{
	return (int)utf8_count(text, strlen(text));
}

const char *
print_style_code(enum style style)
{
	static const char *const codes[] = { [STYLE_BOLD] = "1",
		[STYLE_DIM] = "2",
		[STYLE_GREEN] = "32",
		[STYLE_AMBER] = "33",
		[STYLE_RED] = "31",
		[STYLE_MARKED] = "1;4;33" };

	return codes[style];
}

int
print_styled(FILE *to, enum style style, const char *format, ...)
{
	bool ends_line = text_ends_with(format, "\n");
	va_list args;

	va_start(args, format);
	char *text = xvasprintf(format, args);
	va_end(args);
	if (ends_line)
		text[strlen(text) - 1] = '\0';

	char *escaped = text_escaped(text, SIZE_MAX);
	if (style != STYLE_PLAIN && print_has_colour(to))
		fprintf(to, "\033[%sm%s\033[0m", print_style_code(style), escaped);
	else
		fputs(escaped, to);
	if (ends_line)
		fputc('\n', to);
	int columns = columns_of(escaped);
	free(escaped);
	free(text);
	return columns;
}

enum style
print_style_of(const char *verdict)
{
	return text_equal(verdict, "allow")  ? STYLE_GREEN
	    : text_equal(verdict, "confirm") ? STYLE_AMBER
					     : STYLE_RED;
}

char *
print_time_of(const char *timestamp, bool with_date)
{
	struct tm parts = { 0 };
	char text[64];

	if (strptime(timestamp, "%Y-%m-%dT%H:%M:%S", &parts) == NULL)
		return xstrdup(timestamp);
	time_t seconds = timegm(&parts);
	localtime_r(&seconds, &parts);
	return xstrndup(text, strftime(text, sizeof(text), with_date ? "%F %T" : "%T", &parts));
}

/* JSON escapes C0 controls but not C1, nor what is invisible: those are escaped here. */
static void
write_json(const json_t *value, size_t flags)
{
	char *text = json_format_as(value, flags);
	size_t length = strlen(text);

	for (size_t at = 0, size; at < length; at += size) {
		uint32_t codepoint;
		size = utf8_decode(text + at, length - at, &codepoint);
		if (size == 0)
			break;
		if (codepoint == '\n' || !unicode_is_invisible(codepoint))
			fwrite(text + at, 1, size, stdout);
		else if (codepoint <= 0xffff)
			printf("\\u%04x", codepoint);
		else
			printf("\\u%04x\\u%04x", 0xd7c0 + (codepoint >> 10),
			    0xdc00 + (codepoint & 0x3ff));
	}
	putchar('\n');
	free(text);
}

void
print_json(const json_t *value)
{
	write_json(value, JSON_INDENT(2));
}

void
print_json_line(const json_t *value)
{
	write_json(value, JSON_COMPACT);
}

static char *
cell_text(const json_t *row, const char *key, bool is_last)
{
	const json_t *value = json_object_get(row, key);

	if (row == NULL) {
		const char *noun = text_starts_with(key, "has_") ? key + strlen("has_") : key;
		char *heading = xstrndup(noun, strcspn(noun, "_"));
		for (char *letter = heading; *letter != '\0'; letter++)
			*letter = (char)toupper((unsigned char)*letter);
		return heading;
	}
	if (json_is_string(value) && text_ends_with(key, "_at"))
		return print_time_of(json_string_value(value), true);
	if (json_is_string(value))
		return text_escaped(json_string_value(value), is_last ? KIB(8) : 400);
	if (json_is_boolean(value))
		return xstrdup(json_is_true(value) ? "yes" : "no");
	return json_is_number(value) ? json_format(value) : xstrdup("-");
}

void
print_table(const json_t *rows, const char *const *keys)
{
	int widths[MAX_COLUMNS] = { 0 };

	/* The first pass measures, and line 0 is the heading. */
	for (int pass = 0; pass < 2; pass++) {
		for (size_t line = 0; line <= json_array_size(rows); line++) {
			for (size_t i = 0; i < MAX_COLUMNS && keys[i] != NULL; i++) {
				char *cell =
				    cell_text(line > 0 ? json_array_get(rows, line - 1) : NULL,
					keys[i], keys[i + 1] == NULL);
				int width = columns_of(cell);
				if (pass == 0) {
					widths[i] = width > widths[i] ? width : widths[i];
				} else {
					print_styled(stdout, line == 0 ? STYLE_DIM : STYLE_PLAIN,
					    "%s", cell);
					printf("%*s",
					    keys[i + 1] != NULL ? widths[i] - width + 2 : 0,
					    keys[i + 1] != NULL ? "" : "\n");
				}
				free(cell);
			}
		}
	}
}

void
print_warnings(const char *subject, const json_t *warnings)
{
	for (size_t i = 0; i < json_array_size(warnings); i++) {
		const char *warning = json_string_value(json_array_get(warnings, i));
		print_styled(stdout, STYLE_AMBER, "%s%s%s\n", subject, *subject != '\0' ? ": " : "",
		    warning != NULL ? warning : "");
	}
}

void
print_reply_status(const json_t *reply)
{
	const char *note = json_get_text(reply, "note");

	print_styled(stdout, STYLE_PLAIN, "%s%s%s\n", json_get_or_empty(reply, "status"),
	    note != NULL ? "; " : "", note != NULL ? note : "");
}
