#include <string.h>

#include "agent/spawn/search_path.h"
#include "agent/spawn/variables.h"
#include "lib/text.h"
#include "tests/unit/dice.h"
#include "tests/unit/unit.h"

static bool
is_projects(const char *entry, const void *arg UNUSED)
{
	return *entry != '/' || text_starts_with(entry, "/ws");
}

static char *
join(const char *own, const char *given, const char *returned)
{
	return search_path_join(&(struct search_paths){ own, given, returned, is_projects });
}

static void
test_joined_paths(void **state UNUSED)
{
	static const char *const cases[][4] = {
		{ "/usr/bin:/bin", "/usr/bin", "/nvm:/usr/local/bin:/usr/bin:/go",
		    "/nvm:/usr/local/bin:/usr/bin:/go:/bin" },
		{ "/ws/venv:/own:/usr/bin", "/own:/usr/bin", "/nvm:/nvm:/usr/bin",
		    "/ws/venv:/nvm:/own:/usr/bin" },
		/* The person chose these after their shell had started. */
		{ "/new:/old:/usr/bin", "/new:/old:/usr/bin", "/old:/new:/old:/usr/bin",
		    "/new:/old:/usr/bin" },
		{ "/usr/bin:/nvm", "/usr/bin:/nvm", "/nvm:/usr/bin", "/nvm:/usr/bin:/nvm" },
		{ "/link:/usr/bin", "/real:/usr/bin", "/real:/usr/bin", "/link:/usr/bin" },
		{ "/usr/bin", "/usr/bin", ".:bin::/usr/bin", "/usr/bin" },
		{ "/own", "/own", "/own:/usr/bin", "/own:/usr/bin" },
		{ "", "/usr/bin", "", "" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		char *joined = join(cases[i][0], cases[i][1], cases[i][2]);

		assert_string_equal(joined, cases[i][3]);
		free(joined);
	}
}

static void
assert_holds_entries(const char *joined, const char *path, bool relative_too)
{
	char *list = xasprintf(":%s:", joined), *entries = xstrdup(path), *rest = entries;

	for (const char *entry; (entry = strsep(&rest, ":")) != NULL;) {
		char *wanted = xasprintf(":%s:", entry);

		if ((relative_too || *entry == '/') && strstr(list, wanted) == NULL)
			fail_msg("%s of %s is not in %s", entry, path, joined);
		free(wanted);
	}
	free(entries);
	free(list);
}

static void
test_no_entry_is_lost(void **state UNUSED)
{
	static const char *const pieces[] = { "/a:", "/ab:", "/ws:", "/usr/bin:", "/bin:", ":",
		".:", "/a", NULL };

	for (int round = 0; round < 5000; round++) {
		struct buf own = { 0 }, returned = { 0 };

		roll_text(&own, pieces, 6);
		roll_text(&returned, pieces, 6);
		char *joined = join(own.data, own.data, returned.data);
		char *same = join(own.data, own.data, own.data);

		assert_holds_entries(joined, own.data, true);
		assert_holds_entries(joined, returned.data, false);
		assert_string_equal(same, own.data);
		free(joined);
		free(same);
		buf_free(&own);
		buf_free(&returned);
	}
}

static void
test_only_a_whole_report_counts(void **state UNUSED)
{
	static const char text[] = "A=1\0__sb_end=\0B=x=\ny\0=z\0plain\0C=\xff\0__sb_end=\0D=3\0";
	const size_t first_end = sizeof("A=1\0__sb_end="),
		     second_end = sizeof(text) - sizeof("D=3\0");

	for (size_t length = 0; length < sizeof(text); length++) {
		json_t *variables = variables_parse(text, length);
		char *shown = variables != NULL ? json_format(variables) : xstrdup("none");

		assert_string_equal(shown,
		    length < first_end        ? "none"
			: length < second_end ? "{\"A\":\"1\"}"
					      : "{\"B\":\"x=\\ny\"}");
		free(shown);
		json_decref(variables);
	}
}

static void
test_too_many_variables(void **state UNUSED)
{
	struct buf text = { 0 };

	for (int i = 0; i <= VARIABLES_MAX; i++) {
		buf_printf(&text, "V%d=", i);
		buf_putc(&text, '\0');
	}
	buf_puts(&text, "__sb_end=");
	json_t *variables = variables_parse(text.data, text.length + 1);
	assert_int_equal(json_object_size(variables), VARIABLES_MAX);
	json_decref(variables);
	buf_free(&text);
}

static void
test_what_an_envrc_adds_leads_a_clients_path(void **state UNUSED)
{
	char *path = search_path_rebase("/ws/bin:/nvm:/usr/bin", "/nvm:/usr/bin", "/venv:/bin");

	assert_string_equal(path, "/ws/bin:/venv:/bin");
	free(path);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_joined_paths),
		cmocka_unit_test(test_no_entry_is_lost),
		cmocka_unit_test(test_what_an_envrc_adds_leads_a_clients_path),
		cmocka_unit_test(test_only_a_whole_report_counts),
		cmocka_unit_test(test_too_many_variables),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
