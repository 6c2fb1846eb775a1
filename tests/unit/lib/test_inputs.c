/* Paths, YAML and tool arguments, on generated input. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/format/front_matter.h"
#include "lib/format/yaml.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/tools/arguments.h"
#include "tests/unit/dice.h"
#include "tests/unit/scratch.h"
#include "tests/unit/unit.h"

static void
assert_leads_to(const char *folder, const char *path, const char *expected)
{
	char *whole = path_absolute(path, folder, "/nonexistent");
	char *real = path_resolve(whole);

	if (expected == NULL)
		assert_null(real);
	else
		assert_string_equal(real, expected);
	free(real);
	free(whole);
}

static void
paths_lead_where_the_kernel_says(void **state)
{
	static const char *const links[][2] = { { "up", ".." }, { "d/back", "../d" },
		{ "deep", "d/e" }, { "loop", "loop" }, { "dangling", "/nonexistent/x" } };
	static const char *const steps[] = { "d/", "e/", "up/", "back/", "deep/", "../", "./", "/",
		NULL };
	const char *folder = *state;
	int compared = 0;

	assert_int_equal(mkdir("d", 0700) | mkdir("d/e", 0700), 0);
	for (size_t i = 0; i < COUNT_OF(links); i++)
		assert_int_equal(symlink(links[i][1], links[i][0]), 0);
	for (int round = 0; round < 5000; round++) {
		struct buf path = { 0 };
		buf_puts(&path, "./");
		roll_text(&path, steps, 6);
		char *real = realpath(path.data, NULL);
		if (real != NULL)
			assert_leads_to(folder, path.data, real);
		compared += real != NULL;
		free(real);
		buf_free(&path);
	}
	assert_true(compared > 1000);
	assert_leads_to(folder, "dangling/../y", "/nonexistent/y");
	assert_leads_to(folder, "missing/../dangling", "/nonexistent/x");
	assert_leads_to(folder, "~/x", "/nonexistent/x");
	assert_leads_to(folder, "loop", NULL);
	assert_leads_to(folder, "/proc/self/cwd/d", NULL);
}

static void
yaml_loads_or_names_a_line(void **state UNUSED)
{
	static const char *const pieces[] = { "a: ", "b: ", "- ", "\n", "\r\n", "  ", "x", "[", "]",
		"{", "}", ", ", "'", "\"", "\\b", "&r ", "*r", "---\n", "#", "\t", "\xff", "? ",
		NULL };
	int loaded = 0;

	for (int round = 0; round < 20000; round++) {
		struct buf text = { 0 };
		struct error err;
		struct node root;

		roll_text(&text, pieces, 10);
		if (node_parse("f", text.data, text.length, &root, &err) == 0) {
			for (size_t i = 0; root.kind == NODE_MAP && i < root.count; i++)
				assert_ptr_equal(
				    node_find(&root, root.items[i].key), &root.items[i]);
			assert_true(root.text == NULL || strchr(root.text, '\b') == NULL);
			node_clear(&root);
			loaded++;
		} else {
			char *end;
			assert_true(text_starts_with(err.message, "f:"));
			assert_in_range(strtol(err.message + 2, &end, 10), 1, 12);
			assert_true(text_starts_with(end, ": "));
		}
		buf_free(&text);
	}
	assert_in_range(loaded, 1000, 19000);
}

/* The agent checks what the hub has checked, so a second check must change nothing. */
static void
checked_arguments_are_a_fixed_point(void **state UNUSED)
{
	static const char values[] =
	    "[null, true, \"false\", 0, 2, 2.5, 5.0, -1, 1e300, \"\", \"7\", \"x\", \"ENTER\","
	    "\"a\\u0000b\", [], [\"x\"], [1], {}, {\"A\": \"b\"}, {\"A=\": \"b\"}]";
	struct error err;
	json_t *choices = json_parse(values, strlen(values), &err);
	const struct tool *tool;

	for (size_t i = 0; (tool = catalog_at(i)) != NULL; i++) {
		int accepted = 0;
		for (int round = 0; round < 4000; round++) {
			json_t *given = json_object();
			for (const struct param *param = tool->params; param->name != NULL; param++)
				if (param->required || roll(3) == 0)
					json_object_set(given, param->name,
					    json_array_get(
						choices, roll(json_array_size(choices))));
			json_t *checked = arguments_check(tool, given, &err);
			json_t *again =
			    checked != NULL ? arguments_check(tool, checked, &err) : NULL;
			assert_true(checked == NULL || json_equal(checked, again));
			accepted += checked != NULL;
			json_decref(again);
			json_decref(checked);
			json_decref(given);
		}
		assert_true(accepted > 0 || (tool->traits & TOOL_INTERNAL));
	}
	json_decref(choices);
}

