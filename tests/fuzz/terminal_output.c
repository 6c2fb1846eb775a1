/* Any output, cut anywhere, must give the same transcript and screen, both of them plain text. */
#include <stdint.h>
#include <string.h>

#include "agent/terminal/vt/screen.h"
#include "agent/terminal/vt/transcript.h"
#include "lib/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char *
render(const char *bytes, size_t length, size_t step, int columns, int rows)
{
	struct transcript *transcript = transcript_new();
	struct screen *screen = screen_new(columns, rows);
	struct buf out = { 0 };

	for (size_t at = 0; at < length; at += step) {
		size_t piece = length - at < step ? length - at : step;

		transcript_feed(transcript, bytes + at, piece);
		screen_feed(screen, bytes + at, piece);
	}
	screen_resize(screen, rows, columns);
	screen_feed(screen, bytes, length);
	transcript_finish(transcript);
	transcript_excerpt(transcript, 0, 256, &out);
	if (out.length > 256)
		abort();
	screen_render(screen, &out);
	if (!utf8_valid(out.data, out.length) || strlen(buf_text(&out)) != out.length ||
	    strpbrk(buf_text(&out), "\x1b\r\b") != NULL)
		abort();
	screen_free(screen);
	transcript_free(transcript);
	return buf_take(&out);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 3)
		return 0;
	int columns = 2 + data[0] % 40, rows = 2 + data[1] % 40;
	char *whole = render((const char *)data + 3, size - 3, size, columns, rows);
	char *cut = render((const char *)data + 3, size - 3, 1 + data[2] % 7, columns, rows);

	if (strcmp(whole, cut) != 0)
		abort();
	free(whole);
	free(cut);
	return 0;
}
