/* A slip in a tool's chat fields would compile, and then be ignored without a word. */
#include <string.h>

#include "protocol/tools/arguments.h"
#include "protocol/tools/families.h"
#include "tests/unit/unit.h"

static void
check_chat_fields(const struct tool *tool)
{
	const struct tool_chat *chat = &tool->chat;

	assert_in_range(abs(chat->order), 0, OFFER_ORDER_MAX);
	for (const char *const *name = chat->omit; name != NULL && *name != NULL; name++)
		if (arguments_find(tool, *name) == NULL || arguments_find(tool, *name)->required)
			fail_msg("%s omits \"%s\", which is not optional", tool->name, *name);
	for (const char *const *name = chat->aliases; name != NULL && *name != NULL; name++)
		if (strpbrk(*name, "_- ") != NULL)
			fail_msg("%s: the alias \"%s\" can never match", tool->name, *name);
	for (size_t i = 0; i < COUNT_OF(chat->headings); i++)
		if (chat->headings[i].verb != NULL &&
		    arguments_find(tool, chat->headings[i].param) == NULL)
			fail_msg("%s has no \"%s\" to show", tool->name, chat->headings[i].param);
}

static void
chat_fields_name_what_exists(void **state UNUSED)
{
	for (size_t i = 0; catalog_at(i) != NULL; i++)
		check_chat_fields(catalog_at(i));
	for (const struct tool *tool = chat_own_tools; tool->name != NULL; tool++)
		check_chat_fields(tool);
}

static void
only_a_chat_finds_its_own_tools(void **state UNUSED)
{
	for (const struct tool *tool = chat_own_tools; tool->name != NULL; tool++) {
		assert_null(catalog_find(tool->name));
		assert_ptr_equal(catalog_find_for_chat(tool->name), tool);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(chat_fields_name_what_exists),
		cmocka_unit_test(only_a_chat_finds_its_own_tools),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
