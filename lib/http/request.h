/*
 * Reading a request that lib/http/server.h has accepted, and answering it.
 *
 * A handler ends each request once, with a reply or http_stream_end(), and the request is freed
 * then. To end it after the handler has returned, set http_on_hangup() first.
 */
#ifndef LIB_HTTP_REQUEST_H
#define LIB_HTTP_REQUEST_H

#include "lib/format/json.h"

#define HTTP_MAX_BODY_BYTES MIB(16)

struct http_request;

/* These are borrowed until the request ends. A header or query value may be NULL. */
const char *http_method(const struct http_request *request);
const char *http_path(const struct http_request *request); /* still percent-encoded */
const char *http_header(const struct http_request *request, const char *name);
const char *http_query(const struct http_request *request, const char *name);
const char *http_bearer(const struct http_request *request);
const char *http_body(const struct http_request *request, size_t *length);

/* Calls `visit` with each header as it came. */
void http_each_header(const struct http_request *request,
    void (*visit)(const char *name, const char *value, void *arg), void *arg);

/* The body as any new JSON value. */
json_t *http_body_json(const struct http_request *request, struct error *err);

/* The body as a new JSON object, whatever its Content-Type. An empty body is {}. */
json_t *http_body_object(const struct http_request *request, struct error *err);

/*
 * Whether the client is a process of this machine and of our own user, and not one that `excludes`
 * knows by its socket. A yes holds for the rest of the connection.
 */
bool http_from_own_user(
    struct http_request *request, bool (*excludes)(const void *arg, ino_t socket), const void *arg);

/* If the client goes away, `hung_up` runs and the request is freed: do not end it. */
void http_on_hangup(struct http_request *request, void (*hung_up)(void *arg), void *arg);

/* Whether it has gone, though the loop may not have noticed yet. This costs a system call. */
bool http_has_hung_up(const struct http_request *request);

void http_add_header(struct http_request *request, const char *name, const char *value);
void http_reply(
    struct http_request *request, int status, const char *type, const void *body, size_t length);
void http_reply_json(struct http_request *request, int status, json_t *value_take);

/* {"error": sentence, "code": name}, with the code's status. */
void http_reply_error(struct http_request *request, const struct error *err);
void http_reply_errorf(struct http_request *request, enum error_code code, const char *format, ...)
    PRINTF_LIKE(3, 4);

/*
 * Server-sent events. `name` may be NULL, and a NULL value sends a comment that keeps the
 * connection alive. A reader that lags too far is cut off, and reported as a hang-up later.
 */
void http_stream_start(struct http_request *request);
void http_stream_event(struct http_request *request, const char *name, const json_t *value);
void http_stream_write(struct http_request *request, const char *bytes, size_t length);
void http_stream_end(struct http_request *request);

/* Starts a reply of another type, to be sent in pieces with http_stream_write(). */
void http_stream_start_as(struct http_request *request, const char *type);

/* Sends such a comment from time to time, until the request ends. */
void http_stream_keep_alive(struct http_request *request, int every_s);

#endif
