
#include "lib/format/front_matter.h"
#include "lib/text.h"
#include "tests/unit/dice.h"
#include "tests/unit/unit.h"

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
		cmocka_unit_test(values_and_body_come_back_whole),
		cmocka_unit_test(any_text_gives_a_map_or_an_error_with_its_name),
		cmocka_unit_test(a_missing_fence_is_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
