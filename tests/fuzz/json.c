/* Our reader takes only what jansson reads the same way, and jansson reads back what we write. */
#include <stdint.h>

#include "lib/format/json.h"
#include "lib/json_read.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	json_t *ours = json_read_quickly((const char *)data, size);

	if (ours == NULL)
		return 0;
	json_t *theirs = xcheck(json_loadb((const char *)data, size,
	    JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, NULL));
	char *written = json_format(ours);
	json_t *again = json_loads(written, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);

	if (!json_equal(ours, theirs) || !json_equal(again, theirs))
		abort();
	free(written);
	json_decref(again);
	json_decref(ours);
	json_decref(theirs);
	return 0;
}
