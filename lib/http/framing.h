/*
 * Bounds the parts of a request that are not its body. evhttp limits headers, but buffers a chunk's
 * size line however long it grows, and takes any number of blank lines and extensions. This reads
 * the bytes before evhttp does.
 */
#ifndef LIB_HTTP_FRAMING_H
#define LIB_HTTP_FRAMING_H

#include <stdbool.h>
#include <stdint.h>

#include "lib/alloc.h"

#define HTTP_MAX_HEADER_BYTES KIB(64)

/* Start from { 0 } for each request. */
struct http_framing {
	enum {
		FRAMING_HEAD,
		FRAMING_CHUNKS,
		FRAMING_TRAILER,
		FRAMING_DONE,
		FRAMING_REFUSED
	} state;
	bool is_chunked;
	uint64_t data_left; /* of the present chunk */
	size_t used_bytes;  /* of the limit */
	size_t line_length;
	char line[32]; /* its start */
};

/*
 * Reads the next bytes, unless the request is done or refused. The ';' before a chunk's extension
 * becomes a blank, which is how evhttp knows one.
 */
void http_framing_feed(struct http_framing *framing, char *bytes, size_t length);

#endif
