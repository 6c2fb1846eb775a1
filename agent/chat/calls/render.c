#include "agent/chat/calls/render.h"

#include <string.h>

#include "lib/text.h"

#define FOOTER_BYTES 500 /* so that what a tool has capped itself is not cut again */

static void
put_string(struct buf *out, const json_t *string)
{
	const char *bytes = json_string_value(string);

	for (size_t i = 0; i < json_string_length(string); i++)
		buf_append(out, bytes[i] != '\0' ? &bytes[i] : "\\0", bytes[i] != '\0' ? 1 : 2);
}

static void
start_line(struct buf *out)
{
	if (out->length > 0 && out->data[out->length - 1] != '\n')
		buf_putc(out, '\n');
}

static void
render_json(const json_t *result, struct buf *out)
{
	if (json_is_string(result)) {
		put_string(out, result);
		return;
	}
	json_t *copy = json_copy((json_t *)result);
	json_object_del(copy, "success");
	json_object_del(copy, "memory_file");
	json_object_del(copy, "diff");

	char *text = json_format(copy);
	buf_puts(out, text);
	free(text);
	json_decref(copy);
}

static void
render_file(const json_t *result, struct buf *out)
{
	json_int_t offset = json_get_integer(result, "offset", 0), lines = 1;
	json_int_t total = json_get_integer(result, "total_lines", 0);

	put_string(out, json_object_get(result, "content"));
	for (size_t i = 0; i < out->length; i++)
		lines += out->data[i] == '\n';
	if (json_get_bool(result, "truncated", false) && offset + lines < total)
		buf_printf(out, "\n[Lines %lld-%lld of %lld. For more, use offset %lld.]",
		    offset + 1, offset + lines, total, offset + lines);
	else if (json_get_bool(result, "truncated", false))
		buf_puts(out, "\n[The rest of this line is left out.]");
	else if (out->length == 0)
		buf_printf(
		    out, "[Nothing here: the file has %lld line%s.]", total, text_plural(total));
}

static void
render_edit(const json_t *result, struct buf *out)
{
	buf_printf(out, "Edited %s.", json_get_or_empty(result, "path"));
}

static void
render_command(const json_t *result, struct buf *out)
{
	put_string(out, json_object_get(result, "stdout"));
	if (json_string_length(json_object_get(result, "stderr")) > 0) {
		start_line(out);
		buf_puts(out, "[stderr]\n");
		put_string(out, json_object_get(result, "stderr"));
	}
	start_line(out);
	if (json_get_bool(result, "timed_out", false))
		buf_puts(out, "[timed out]");
	else
		buf_printf(out, "[exit code %lld]", json_get_integer(result, "exit_code", 0));
}

static void
render_skill(const json_t *result, struct buf *out)
{
	if (text_equal(json_get_text(result, "type"), "markdown"))
		buf_printf(out, "[The skill at %s says:]\n%s", json_get_or_empty(result, "path"),
		    json_get_or_empty(result, "stdout"));
	else
		render_command(result, out);
}

static void
render_search(const json_t *result, struct buf *out)
{
	json_t *match;
	size_t i;

	json_array_foreach(json_object_get(result, "matches"), i, match) {
		buf_puts(out,
		    json_is_string(match) ? json_string_value(match)
					  : json_get_or_empty(match, "path"));
		if (json_is_integer(json_object_get(match, "line")))
			buf_printf(out, ":%lld: %s", json_get_integer(match, "line", 0),
			    json_get_or_empty(match, "text"));
		buf_putc(out, '\n');
	}
	if (json_get_bool(result, "truncated", false))
		buf_puts(out, "[There are more; narrow the search.]");
	else if (out->length == 0)
		buf_puts(out, "[No matches.]");
}

static void
render_terminal(const json_t *result, struct buf *out)
{
	if (!json_is_object(result)) {
		render_json(result, out);
		return;
	}
	json_t *rest = json_copy((json_t *)result);
	put_string(out, json_object_get(result, "output"));
	start_line(out);
	json_object_del(rest, "output");
	json_object_del(rest, "running");
	render_json(rest, out);
	json_decref(rest);
}

static void
render_blocks(const json_t *result, struct buf *out)
{
	json_t *block;
	size_t i;

	json_array_foreach(json_object_get(result, "content"), i, block) {
		const json_t *resource = json_object_get(block, "resource");
		const json_t *text = json_object_get(resource != NULL ? resource : block, "text");

		start_line(out);
		if (text != NULL)
			put_string(out, text);
		else
			buf_printf(out, "[%s, not shown %s]", json_get_or_empty(block, "type"),
			    json_get_or_empty(block, "uri"));
	}
	if (out->length == 0)
		render_json(result, out);
}

void
results_render(const char *tool, const json_t *result, size_t max, struct buf *out)
{
	static const struct {
		const char *tool;
		void (*render)(const json_t *result, struct buf *out);
	} renderers[] = {
		{ "agent_read_file", render_file },
		{ "agent_edit_file", render_edit },
		{ "agent_execute_command", render_command },
		{ "agent_run_skill", render_skill },
		{ "agent_search", render_search },
		{ "terminal_exec", render_terminal },
		{ "terminal_read", render_terminal },
		{ "workspace_call", render_blocks },
	};
	void (*render)(const json_t *, struct buf *) = render_json;
	struct buf whole = { 0 };

	for (size_t i = 0; i < COUNT_OF(renderers); i++)
		if (text_equal(renderers[i].tool, tool))
			render = renderers[i].render;
	render(result, &whole);
	if (render != render_json && render != render_terminal &&
	    json_get_text(result, "note") != NULL)
		buf_printf(&whole, "\n[%s]", json_get_text(result, "note"));
	text_clip(out, buf_text(&whole), whole.length, max + FOOTER_BYTES);
	buf_free(&whole);
}
