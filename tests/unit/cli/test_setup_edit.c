/* Adding to a settings file and taking it out again gives back every byte, whatever its layout. */
#include <string.h>

#include "cli/setup/edit/json.h"
#include "lib/format/jsonc_edit.h"
#include "lib/format/toml.h"
#include "lib/format/toml_edit.h"
#include "lib/text.h"
#include "tests/unit/dice.h"
#include "tests/unit/unit.h"

#define ROUNDS 1500
#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define PICK(...) (LIST(__VA_ARGS__)[roll(COUNT_OF(LIST(__VA_ARGS__)) - 1)])

static void
roll_gap(struct buf *out)
{
	roll_text(out,
	    LIST("", " ", "\t", "\n", "\n  ", "\r\n", "/* , ] \" */", "/*\n*/", " // }, \"a\":\n"),
	    2);
}

/* Under "hooks" lies an object, and in that lists; whatever else it holds is random. */
static void
roll_container(struct buf *out, bool is_array, int depth, bool on_the_way)
{
	static const char *const keys[] = { "a", "hooks", "Before", "servers", "z" };
	size_t count = 0;

	buf_putc(out, is_array ? '[' : '{');
	for (size_t i = 0; depth < 3 && i < COUNT_OF(keys); i++) {
		bool is_hooks = on_the_way && depth == 0 && (i == 1 || i == 3);
		bool is_list = on_the_way && depth == 1 && i == 2;

		if (roll(is_hooks || is_list ? 2 : 5) != 0)
			continue;
		buf_puts(out, count++ > 0 ? "," : "");
		roll_gap(out);
		if (!is_array) {
			buf_printf(out, "\"%s\":", keys[i]);
			roll_gap(out);
		}
		if (is_hooks || is_list || roll(3) == 0)
			roll_container(out, is_list || (!is_hooks && roll(2)), depth + 1, is_hooks);
		else
			buf_puts(out, PICK("1", "null", "\"//\"", "\"\\\",}\"", "\"é\""));
		roll_gap(out);
	}
	buf_puts(out, count > 0 && roll(3) == 0 ? "," : "");
	roll_gap(out);
	buf_putc(out, is_array ? ']' : '}');
}

static json_t *
parsed(const struct draft *file)
{
	struct error err;
	json_t *root = draft_json_parse(file, &err);

	if (root == NULL)
		fail_msg("%s in\n%s", err.message, buf_text(&file->text));
	return root;
}

static json_t *
member_or_new(json_t *object, const char *key, const char *empty)
{
	if (json_object_get(object, key) == NULL)
		json_object_set_new(object, key, json_build(empty));
	return json_object_get(object, key);
}

static void
json_comes_back_in_either_order(UNUSED void **state)
{
	json_t *ours = json_build("{s:[{s:s}]}", "hooks", "command", "signalbox");
	struct error err;

	for (int round = 0; round < ROUNDS; round++) {
		struct draft file = { .path = "f", .notes = json_build("{}") };
		bool hook_first = roll(2);

		buf_puts(&file.text, PICK("", "", UTF8_BOM));
		roll_gap(&file.text);
		if (roll(10) > 0)
			roll_container(&file.text, false, 0, true);
		roll_gap(&file.text);
		char *old = xstrdup(file.text.data);
		json_t *expected = parsed(&file);
		json_t *list =
		    member_or_new(member_or_new(expected, "hooks", "{}"), "Before", "[]");
		char *index = xasprintf("%zu", json_array_size(list));

		json_array_append(list, ours);
		json_object_set(member_or_new(expected, "servers", "{}"), "signalbox", ours);
		assert_int_equal(
		    draft_json_set(&file, LIST("hooks", "Before", JSONC_END), 0, ours, &err), 0);
		assert_int_equal(
		    draft_json_set(&file, LIST("servers", "signalbox"), 0, ours, &err), 0);
		json_t *edited = parsed(&file);
		assert_true(json_equal(edited, expected));
		for (int step = 0; step < 2; step++)
			draft_json_remove(&file,
			    step != hook_first ? LIST("hooks", "Before", index)
					       : LIST("servers", "signalbox"),
			    0);
		assert_string_equal(buf_text(&file.text), old);
		assert_int_equal(json_object_size(file.notes), 0);
		json_decref(edited);
		json_decref(expected);
		json_decref(file.notes);
		buf_free(&file.text);
		free(index);
		free(old);
	}
	json_decref(ours);
}

