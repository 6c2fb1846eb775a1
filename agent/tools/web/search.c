/* The handler of agent_web_search. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "agent/tools/common.h"
#include "agent/tools/web/engines.h"
#include "config.h"
#include "lib/http/client.h"
#include "lib/http/url.h"
#include "lib/text.h"

#define TIMEOUT_S 20
#define MAX_PAGE_BYTES MIB(4)
#define ADVICE "try another engine, or ask the user to set up SearXNG"

/* Lower-case codes, or empty. */
struct region {
	char country[4], language[4];
};

struct engine {
	const char *name, *title;
	const char *setting, *base_url, *path;
	const char *query_name;
	bool posts_form;
	void (*add_parameters)(struct buf *out, const struct region *region);
	enum web_page (*read)(const struct buf *body, json_t *results);
};

struct web_search {
	struct agent *agent;
	struct job *job;
	const json_t *arguments;
	const struct engine *engine;
	struct http_fetch *fetch;
	const struct http_response *response; /* while it is being read */
};

static void
add_for_duckduckgo(struct buf *out, const struct region *region)
{
	if (*region->country != '\0')
		buf_printf(out, "&b=&kl=%s-%s",
		    text_equal(region->country, "gb") ? "uk" : region->country, region->language);
	else
		buf_puts(out, "&b=&kl=wt-wt");
}

static void
add_locale(struct buf *out, const char *name, const struct region *region)
{
	if (*region->language != '\0')
		buf_printf(out, "&%s=%s", name, region->language);
	if (*region->country != '\0')
		buf_printf(out, "-%c%c", toupper(region->country[0]), toupper(region->country[1]));
}

static void
add_for_bing(struct buf *out, const struct region *region)
{
	buf_puts(out, "&adlt=moderate");
	add_locale(out, *region->country != '\0' ? "mkt" : "setlang", region);
}

static void
add_for_google(struct buf *out, const struct region *region)
{
	buf_puts(out, "&num=20");
	add_locale(out, "hl", region);
	if (*region->country != '\0')
		buf_printf(out, "&gl=%s", region->country);
}

static void
add_for_baidu(struct buf *out, const struct region *region UNUSED)
{
	buf_puts(out, "&rn=20&pn=0&tn=json");
}

static void
add_for_searxng(struct buf *out, const struct region *region)
{
	buf_puts(out, "&format=json");
	add_locale(out, "language", region);
}

/* clang-format off */
static const struct engine engines[] = {
	{ "duckduckgo", "DuckDuckGo", "duckduckgo_url", "https://html.duckduckgo.com", "/html/", "q", true,
	  add_for_duckduckgo, engines_read_duckduckgo },
	{ "bing", "Bing", "bing_url", "https://www.bing.com", "/search", "q", false,
	  add_for_bing, engines_read_bing },
	{ "google", "Google", "google_url", "https://www.google.com", "/search", "q", false,
	  add_for_google, engines_read_google },
	{ "baidu", "Baidu", "baidu_url", "https://www.baidu.com", "/s", "wd", false,
	  add_for_baidu, engines_read_baidu },
	{ "searxng", "SearXNG", "searxng_url", NULL, "/search", "q", false,
	  add_for_searxng, engines_read_searxng },
};
/* clang-format on */

/*
 * DuckDuckGo writes the country first (us-en), and a locale the language (zh-cn, en_US). Both are
 * taken. It is a locale if it starts with one of these and does not end in English, as uk-en does.
 */
static int
parse_region(const char *text, struct region *region, struct error *err)
{
	static const char languages[] =
	    "cs da de el en es fa fr he hi it ja ko nb nl pt ru sv uk vi zh";
	char first[4] = "", second[4] = "", *lower = xstrdup(text != NULL ? text : "");
	int end = 0;

	for (char *at = lower; *at != '\0'; at++)
		*at = (char)tolower((unsigned char)*at);
	sscanf(lower, "%3[a-z]%n%*1[-_]%3[a-z]%n", first, &end, second, &end);
	bool is_valid = lower[end] == '\0' && strlen(first) != 1 && strlen(second) != 1;
	free(lower);
	*region = (struct region){ 0 };
	if (!is_valid)
		return error_set(err, ERR_BAD_REQUEST,
		    "\"region\" must be like us-en, zh-cn or wt-wt, not \"%s\"", text);
	if (text_equal(first, "wt"))
		return 0;
	bool is_locale =
	    *second == '\0' || (strstr(languages, first) != NULL && !text_equal(second, "en"));
	memcpy(region->language, is_locale ? first : second, sizeof(first));
	memcpy(region->country, is_locale ? second : first, sizeof(first));
	if (text_equal(region->country, "uk"))
		memcpy(region->country, "gb", sizeof("gb"));
	return 0;
}

static const char *
base_url(const struct agent *agent, const struct engine *engine)
{
	const char *url = tools_text(agent->options->settings, engine->setting);

	return url != NULL ? url : engine->base_url;
}

static const struct engine *
choose_engine(const struct agent *agent, const char *name)
{
	const struct engine *searxng = &engines[COUNT_OF(engines) - 1];

	for (size_t i = 0; i < COUNT_OF(engines); i++)
		if (text_equal(engines[i].name, name))
			return &engines[i];
	return base_url(agent, searxng) != NULL ? searxng : &engines[0];
}

