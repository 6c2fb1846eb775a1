/* Whatever comes before a header, a patch that parses has that file as its last. */
#include <stdint.h>
#include <string.h>

#include "lib/format/patch.h"
#include "lib/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *start = xstrndup((const char *)data, size);
	char *text = xasprintf("%s\n*** Delete File: last", start);
	struct patch patch;
	struct error err;

	if (patch_parse(text, 20, &patch, &err) == 0) {
		if (!text_equal(patch.files[patch.count - 1].path, "last"))
			abort();
		for (size_t i = 0; i < patch.count; i++) {
			const struct patch_file *file = &patch.files[i];

			if (memmem(file->part, file->part_length, file->path, strlen(file->path)) ==
			    NULL)
				abort();
		}
		patch_clear(&patch);
	}
	free(text);
	free(start);
	return 0;
}
