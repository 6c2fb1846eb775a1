#include "lib/libcurl.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "lib/alloc.h"

/* An older one lacks the callback that stops a request from being sent twice. */
#define OLDEST_VERSION 0x075000

struct libcurl libcurl;

static const struct {
	const char *name;
	void *member;
} functions[] = {
#define LIBCURL_ENTRY(name) { "curl_" #name, (void *)&libcurl.name },
	LIBCURL_FUNCTIONS(LIBCURL_ENTRY)
};

int
libcurl_load(struct error *err)
{
	void *library = dlopen("libcurl.so.4", RTLD_NOW);
	size_t found = 0;
	char cause[200];

	if (library == NULL) {
		snprintf(cause, sizeof(cause), "%s", dlerror());
		library = dlopen("libcurl-gnutls.so.4", RTLD_NOW);
	}
	for (void *address; library != NULL && found < COUNT_OF(functions) &&
	     (address = dlsym(library, functions[found].name)) != NULL;
	     found++)
		memcpy(functions[found].member, (void *)&address, sizeof(address));
	if (found < COUNT_OF(functions) ||
	    libcurl.version_info(CURLVERSION_NOW)->version_num < OLDEST_VERSION)
		return error_set(err, ERR_FAILED,
		    "HTTPS and other machines need libcurl 7.80 or later: %s; install it (libcurl4 on Debian)",
		    library == NULL ? cause : "this one is older");
	return 0;
}
