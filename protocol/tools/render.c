#include "protocol/tools/render.h"

#include "lib/text.h"

#define FOOTER_BYTES 500 /* so that what a tool has capped itself is not cut again */

void
render_string(struct buf *out, const json_t *string)
{
	const char *bytes = json_string_value(string);

	for (size_t i = 0; i < json_string_length(string); i++)
		buf_append(out, bytes[i] != '\0' ? &bytes[i] : "\\0", bytes[i] != '\0' ? 1 : 2);
}

void
render_start_line(struct buf *out)
{
	if (out->length > 0 && out->data[out->length - 1] != '\n')
		buf_putc(out, '\n');
}

void
render_json(const json_t *result, struct buf *out)
{
	if (json_is_string(result)) {
		render_string(out, result);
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

void
render_note(const json_t *result, struct buf *out)
{
	if (json_get_text(result, "note") != NULL)
		buf_printf(out, "\n[%s]", json_get_text(result, "note"));
}

void
render_result(const struct tool *tool, const json_t *result, size_t max, struct buf *out)
{
	struct buf whole = { 0 };

	(tool->chat.render != NULL ? tool->chat.render : render_json)(result, &whole);
	text_clip(out, buf_text(&whole), whole.length, max + FOOTER_BYTES);
	buf_free(&whole);
}
