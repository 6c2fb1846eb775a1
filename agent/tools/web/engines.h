/* What each search engine answers, read into results. Outside input: run it in a worker. */
#ifndef AGENT_TOOLS_WEB_ENGINES_H
#define AGENT_TOOLS_WEB_ENGINES_H

#include "lib/buf.h"
#include "lib/format/json.h"

enum web_page {
	WEB_PAGE_RESULTS, /* perhaps none */
	WEB_PAGE_BLOCKED,
	WEB_PAGE_UNKNOWN, /* nothing that looks like a list of results, not even an empty one */
};

/* Each appends {title, url, snippet}, without advertisements, repeats or links but http(s). */
enum web_page engines_read_duckduckgo(const struct buf *body, json_t *results);
enum web_page engines_read_bing(const struct buf *body, json_t *results);
enum web_page engines_read_google(const struct buf *body, json_t *results);
enum web_page engines_read_baidu(const struct buf *body, json_t *results);
enum web_page engines_read_searxng(const struct buf *body, json_t *results);

#endif
