#include "cli/chat/calls.h"

#include <string.h>

#include "cli/chat/text.h"
#include "cli/ui/print_call.h"
#include "lib/text.h"
#include "protocol/tools/catalog.h"

#define OUTPUT_LINES 5
#define DIFF_LINES 60
#define WRITTEN_LINES 12
#define SUCCESS_FOOTER "[exit code 0]"

static int
indent_of(const json_t *event)
{
	return json_object_get(event, "task") != NULL ? 2 : 0;
}

void
chat_show_call(FILE *to, const json_t *call)
{
	const json_t *arguments = json_object_get(call, "arguments");
	const char *name = json_get_or_empty(call, "tool");
	const struct tool *tool = catalog_find_for_chat(name);
	const struct tool_heading *heading = tool_heading(tool, arguments);
	const char *verb = heading != NULL ? heading->verb : name;
	const char *subject = heading != NULL ? json_get_text(arguments, heading->param) : NULL;

	if (tool_has_chat_trait(tool, CHAT_SILENT))
		return;

	char *all =
	    json_object_size(arguments) > 0 && subject == NULL ? json_format(arguments) : NULL;
	int used = print_styled(to, STYLE_BOLD, "%*s● %s ", indent_of(call), "", verb);
	chat_text_line(to, STYLE_PLAIN, (size_t)used, "%s",
	    subject != NULL   ? subject
		: all != NULL ? all
			      : "");
	free(all);
}

static size_t
count_lines(const char *text)
{
	size_t lines = 0;

	for (; *text != '\0'; text++)
		lines += *text == '\n' || text[1] == '\0';
	return lines;
}

static const char *
skip_lines(const char *text, size_t lines)
{
	for (; lines > 0 && *text != '\0'; text++)
		lines -= *text == '\n';
	return text;
}

static void
show_line(FILE *to, int indent, enum style style, const char *line)
{
	int used = print_styled(to, STYLE_DIM, "%*s  │ ", indent, "");

	chat_text_line(to, style, (size_t)used, "%.*s", (int)strcspn(line, "\r\n"), line);
}

static void
show_omission(FILE *to, int indent, size_t lines)
{
	chat_text_line(to, STYLE_DIM, 0, "%*s  │ … %zu more lines", indent, "", lines);
}

/* With `tail`, the last lines too: a command's verdict comes at its end. */
static void
show_lines(FILE *to, int indent, enum style style, const char *text, size_t head, size_t tail)
{
	size_t lines = count_lines(text),
	       omitted = lines > head + tail + 1 ? lines - head - tail : 0;

	for (size_t i = 0; i < lines; i++, text = skip_lines(text, 1)) {
		if (omitted > 0 && i == head)
			show_omission(to, indent, omitted);
		if (i < head || i >= head + omitted)
			show_line(to, indent, style, text);
	}
}

static void
show_changes(FILE *to, const char *diff)
{
	if (text_starts_with(diff, "--- "))
		diff = skip_lines(diff, 2);

	const char *rest = skip_lines(diff, DIFF_LINES);
	struct buf spaced = { 0 };

	for (const char *at = diff; at < rest; at++)
		buf_append(&spaced, *at == '\t' ? "    " : at, *at == '\t' ? 4 : 1);

	json_t *shown = json_take_buf(&spaced);
	print_call_diff(to, shown);
	if (*rest != '\0')
		show_omission(to, 0, count_lines(rest));
	json_decref(shown);
}

void
chat_show_result(FILE *to, const json_t *call, const json_t *result, bool diff_was_shown)
{
	const struct tool *tool = catalog_find_for_chat(json_get_text(result, "tool"));
	const char *diff = json_get_text(result, "diff");
	const char *written = json_get_text(json_object_get(call, "arguments"), "content");
	char *output = xstrdup(json_get_or_empty(result, "output"));
	int indent = indent_of(result);

	if (text_ends_with(output, SUCCESS_FOOTER))
		output[strlen(output) - strlen(SUCCESS_FOOTER)] = '\0';
	if (json_get_text(result, "code") != NULL) {
		size_t length = (size_t)(skip_lines(output, OUTPUT_LINES) - output);

		chat_text_paragraph(to, STYLE_RED, NULL, output, utf8_cut(output, length, KIB(1)));
	} else if (diff != NULL) {
		if (!diff_was_shown)
			show_changes(to, diff);
	} else if (tool_has_chat_trait(tool, CHAT_WRITES_CONTENT) && written != NULL) {
		if (!diff_was_shown)
			show_lines(to, indent, STYLE_GREEN, written, WRITTEN_LINES, 0);
	} else if (!tool_has_chat_trait(tool, CHAT_SILENT) &&
	    !tool_has_chat_trait(tool, CHAT_READS_FILE)) {
		show_lines(to, indent, json_get_bool(result, "ok", true) ? STYLE_DIM : STYLE_RED,
		    output, 2, OUTPUT_LINES - 2);
	}
	free(output);
}

size_t
chat_count_completed(const json_t *todos)
{
	size_t completed = 0;

	for (size_t i = 0; i < json_array_size(todos); i++)
		completed +=
		    text_equal(json_get_text(json_array_get(todos, i), "status"), "completed");
	return completed;
}

void
chat_show_todos(FILE *to, const json_t *todos)
{
	json_t *todo;
	size_t i;

	chat_text_line(to, STYLE_BOLD, 0, "● Todo %zu/%zu", chat_count_completed(todos),
	    json_array_size(todos));
	json_array_foreach(todos, i, todo) {
		bool is_done = text_equal(json_get_text(todo, "status"), "completed");
		bool is_current = text_equal(json_get_text(todo, "status"), "in_progress");

		chat_text_line(to,
		    is_done          ? STYLE_DIM
			: is_current ? STYLE_AMBER
				     : STYLE_PLAIN,
		    0, "  [%c] %s",
		    is_done          ? 'x'
			: is_current ? '>'
				     : ' ',
		    json_get_or_empty(todo, "content"));
	}
}
