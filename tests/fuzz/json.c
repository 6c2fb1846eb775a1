/* Our reader takes only what jansson reads the same way, and our writer writes what jansson does.
 */
#include <stdint.h>
#include <string.h>

#include "lib/json.h"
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
	char *dumped = xcheck(json_dumps(theirs, JSON_COMPACT | JSON_ENCODE_ANY));

	if (strcmp(written, dumped) != 0)
		abort();
	free(written);
	free(dumped);
	json_decref(ours);
	json_decref(theirs);
	return 0;
}
