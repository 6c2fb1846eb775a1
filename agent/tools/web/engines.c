#include "agent/tools/web/engines.h"

#include <event2/http.h>
#include <string.h>

#include "agent/tools/web/html.h"
#include "lib/base64.h"
#include "lib/text.h"

#define MAX_RESULTS 100
#define MAX_TITLE_BYTES 300
#define MAX_SNIPPET_BYTES 1000
#define MAX_URL_BYTES KIB(4)

static json_t *
cut_text(const char *text, size_t max)
{
	return json_bytes(text, utf8_cut(text, strlen(text), max));
}

static bool
is_new_address(const json_t *results, const char *url)
{
	if ((!text_starts_with(url, "https://") && !text_starts_with(url, "http://")) ||
	    strlen(url) > MAX_URL_BYTES || !text_is_printable(url))
		return false;
	for (size_t i = 0; i < json_array_size(results); i++)
		if (text_equal(json_get_text(json_array_get(results, i), "url"), url))
			return false;
	return true;
}

/* `url_take` may be NULL. */
static void
add_result(json_t *results, char *title_take, char *url_take, char *snippet_take)
{
	if (*title_take != '\0' && json_array_size(results) < MAX_RESULTS &&
	    is_new_address(results, url_take))
		json_array_append_new(results,
		    json_build("{s:o, s:o, s:o}", "title", cut_text(title_take, MAX_TITLE_BYTES),
			"url", json_text(url_take), "snippet",
			cut_text(snippet_take, MAX_SNIPPET_BYTES)));
	free(title_take);
	free(url_take);
	free(snippet_take);
}

/* The decoded value of a query parameter, if the link holds `marker` before its query; or NULL. */
static char *
redirect_parameter(const char *link, const char *marker, const char *name)
{
	const char *at = strchr(link, '?'), *found = strstr(link, marker);

	if (at == NULL || found == NULL || found > at)
		return NULL;
	for (; at != NULL; at = strchr(at + 1, '&'))
		if (text_starts_with(at + 1, name) && at[1 + strlen(name)] == '=') {
			const char *value = at + strlen(name) + 2;
			char *encoded = xstrndup(value, strcspn(value, "&#"));
			char *decoded = xcheck(evhttp_uridecode(encoded, 0, NULL));

			free(encoded);
			return decoded;
		}
	return NULL;
}

static const char *
link_of(const GumboNode *anchor)
{
	const char *link = html_attribute(anchor, "href");

	return link != NULL ? link : "";
}

static enum web_page
read_html(const struct buf *body, json_t *results,
    enum web_page (*read)(const GumboNode *page, json_t *results))
{
	GumboOptions options = kGumboDefaultOptions;

	options.max_errors = 0;
	GumboOutput *parsed = gumbo_parse_with_options(&options, buf_text(body), body->length);
	enum web_page kind = read(parsed->root, results);
	gumbo_destroy_output(&options, parsed);
	return kind;
}

/* Signs of a block count only without results, which may well be about captchas. */
static enum web_page
classify(const GumboNode *page, const json_t *results, const char *block, const char *empty_list)
{
	if (json_array_size(results) > 0)
		return WEB_PAGE_RESULTS;
	if (html_find(page, NULL, block) != NULL)
		return WEB_PAGE_BLOCKED;
	return html_find(page, NULL, empty_list) != NULL ? WEB_PAGE_RESULTS : WEB_PAGE_UNKNOWN;
}

/* In both the html and the lite layout, a result's snippet is the one before the next link. */
static enum web_page
read_duckduckgo(const GumboNode *page, json_t *results)
{
	static const char links[] = "a.result__a,a.result-link";

	for (const GumboNode *link = NULL; (link = html_find(page, link, links)) != NULL;) {
		const GumboNode *next = html_find(
		    page, link, ".result__snippet,.result-snippet,a.result__a,a.result-link");
		char *url = redirect_parameter(link_of(link), "/l/?", "uddg");

		if (url == NULL)
			url = xstrdup(link_of(link));
		if (strstr(url, "duckduckgo.com/y.js") != NULL ||
		    html_closest(link, ".result--ad,.result-sponsored") != NULL)
			*url = '\0';
		add_result(results, html_text(link, NULL), url,
		    html_text(html_matches(next, links) ? NULL : next, NULL));
	}
	return classify(page, results,
	    "#challenge-form,.anomaly-modal,.anomaly-modal__modal,.anomaly-modal__title,#anomaly-modal",
	    "#links,.no-results");
}

enum web_page
engines_read_duckduckgo(const struct buf *body, json_t *results)
{
	return read_html(body, results, read_duckduckgo);
}

/* The target of a link through /ck/a is "a1" and then base64url. */
static char *
bing_target(const char *link)
{
	char *wrapped = redirect_parameter(link, "/ck/a?", "u");
	struct buf target = { 0 };

	if (text_starts_with(wrapped, "a1")) {
		for (char *at = wrapped; (at = strpbrk(at, "-_")) != NULL;)
			*at = *at == '-' ? '+' : '/';
		base64_decode(&target, wrapped + 2, strlen(wrapped + 2));
	} else {
		buf_puts(&target, link);
	}
	if (strstr(buf_text(&target), "bing.com/aclick") != NULL)
		buf_truncate(&target, 0);
	free(wrapped);
	return buf_take(&target);
}

