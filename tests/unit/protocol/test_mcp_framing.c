#include <string.h>

#include "protocol/mcp/framing.h"
#include "protocol/mcp/http.h"
#include "tests/unit/unit.h"

#define MAX_BYTES 40

static size_t
random_below(size_t bound)
{
	static uint64_t state = 2026;

	state = state * 6364136223846793005U + 1442695040888963407U;
	return (size_t)(state >> 33) % bound;
}

static void
make_lines(struct buf *input, struct buf *expected)
{
	for (size_t count = 1 + random_below(12); count > 0; count--) {
		size_t length = random_below(2 * MAX_BYTES), start = input->length;

		for (size_t i = 0; i < length; i++)
			buf_putc(input, (char)('a' + random_below(26)));
		if (length > MAX_BYTES)
			buf_puts(expected, "(too long)");
		else if (length > 0)
			buf_printf(expected, "[%s]", input->data + start);
		buf_putc(input, '\n');
	}
}

static void
lines_do_not_depend_on_how_the_input_is_cut(void **state UNUSED)
{
	for (int round = 0; round < 2000; round++) {
		struct buf input = { 0 }, expected = { 0 }, seen = { 0 };
		struct mcp_lines lines = { 0 };
		enum mcp_line kind;
		const char *line;
		size_t length;

		make_lines(&input, &expected);
		for (size_t at = 0, step; at < input.length; at += step) {
			step = 1 + random_below(input.length - at);
			mcp_lines_feed(&lines, input.data + at, step);
			while ((kind = mcp_lines_next(&lines, MAX_BYTES, &line, &length)) !=
			    MCP_LINE_NONE)
				if (kind == MCP_LINE_READY)
					buf_printf(&seen, "[%.*s]", (int)length, line);
				else
					buf_puts(&seen, "(too long)");
			assert_true(lines.input.length <= MAX_BYTES);
		}
		assert_string_equal(buf_text(&seen), buf_text(&expected));
		mcp_lines_clear(&lines);
		buf_free(&input);
		buf_free(&expected);
		buf_free(&seen);
	}
}

static void
assert_result(const char *written, const char *expected)
{
	char *text = xasprintf("{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":%s}\r", written);
	json_t *messages = mcp_parse_messages(text, strlen(text));

	assert_int_equal(json_array_size(messages), 1);
	char *result = json_format(json_object_get(json_array_get(messages, 0), "result"));
	assert_string_equal(result, expected);
	json_decref(messages);
	free(result);
	free(text);
}

static void
a_flaw_in_a_result_does_not_cost_the_result(void **state UNUSED)
{
	assert_result("\"a\xff!\"", "\"a\xef\xbf\xbd!\"");
	assert_result("\"\\ud83d\\ude00\\ud83d\"", "\"\xf0\x9f\x98\x80\xef\xbf\xbd\"");
	assert_result("\"\\\\ud83d\\ude00\"", "\"\\\\ud83d\xef\xbf\xbd\"");
	assert_result("100000000000000000000", "100000000000000000000");
}

static void
only_json_rpc_counts_as_a_message(void **state UNUSED)
{
	static const char *const junk[] = { "", "Listening on stdio", "{}", "[]", "7",
		"{\"level\":\"info\",\"method\":\"GET\"}",
		"[{\"jsonrpc\":\"2.0\",\"method\":\"a\"},1]" };
	static const char batch[] =
	    "[{\"jsonrpc\":\"2.0\",\"method\":\"a\"},{\"jsonrpc\":\"2.0\",\"id\":0,\"result\":{}}]";
	json_t *messages = mcp_parse_messages(batch, strlen(batch));

	assert_int_equal(json_array_size(messages), 2);
	json_decref(messages);
	for (size_t i = 0; i < COUNT_OF(junk); i++)
		assert_null(mcp_parse_messages(junk[i], strlen(junk[i])));
}

static void
headers_mirror_a_stateless_call(void **state UNUSED)
{
	json_t *call = json_build("{s:s, s:{s:s, s:{s:s, s:{s:i}, s:n}}}", "method", "tools/call",
	    "params", "name", "find", "arguments", "region", "a\r\nb", "page", "size", 5, "none");
	json_t *schema = json_build("{s:{s:{s:s}, s:{s:{s:{s:s}}}, s:{s:s}}}", "properties",
	    "region", "x-mcp-header", "Region", "page", "properties", "size", "x-mcp-header",
	    "Size", "none", "x-mcp-header", "None");
	json_t *headers = mcp_stateless_headers(call, schema);
	char *text = json_format(headers);

	assert_string_equal(text,
	    "{\"MCP-Protocol-Version\":\"2026-07-28\",\"Mcp-Method\":\"tools/call\",\"Mcp-Name\":\"find\","
	    "\"Mcp-Param-Region\":\"=?base64?YQ0KYg==?=\",\"Mcp-Param-Size\":\"5\"}");
	free(text);
	json_decref(headers);
	json_decref(schema);
	json_decref(call);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lines_do_not_depend_on_how_the_input_is_cut),
		cmocka_unit_test(a_flaw_in_a_result_does_not_cost_the_result),
		cmocka_unit_test(only_json_rpc_counts_as_a_message),
		cmocka_unit_test(headers_mirror_a_stateless_call),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