static size_t
count_comments(const char *text)
{
	size_t count = 0;

	for (; (text = strstr(text, "*/")) != NULL; text++)
		count++;
	return count;
}

/* The person, or their client, may have laid the file out anew since. */
static void
any_element_can_be_taken_out(UNUSED void **state)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct draft file = { .path = "f" };
		struct jsonc_span span;

		roll_container(&file.text, true, 1, false);
		json_t *expected = parsed(&file);
		size_t index = roll(json_array_size(expected) + 1);
		size_t comments = count_comments(file.text.data);
		char *key = xasprintf("%zu", index);

		if (jsonc_find(&file.text, LIST(key), &span))
			comments -= count_comments(file.text.data + span.start) -
			    count_comments(file.text.data + span.end);
		json_array_remove(expected, index);
		jsonc_remove(&file.text, LIST(key));
		json_t *edited = parsed(&file);
		assert_true(json_equal(edited, expected));
		assert_int_equal(count_comments(file.text.data), comments);
		json_decref(edited);
		json_decref(expected);
		buf_free(&file.text);
		free(key);
	}
}

static void
toml_comes_back_in_either_order(UNUSED void **state)
{
	const char *const *const tables[] = { LIST("hooks", "state", "/a \"b\"/it's\\:0:0"),
		LIST("mcp_servers", "signalbox") };
	json_t *ours = json_build("{s:s, s:[s]}", "hash", "$\"\\é", "args", "mcp");
	struct error err;
	int valid = 0;

	for (int round = 0; round < ROUNDS; round++) {
		struct buf text = { 0 };
		size_t first = roll(2);

		buf_puts(&text, PICK("", "", UTF8_BOM));
		for (size_t lines = roll(6); lines > 0; lines--)
			buf_printf(&text, "%s%s",
			    PICK("", "", "  ", "# [hooks]", "a = 1", "b = '''\n\n[x]\n''' # c",
				"[hooks]", "[hooks.state]", "[hooks.state.'x:0:0']", "[[t]]",
				"[mcp_servers.x]"),
			    lines == 1 ? PICK("", "\n", "\r\n") : PICK("\n", "\r\n"));
		char *old = xstrdup(text.data);
		json_t *root = toml_parse("f", text.data, text.length, &err);

		for (size_t i = 0; i < 2; i++)
			assert_int_equal(
			    toml_set("f", &text, tables[i], ours, &err), root != NULL ? 0 : -1);
		assert_true(root == NULL ||
		    (text_starts_with(text.data, old) && text.length > strlen(old)));
		toml_set("f", &text, tables[first], NULL, &err);
		toml_set("f", &text, tables[!first], NULL, &err);
		assert_string_equal(buf_text(&text), old);
		valid += root != NULL;
		json_decref(root);
		buf_free(&text);
		free(old);
	}
	assert_in_range(valid, ROUNDS / 2, ROUNDS - 1);
	json_decref(ours);
}

static void
a_toml_key_is_renamed_where_it_stands(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "[s.\"k:1\"] # \"k:1\"\nh = \"k:1\"\n", "[s.\"k:0\"] # \"k:1\"\nh = \"k:1\"\n" },
		{ "[s]\n'k:1' = { h = 'x' }", "[s]\n'k:0' = { h = 'x' }" },
		{ "s.\"k:1\".a = 1\r\ns.'k:1'.b = 2\r\n", "s.\"k:0\".a = 1\r\ns.'k:0'.b = 2\r\n" },
		{ "s = { \"k:1\" = {} }", NULL },
	};
	struct error err;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct buf text = { 0 };

		buf_puts(&text, cases[i][0]);
		assert_int_equal(toml_rename("f", &text, LIST("s", "k:1"), "k:0", &err),
		    cases[i][1] != NULL ? 0 : -1);
		assert_string_equal(text.data, cases[i][cases[i][1] != NULL]);
		buf_free(&text);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(json_comes_back_in_either_order),
		cmocka_unit_test(any_element_can_be_taken_out),
		cmocka_unit_test(toml_comes_back_in_either_order),
		cmocka_unit_test(a_toml_key_is_renamed_where_it_stands),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
