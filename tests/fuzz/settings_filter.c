/* Any text must be filtered to no more than it was, and its references must be found safely. */
#include <stdint.h>
#include <string.h>

#include "agent/contain/reach/settings.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void
check_reference(void *arg UNUSED, const char *path, bool is_settings UNUSED)
{
	if (*path == '\0' || strchr(path, '\n') != NULL)
		abort();
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = xstrndup((const char *)data, size);
	struct buf out = { 0 };

	settings_filter(&out, "/config", text);
	if (out.length > size)
		abort();
	settings_references(text, check_reference, NULL);
	buf_free(&out);
	free(text);
	return 0;
}
