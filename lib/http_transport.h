/* What lib/http/client.c and its two transports share. A transport runs none of a user's code. */
#ifndef LIB_HTTP_TRANSPORT_H
#define LIB_HTTP_TRANSPORT_H

#include "lib/http/client.h"
#include "lib/http/url.h"

#define HTTP_CONNECT_TIMEOUT_S 10
#define HTTP_MAX_IDLE_CONNECTIONS 128
/* Below the 5 s after which Node.js closes an idle connection, which could swallow a request. */
#define HTTP_MAX_IDLE_S 3

#define HTTP_MALFORMED "the reply is not valid HTTP"
#define HTTP_NO_REPLY "the connection closed without a reply"
#define HTTP_NOBODY_THERE "nothing accepts connections there"

/* Borrowed until the transport's start function returns. */
struct http_outgoing {
	const char *method, *url;
	struct url address;
	struct buf headers; /* lines that each end with CRLF */
	const char *body;   /* NULL: none */
	size_t body_length;
	bool names_host; /* among the headers */
	bool public_web;
};

/* A transport reports with these. After fetch_finish() it must not touch the fetch. */
void fetch_note_sent(struct http_fetch *fetch);
void fetch_add_header(struct http_fetch *fetch, const char *line, size_t length);
void fetch_set_status(struct http_fetch *fetch, int status);
/* Returns false once no more is wanted. */
bool fetch_add_body(struct http_fetch *fetch, const char *bytes, size_t length);
void fetch_finish(struct http_fetch *fetch, const char *failure); /* NULL: the reply is whole */

/* Until the fetch is finished, `abandon` may be called, from the loop, to end the transfer. */
void fetch_on_abandon(struct http_fetch *fetch, void (*abandon)(void *transfer), void *transfer);

/* Plain HTTP to this machine. Free it only when no transfer is left. */
struct http_loopback *http_loopback_new(struct event_base *base);
void http_loopback_free(struct http_loopback *loopback);
void http_loopback_start(
    struct http_loopback *loopback, const struct http_outgoing *request, struct http_fetch *fetch);

/* Everything else. It fails if libcurl cannot be loaded. */
struct http_curl *http_curl_new(struct event_base *base, struct error *err);
void http_curl_free(struct http_curl *transport);
void http_curl_start(
    struct http_curl *transport, const struct http_outgoing *request, struct http_fetch *fetch);

#endif
