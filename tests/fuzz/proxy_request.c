/* Any bytes must give a destination that a card can show as it is, whatever follows the request. */
#include <stdint.h>
#include <string.h>

#include "agent/contain/network/proxy_request.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct proxy_request whole = { 0 }, alone = { 0 };
	long used = proxy_request_parse((const char *)data, size, &whole);
	const char *host = whole.destination.text;

	if (used > 0 &&
	    ((size_t)used > size || whole.destination.port < 1 ||
		host[strspn(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.:[]")] != '\0' ||
		proxy_request_parse((const char *)data, (size_t)used - 1, &alone) != 0 ||
		proxy_request_parse((const char *)data, (size_t)used, &alone) != used ||
		strcmp(host, alone.destination.text) != 0))
		abort();
	buf_free(&whole.head);
	buf_free(&alone.head);
	return 0;
}