static enum web_page
read_bing(const GumboNode *page, json_t *results)
{
	for (const GumboNode *item = NULL; (item = html_find(page, item, "li.b_algo")) != NULL;) {
		const GumboNode *link = html_find(html_find(item, NULL, "h2"), NULL, "a");

		add_result(results, html_text(link, NULL), bing_target(link_of(link)),
		    html_text(html_find(item, NULL, "p"), ".algoSlug_icon"));
	}
	return classify(
	    page, results, ".captcha,#b_captcha,#turnstile-widget,.cf-turnstile", "#b_results");
}

enum web_page
engines_read_bing(const struct buf *body, json_t *results)
{
	return read_html(body, results, read_bing);
}

static enum web_page
read_google(const GumboNode *page, json_t *results)
{
	for (const GumboNode *title = NULL;
	     (title = html_find(page, title, "h3,a.fuLhoc")) != NULL;) {
		const GumboNode *link = html_closest(title, "a");
		const GumboNode *item = html_closest(title, "div[data-hveid],div.zMzFAb,div.g");
		const GumboNode *snippet = html_find(item, NULL, ".VwiC3b,.FrIlee");

		if (link == NULL)
			link = html_find(title, NULL, "a");
		char *url = redirect_parameter(link_of(link), "/url?", "q");
		if (url == NULL)
			url = xstrdup(link_of(link));
		if (item == NULL || html_closest(title, "#tads,#bottomads") != NULL)
			*url = '\0';
		add_result(results, html_text(title, NULL), url,
		    snippet != NULL ? html_text(snippet, NULL) : html_text(item, "a,h3,cite"));
	}
	return classify(page, results, "#captcha-form,.g-recaptcha", "#search,#rso,#topstuff");
}

enum web_page
engines_read_google(const struct buf *body, json_t *results)
{
	enum web_page kind = read_html(body, results, read_google);
	const char *text = buf_text(body);

	if (kind == WEB_PAGE_UNKNOWN &&
	    (strstr(text, "/sorry/") != NULL || strstr(text, "enablejs") != NULL ||
		strstr(text, "unusual traffic") != NULL))
		return WEB_PAGE_BLOCKED;
	return kind;
}

/* An item's `mu` is where its opaque link leads. */
static enum web_page
read_baidu(const GumboNode *page, json_t *results)
{
	for (const GumboNode *item = NULL;
	     (item = html_find(page, item, "div.c-container")) != NULL;) {
		const GumboNode *link = html_find(html_find(item, NULL, "h3"), NULL, "a");
		const char *target = html_attribute(item, "mu");

		add_result(results, html_text(link, NULL),
		    xstrdup(text_starts_with(target, "http") ? target : link_of(link)),
		    html_text(html_find(item, NULL, ".c-abstract"), NULL));
	}
	return classify(page, results, ".passMod_dialog-container", "#content_left,.nors");
}

/* Text in JSON, tidied as a page's. If it `has_markup`, its entities and tags are read as such. */
static char *
json_line(const json_t *item, const char *key, bool has_markup)
{
	char *source =
	    xasprintf("%s%s", has_markup ? "<body>" : "<plaintext>", json_get_or_empty(item, key));
	GumboOutput *parsed = gumbo_parse(source);
	char *line = html_text(parsed->root, NULL);

	gumbo_destroy_output(&kGumboDefaultOptions, parsed);
	free(source);
	return line;
}

static enum web_page
read_json_items(const json_t *items, const char *snippet_key, bool has_markup, json_t *results)
{
	size_t index;
	json_t *item;

	json_array_foreach(items, index, item)
		add_result(results, json_line(item, "title", has_markup),
		    xstrdup_or_null(json_get_text(item, "url")),
		    json_line(item, snippet_key, has_markup));
	return json_is_array(items) ? WEB_PAGE_RESULTS : WEB_PAGE_UNKNOWN;
}

/* Engines put raw control characters in their strings, which even lenient JSON forbids. */
static json_t *
parse_loosely(const struct buf *body)
{
	struct buf text = { 0 };

	for (size_t i = 0; i < body->length; i++)
		buf_putc(&text, (char)((unsigned char)body->data[i] < ' ' ? ' ' : body->data[i]));
	json_t *value = json_parse_lenient(text.data, text.length);
	buf_free(&text);
	return value;
}

enum web_page
engines_read_baidu(const struct buf *body, json_t *results)
{
	json_t *answer = parse_loosely(body);
	const json_t *entries = json_object_get(json_object_get(answer, "feed"), "entry");
	enum web_page kind = answer != NULL ? read_json_items(entries, "abs", true, results)
					    : read_html(body, results, read_baidu);

	if (json_get_integer(answer, "antiFlag", 0) == 1 ||
	    (kind == WEB_PAGE_UNKNOWN &&
		(strstr(buf_text(body), "wappass.baidu.com") != NULL ||
		    strstr(buf_text(body), "安全验证") != NULL)))
		kind = WEB_PAGE_BLOCKED;
	json_decref(answer);
	return kind;
}

enum web_page
engines_read_searxng(const struct buf *body, json_t *results)
{
	json_t *answer = parse_loosely(body);
	enum web_page kind =
	    read_json_items(json_object_get(answer, "results"), "content", false, results);

	if (json_array_size(results) == 0 &&
	    json_array_size(json_object_get(answer, "unresponsive_engines")) > 0)
		kind = WEB_PAGE_BLOCKED;
	json_decref(answer);
	return kind;
}