static json_t *
refuse_blocked(const struct engine *engine, int status, struct error *err)
{
	if (engine->base_url != NULL)
		error_set(err, ERR_FAILED,
		    "%s blocked the search (status %d): it wants a captcha or a browser; " ADVICE,
		    engine->title, status);
	else if (status == 403)
		error_set(err, ERR_FAILED,
		    "SearXNG blocked the search (status 403); add json to search.formats in its settings.yml");
	else
		error_set(err, ERR_FAILED,
		    "SearXNG or the engines behind it blocked the search (status %d); try later, or another engine",
		    status);
	return NULL;
}

static bool
is_refusal(const struct http_response *response)
{
	static const char *const signs[] = { "sorry", "captcha", "wappass", "consent",
		"challenge" };
	const char *location = http_response_header(response, "location");

	for (size_t i = 0; location != NULL && response->status / 100 == 3 && i < COUNT_OF(signs);
	     i++)
		if (memmem(location, strcspn(location, "?"), signs[i], strlen(signs[i])) != NULL)
			return true;
	return response->status == 202 || response->status == 403 || response->status == 418 ||
	    response->status == 429;
}

static json_t *
read_response(const void *input, struct error *err)
{
	const struct web_search *search = input;
	const struct http_response *response = search->response;
	const char *title = search->engine->title,
		   *location = http_response_header(response, "location");
	size_t wanted = (size_t)json_get_integer(search->arguments, "num_results", 0);
	json_t *results = json_array();
	enum web_page kind = search->engine->read(&response->body, results);

	if (kind == WEB_PAGE_BLOCKED || is_refusal(response))
		return refuse_blocked(search->engine, response->status, err);
	if (response->status / 100 == 3 && location != NULL) {
		error_set(err, ERR_FAILED,
		    "%s redirected the search to %.*s, which may be a block; try another engine, or set %s",
		    title, (int)strcspn(location, "?"), location, search->engine->setting);
		return NULL;
	}
	if (response->status != 200 || kind == WEB_PAGE_UNKNOWN) {
		error_set(err, ERR_FAILED,
		    "%s answered (status %d) with something other than results: a block, a fault or a new layout; " ADVICE,
		    title, response->status);
		return NULL;
	}
	while (json_array_size(results) > wanted)
		json_array_remove(results, wanted);
	return json_build("{s:O, s:s, s:I, s:o}", "query",
	    json_object_get(search->arguments, "query"), "engine", search->engine->name, "count",
	    (json_int_t)json_array_size(results), "results", results);
}

static void
web_search_free(void *arg)
{
	struct web_search *search = arg;

	http_fetch_cancel(search->fetch);
	free(search);
}

static void
on_response(struct http_response *response, void *arg)
{
	struct web_search *search = arg;

	search->fetch = NULL;
	struct web_search ended = *search;
	web_search_free(search);
	ended.response = response;
	if (response->ending == HTTP_COMPLETE)
		tools_offload(ended.agent, ended.job, read_response, &ended,
		    "the engine's page takes too long to read; try another engine");
	else
		job_failf(ended.job, ERR_FAILED,
		    "no answer from %s: %s; check the network, or try another engine",
		    ended.engine->title, response->failure);
}

static void
send_request(struct web_search *search, const char *base, const struct region *region)
{
	static const char *const headers[] = {
		"Content-Type: application/x-www-form-urlencoded",
		"User-Agent: Mozilla/5.0 (compatible; signalbox/" PACKAGE_VERSION ")",
		"Accept: text/html,application/json",
		NULL,
	};
	const struct engine *engine = search->engine;
	char *query = url_encode(json_get_text(search->arguments, "query"));
	struct buf url = { 0 }, form = { 0 };

	buf_printf(&form, "%s=%s", engine->query_name, query);
	engine->add_parameters(&form, region);
	buf_append(&url, base, strlen(base) - text_ends_with(base, "/"));
	if (!text_ends_with(url.data, engine->path))
		buf_puts(&url, engine->path);
	if (!engine->posts_form)
		buf_printf(&url, "?%s", form.data);
	struct url parsed;
	struct error err;
	const struct http_options options = {
		.url = url.data,
		.headers = engine->posts_form ? headers : headers + 1,
		.body = engine->posts_form ? form.data : NULL,
		.body_length = engine->posts_form ? form.length : 0,
		.timeout_s = TIMEOUT_S,
		.max_bytes = MAX_PAGE_BYTES,
		.public_web = url_parse(base, &parsed, &err) == -1 || !url_is_loopback(&parsed),
	};
	search->fetch = http_fetch_start(search->agent->http, &options, on_response, search);
	buf_free(&url);
	buf_free(&form);
	free(query);
}

static void
web_search_run(struct agent *agent, struct job *job, const json_t *arguments)
{
	const struct engine *engine = choose_engine(agent, json_get_text(arguments, "engine"));
	const char *base = base_url(agent, engine);
	struct region region;
	struct error err;

	if (base == NULL) {
		job_failf(
		    job, ERR_FAILED, "SearXNG is not set up (searxng_url); use another engine");
	} else if (parse_region(json_get_text(arguments, "region"), &region, &err) == -1) {
		job_fail(job, &err);
	} else if (job_take_slot(job)) {
		struct web_search *search = xmalloc(sizeof(*search));

		*search = (struct web_search){
			.agent = agent, .job = job, .arguments = arguments, .engine = engine
		};
		send_request(search, base, &region);
		job_on_abandoned(job, web_search_free, search);
	}
}

static const struct handler handlers[] = {
	{ .name = "agent_web_search", .run = web_search_run },
	{ 0 },
};

const struct agent_part web_search_part = { .tools = handlers };
