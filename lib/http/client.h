/*
 * All outgoing HTTP, through libcurl. A request is sent at most once, and redirects are not
 * followed. One with the header "Connection: close" has a connection to itself.
 *
 * No callback runs inside http_fetch_start() or after http_fetch_cancel(). The fetch dies when
 * `done` is entered, so `done` first clears its owner's pointer. Any callback may cancel any fetch.
 */
#ifndef LIB_HTTP_CLIENT_H
#define LIB_HTTP_CLIENT_H

#include "lib/format/json.h"

struct event_base;
struct http_client;
struct http_fetch;

enum http_ending {
	HTTP_COMPLETE, /* a whole reply came, of whatever status */
	HTTP_FAILED,
	HTTP_TIMED_OUT,
	HTTP_TOO_LARGE,
};

/* Borrowed for the length of a callback. */
struct http_response {
	enum http_ending ending;
	bool sent;           /* false: the server certainly got nothing */
	const char *failure; /* why it is not complete */
	int status;
	struct buf body;
	struct buf headers; /* each lower-case name, and then its value, ends with a NUL */
};

/* Everything is copied. */
struct http_options {
	const char *method; /* default: POST with a body, else GET */
	const char *url;
	const char *bearer;
	/* "Name: value", ending with NULL. One with a line break fails the fetch. */
	const char *const *headers;
	const json_t *json; /* the body, with its Content-Type; or else: */
	const char *body;
	size_t body_length;
	double timeout_s; /* for all of it; 0: none */
	size_t max_bytes; /* of the body, or of what `progress` leaves in it; 0: 64 MiB */
	bool public_web;  /* obey the proxy variables, and accept compression */
	bool takes_turns; /* a large body waits for room in the budget (lib/budget.h) */
	/* Optional: runs after the headers, then as the body grows, which it may consume. */
	void (*progress)(struct http_response *response, void *arg);
};

struct http_client *http_client_new(struct event_base *base);

/* Cancels what is under way. */
void http_client_free(struct http_client *client);

/* `done` may be NULL. */
struct http_fetch *http_fetch_start(struct http_client *client, const struct http_options *options,
    void (*done)(struct http_response *response, void *arg), void *arg);

/* Whether its body waits for a turn, so that it is we who are not reading. */
bool http_fetch_waits(const struct http_fetch *fetch);

/* Returns whether anything may have been sent. Harmless on NULL. */
bool http_fetch_cancel(struct http_fetch *fetch);

/* The last value of a header, whose name is given in lower case, or NULL. */
const char *http_response_header(const struct http_response *response, const char *name);

/* Steps through the headers, from `*cursor` 0. Returns false after the last. */
bool http_response_next_header(
    const struct http_response *response, size_t *cursor, const char **name, const char **value);

/* Whether the body is server-sent events, by its Content-Type. */
bool http_is_event_stream(const struct http_response *response);

/* The body of a complete reply as new JSON, or NULL if it is not that. */
json_t *http_response_json(const struct http_response *response);

#endif