static void
values_and_body_come_back_whole(void **state UNUSED)
{
	static const char *const blanks[] = { "\n", " \n", "\r\n", NULL };
	static const char *const fences[] = { "---\n", "--- \n", "---\r\n" };
	static const char *const words[] = { "a", "é", ": b", "'", "---", " c", NULL };
	static const char *const lines[] = { "text\n", "---\n", "\n", "key: value", NULL };

	for (int i = 0; i < 5000; i++) {
		struct buf text = { 0 }, value = { 0 }, body = { 0 };
		struct node root;
		struct error err;
		int line = 2;

		roll_text(&text, blanks, 2);
		for (size_t at = 0; at < text.length; at++)
			line += text.data[at] == '\n';
		buf_puts(&value, "x");
		roll_text(&value, words, 4);
		roll_text(&body, lines, 3);
		buf_printf(&text, "%skey: %s\n%s%s", fences[i % 3], value.data, fences[roll(3)],
		    body.data);

		const char *found = front_matter_parse("f", text.data, &root, &err);
		if (found == NULL)
			fail_msg("%s: %s", text.data, err.message);
		assert_string_equal(found, body.data);
		assert_int_equal(node_find(&root, "key")->line, line);
		json_t *json = node_to_json(&root);
		assert_string_equal(json_get_text(json, "key"), value.data);
		json_decref(json);
		node_clear(&root);
		buf_free(&text);
		buf_free(&value);
		buf_free(&body);
	}
}

static void
any_text_gives_a_map_or_an_error_with_its_name(void **state UNUSED)
{
	static const char *const pieces[] = { "---\n", "---\n", "---", "\n", "a: ", "- ", "b", "[",
		"\"", " ", "*", NULL };

	for (int i = 0; i < 20000; i++) {
		struct buf text = { 0 };
		struct node root;
		struct error err;

		roll_text(&text, pieces, 8);
		const char *body = front_matter_parse("f", text.data, &root, &err);
		if (body == NULL) {
			assert_true(text_starts_with(err.message, "f:"));
		} else {
			assert_true(root.kind == NODE_MAP || root.kind == NODE_EMPTY);
			assert_true(body >= text.data && body <= text.data + text.length);
		}
		node_clear(&root);
		buf_free(&text);
	}
}

static void
a_missing_fence_is_an_error(void **state UNUSED)
{
	struct node root;
	struct error err;

	assert_null(front_matter_parse("f", "---\na: b\n----\n", &root, &err));
	assert_string_equal(err.message, "f:1: the front matter has no closing ---");
	assert_string_equal(front_matter_parse("f", "a\n---\nb\n", &root, &err), "a\n---\nb\n");
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(paths_lead_where_the_kernel_says),
		cmocka_unit_test(yaml_loads_or_names_a_line),
		cmocka_unit_test(checked_arguments_are_a_fixed_point),
		cmocka_unit_test(values_and_body_come_back_whole),
		cmocka_unit_test(any_text_gives_a_map_or_an_error_with_its_name),
		cmocka_unit_test(a_missing_fence_is_an_error),
	};

	return cmocka_run_group_tests(tests, enter_scratch, remove_scratch);
}
