#include "lib/secret.h"

#include <sha2.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

char *
secret_new(const char *prefix, size_t length)
{
	/* Without l, o, 0 and 1, since people retype the short ones. */
	static const char alphabet[] = "abcdefghijkmnpqrstuvwxyz23456789";
	char text[256];

	if (length > sizeof(text) || getentropy(text, length) == -1) {
		fputs("the system has no random numbers\n", stderr);
		abort();
	}
	for (size_t i = 0; i < length; i++)
		text[i] = alphabet[(unsigned char)text[i] % 32];
	return xasprintf("%s%.*s", prefix, (int)length, text);
}

struct digest
secret_digest(const char *text)
{
	struct digest digest;

	SHA256Data((const uint8_t *)text, strlen(text), digest.text);
	return digest;
}

bool
secret_equal(const char *a, const char *b)
{
	volatile unsigned difference = 0;

	if (a == NULL || b == NULL || strlen(a) != strlen(b))
		return false;
	for (size_t i = 0; a[i] != '\0'; i++)
		difference |= (unsigned)((unsigned char)a[i] ^ (unsigned char)b[i]);
	return difference == 0;
}
