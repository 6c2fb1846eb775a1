/*
 * evhttp refuses an oversized or malformed request before any handler sees it, with an HTML page,
 * and closes so abruptly that a client still uploading gets a reset. This swaps the page for our
 * JSON error, and discards the rest of the upload so that the client can read it.
 */
#ifndef LIB_HTTP_LINGER_H
#define LIB_HTTP_LINGER_H

struct bufferevent;

void http_linger_watch(struct bufferevent *socket);

/* Says the same of a request that evhttp would go on reading. The caller closes the connection. */
void http_linger_refuse(struct bufferevent *socket);

/* Stops discarding, before the loop is freed. */
void http_linger_close_all(void);

#endif
