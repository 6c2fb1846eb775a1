#include <stdio.h>
#include <string.h>

#include "agent/tools/web/engines.h"
#include "lib/os/file.h"
#include "lib/text.h"
#include "tests/unit/dice.h"
#include "tests/unit/unit.h"

typedef enum web_page reader(const struct buf *body, json_t *results);

static const struct {
	const char *file;
	reader *read;
} pages[] = {
	{ "duckduckgo.html", engines_read_duckduckgo },
	{ "duckduckgo-lite.html", engines_read_duckduckgo },
	{ "bing.html", engines_read_bing },
	{ "google.html", engines_read_google },
	{ "baidu.html", engines_read_baidu },
	{ "baidu.json", engines_read_baidu },
	{ "searxng.json", engines_read_searxng },
};

static struct buf
load(const char *name)
{
	char *path = xasprintf("%s/tests/pages/%s", getenv("SOURCE_ROOT"), name);
	struct buf body = { 0 };
	struct error err;

	assert_int_equal(file_read(path, MIB(1), &body, &err), 0);
	free(path);
	return body;
}

static void
every_layout_gives_the_same_results(void **state UNUSED)
{
	for (size_t i = 0; i < COUNT_OF(pages); i++) {
		struct buf body = load(pages[i].file);
		json_t *results = json_array();

		assert_int_equal(pages[i].read(&body, results), WEB_PAGE_RESULTS);
		char *text = json_format(results);
		assert_string_equal(text,
		    "[{\"title\":\"Fish & chips\",\"url\":\"https://one.example/a?x=1&y=%20\",\"snippet\":\"Crisp, hot and 中文.\"},"
		    "{\"title\":\"Captcha\",\"url\":\"https://two.example/\",\"snippet\":\"\"}]");
		free(text);
		json_decref(results);
		buf_free(&body);
	}
}

static void
a_block_is_never_an_empty_list(void **state UNUSED)
{
	static const struct {
		reader *read;
		const char *body;
		enum web_page kind;
	} examples[] = {
		{ engines_read_duckduckgo, "<div id=links><form id=challenge-form></form></div>",
		    WEB_PAGE_BLOCKED },
		{ engines_read_duckduckgo, "<div class='anomaly-modal__title'>Ducks?</div>",
		    WEB_PAGE_BLOCKED },
		{ engines_read_duckduckgo, "<div id=links><div class=no-results></div></div>",
		    WEB_PAGE_RESULTS },
		{ engines_read_duckduckgo, "<h1>Sign in to the hotel's network</h1>",
		    WEB_PAGE_UNKNOWN },
		{ engines_read_bing, "<div class=captcha></div>", WEB_PAGE_BLOCKED },
		{ engines_read_bing, "<ol id=b_results><li class=b_no>None</ol>",
		    WEB_PAGE_RESULTS },
		{ engines_read_bing, "", WEB_PAGE_UNKNOWN },
		{ engines_read_google, "<a href='/sorry/index'>here</a>", WEB_PAGE_BLOCKED },
		{ engines_read_google,
		    "<noscript><a href='/httpservice/retry/enablejs'>x</a></noscript>",
		    WEB_PAGE_BLOCKED },
		{ engines_read_baidu, "{\"antiFlag\": 1}", WEB_PAGE_BLOCKED },
		{ engines_read_baidu, "<title>百度安全验证</title>", WEB_PAGE_BLOCKED },
		{ engines_read_baidu, "{\"feed\": {\"entry\": [{}]}}", WEB_PAGE_RESULTS },
		{ engines_read_searxng,
		    "{\"results\": [], \"unresponsive_engines\": [[\"a\", \"CAPTCHA\"]]}",
		    WEB_PAGE_BLOCKED },
		{ engines_read_searxng, "{\"results\": []}", WEB_PAGE_RESULTS },
		{ engines_read_searxng, "{\"query\": \"\\ud83d \xff \n\", \"results\": []}",
		    WEB_PAGE_RESULTS },
		{ engines_read_searxng, "<html>", WEB_PAGE_UNKNOWN },
	};

	for (size_t i = 0; i < COUNT_OF(examples); i++) {
		const struct buf body = { (char *)examples[i].body, strlen(examples[i].body) };
		json_t *results = json_array();

		if (examples[i].read(&body, results) != examples[i].kind ||
		    json_array_size(results) > 0)
			fail_msg("%s", examples[i].body);
		json_decref(results);
	}
}

static void
a_damaged_page_gives_only_sound_results(void **state UNUSED)
{
	static const char damage[] = "<>\"'&%/= \x1b\xff\0{}";
	size_t seen = 0;

	for (size_t i = 0; i < 3000; i++) {
		struct buf body = load(pages[i % COUNT_OF(pages)].file);
		json_t *results = json_array(), *result;
		size_t index;

		for (size_t left = roll(6); left > 0; left--)
			body.data[roll(body.length)] = damage[roll(sizeof(damage))];
		if (roll(4) == 0)
			buf_truncate(&body, roll(body.length));
		pages[i % COUNT_OF(pages)].read(&body, results);
		json_array_foreach(results, index, result) {
			assert_true(text_starts_with(json_get_text(result, "url"), "http"));
			assert_true(text_is_printable(json_get_text(result, "url")));
			assert_true(text_is_printable(json_get_text(result, "title")));
			assert_true(text_is_printable(json_get_text(result, "snippet")));
			seen++;
		}
		json_decref(results);
		buf_free(&body);
	}
	assert_true(seen > 1000);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_layout_gives_the_same_results),
		cmocka_unit_test(a_block_is_never_an_empty_list),
		cmocka_unit_test(a_damaged_page_gives_only_sound_results),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
