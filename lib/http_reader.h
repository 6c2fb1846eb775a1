/* Takes an HTTP/1 reply apart as its bytes arrive. Start from `{ 0 }`, and set the callbacks. */
#ifndef LIB_HTTP_READER_H
#define LIB_HTTP_READER_H

#include <stdbool.h>
#include <stdint.h>

#include "lib/buf.h"

#define HTTP_READER_MAX_HEAD_BYTES KIB(256)

enum http_reader_state {
	HTTP_READER_STATUS,
	HTTP_READER_HEADERS,
	HTTP_READER_BODY,
	HTTP_READER_BODY_UNTIL_CLOSE,
	HTTP_READER_CHUNK_SIZE,
	HTTP_READER_CHUNK,
	HTTP_READER_CHUNK_END,
	HTTP_READER_TRAILERS,
	HTTP_READER_DONE,
	HTTP_READER_MALFORMED,
};

struct http_reader {
	/* An interim (1xx) reply reaches none of these. `header` gets the whole line. */
	void (*header)(void *arg, const char *line, size_t length);
	void (*head_done)(void *arg, int status);
	void (*body)(void *arg, const char *bytes, size_t length);
	void *arg;
	bool answers_head; /* the request's method was HEAD */

	enum http_reader_state state;
	bool reusable; /* once done: the connection can carry another request */

	int status;
	bool has_length, chunked;
	uint64_t remaining;
	size_t framing_bytes;
	struct buf line;
};

void http_reader_feed(struct http_reader *reader, const char *bytes, size_t length);

/* The connection was closed in good order, which ends a reply that states no length. */
void http_reader_end(struct http_reader *reader);

void http_reader_clear(struct http_reader *reader);

#endif
