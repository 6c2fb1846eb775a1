/* Any text, masked with any secret file's values known, must stay text and restore to itself. */
#include <stdint.h>
#include <string.h>

#include "agent/mask/masker.h"
#include "agent/mask/sources.h"
#include "lib/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const paths[] = { "/.env", "/.npmrc", "/.pgpass", "/.netrc", "/a.pem",
		"/a.key", "/.mcp.json", "/.git/config", "/secrets/a" };

	if (size < 2)
		return 0;
	struct masker *masker = masker_new();
	struct buf file = { 0 }, text = { 0 }, masked = { 0 }, restored = { 0 };
	struct error err;

	buf_append(&file, data + 2, (size - 2) * data[1] / UINT8_MAX);
	sources_add_file(
	    masker_values(masker), paths[data[0] % COUNT_OF(paths)], &file, VALUE_IN_PIECES);
	sources_add_variable(
	    masker_values(masker), data[0] & 64 ? "A_TOKEN" : "A", buf_text(&file));
	utf8_repair(&text, (const char *)data + 2, size - 2);
	struct masker_text whole = { buf_text(&text), text.length };

	if (masker_apply(masker, &whole, &masked) &&
	    (!utf8_valid(masked.data, masked.length) ||
		(masker_restore(masker, &text, masked.data, masked.length, &restored, &err) == 0
			? restored.length != text.length ||
			    memcmp(restored.data, text.data, text.length) != 0
			: !masker_finds_mask(text.data, text.length))))
		abort();
	whole.start = utf8_cut(whole.bytes, whole.length, data[1]);
	whole.is_screen = true;
	if (masker_apply(masker, &whole, &masked) && !utf8_valid(masked.data, masked.length))
		abort();
	buf_free(&file);
	buf_free(&text);
	buf_free(&masked);
	buf_free(&restored);
	masker_free(masker);
	return 0;
}
