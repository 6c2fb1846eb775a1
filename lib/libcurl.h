/*
 * libcurl, loaded when it is first needed. With the thirty libraries behind it, it would double
 * the memory of a process that speaks only to this machine, and slow each start and each fork.
 */
#ifndef LIB_LIBCURL_H
#define LIB_LIBCURL_H

#include <curl/curl.h>

#include "lib/error.h"

/* clang-format off */
#define LIBCURL_FUNCTIONS(X) \
	X(easy_cleanup) X(easy_getinfo) X(easy_init) X(easy_setopt) X(easy_strerror) \
	X(global_cleanup) X(global_init) X(multi_add_handle) X(multi_assign) X(multi_cleanup) \
	X(multi_info_read) X(multi_init) X(multi_remove_handle) X(multi_setopt) \
	X(multi_socket_action) X(slist_append) X(slist_free_all) X(version_info)
/* clang-format on */

/* curl_easy_init() is libcurl.easy_init(), and so on, once libcurl_load() has succeeded. */
extern struct libcurl {
#define LIBCURL_MEMBER(name) __typeof__(curl_##name) *(name);
	LIBCURL_FUNCTIONS(LIBCURL_MEMBER)
} libcurl;

int libcurl_load(struct error *err);

#endif
