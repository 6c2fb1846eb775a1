/* Any bytes, cut anywhere, must read as the same answer, and as text that JSON can hold. */
#include <stdint.h>
#include <string.h>

#include "agent/chat/calls/text_calls.h"
#include "agent/models/stream.h"
#include "lib/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void
add_text(struct buf *seen, const struct buf *text)
{
	if (strlen(buf_text(text)) != text->length || !utf8_valid(buf_text(text), text->length))
		abort();
	buf_printf(seen, "%zu:%s", text->length, buf_text(text));
}

static char *
read_in_steps(const char *data, size_t size, size_t step)
{
	struct stream stream = { 0 };
	struct buf seen = { 0 };

	for (size_t at = 0; at < size; at += step)
		stream_feed(&stream, data + at, size - at < step ? size - at : step);
	stream_end(&stream);
	add_text(&seen, &stream.text);
	add_text(&seen, &stream.thinking);
	for (size_t i = 0; i < stream.call_count; i++) {
		add_text(&seen, &stream.calls[i].id);
		add_text(&seen, &stream.calls[i].name);
		add_text(&seen, &stream.calls[i].arguments);
	}
	buf_printf(&seen, "%d%d%d%s", stream.finished, stream.hit_limit, stream.damaged,
	    stream.error != NULL ? stream.error : "");
	stream_clear(&stream);
	return buf_take(&seen);
}

static void
read_markup(const char *data, size_t size)
{
	char *text = xstrndup(data, size);
	size_t length = strlen(text);
	json_t *call;

	for (size_t before = length; (call = text_calls_take_last(text, &length)) != NULL;
	     before = length) {
		if (length >= before)
			abort();
		json_decref(call);
	}
	text_calls_present(text);
	free(text);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *whole = read_in_steps((const char *)data, size, size + 1);
	char *pieces = read_in_steps((const char *)data, size, 1 + size % 7);

	if (strcmp(whole, pieces) != 0)
		abort();
	free(whole);
	free(pieces);
	read_markup((const char *)data, size);
	return 0;
}
