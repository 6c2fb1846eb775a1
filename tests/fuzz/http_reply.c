/* A reply reads the same whether it comes at once or byte by byte. */
#include <string.h>

#include "lib/http_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void
on_bytes(void *seen, const char *bytes, size_t length)
{
	buf_append(seen, bytes, length);
}

static void
on_head_done(void *seen, int status)
{
	buf_printf(seen, "%d", status);
}

static struct buf
read_in_steps(const char *bytes, size_t size, size_t step)
{
	struct buf seen = { 0 };
	struct http_reader reader = { on_bytes, on_head_done, on_bytes, &seen };

	for (size_t at = 0; at < size; at += step)
		http_reader_feed(&reader, bytes + at, step);
	http_reader_end(&reader);
	buf_printf(&seen, "%d %d", (int)reader.state, reader.reusable);
	http_reader_clear(&reader);
	return seen;
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct buf whole = read_in_steps((const char *)data, size, size);
	struct buf split = read_in_steps((const char *)data, size, 1);

	if (whole.length != split.length || memcmp(whole.data, split.data, whole.length) != 0)
		abort();
	buf_free(&whole);
	buf_free(&split);
	return 0;
}
