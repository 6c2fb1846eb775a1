/* Any bytes must get an answer that fits, or none; and a stand-in must lead back to a valid name.
 */
#include <stdint.h>
#include <string.h>

#include "agent/contain/network/dns.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct dns *dns;
	unsigned char answer[DNS_ANSWER_MAX_BYTES];
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(80) };
	struct destination destination;

	if (dns == NULL)
		dns = dns_new();
	size_t length = dns_answer(dns, data, size, answer);
	if (length > sizeof(answer) || (length > 0 && memcmp(answer, data, 2) != 0))
		abort();
	if (length == 0 || answer[7] == 0)
		return 0;
	memcpy(&address.sin_addr, answer + length - 4, 4);
	destination_from_address(&destination, (struct sockaddr *)&address);
	if (strcmp(destination.text, "127.0.0.1:80") != 0 &&
	    (!dns_restore_name(dns, &destination) ||
		destination.address.any.sa_family != AF_UNSPEC))
		abort();
	return 0;
}
