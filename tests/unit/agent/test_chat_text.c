/* The chat's parsers: completion streams, calls left in text, and command templates. */
#include <string.h>

#include "agent/chat/calls/text_calls.h"
#include "agent/chat/defs/template.h"
#include "agent/models/model_error.h"
#include "agent/models/stream.h"
#include "lib/os/file.h"
#include "lib/shell_words.h"
#include "lib/text.h"
#include "tests/unit/dice.h"
#include "tests/unit/unit.h"

#define ROUNDS 2000

static const char *const awkward[] = { "a", " ", "\n", "ü", "🙂", "<", "</", "</think", "<think",
	"\"", "\\", "{", "}", "data: ", "[DONE]", NULL };

static void
feed_in_random_pieces(struct stream *stream, const struct buf *wire)
{
	for (size_t at = 0, step; at < wire->length; at += step) {
		step = 1 + roll(wire->length - at < 40 ? wire->length - at : 40);
		stream_feed(stream, wire->data + at, step);
	}
	stream_end(stream);
}

static void
read_capture(const char *name, struct stream *stream)
{
	char *path = xasprintf("%s/tests/cases/chat/%s.txt", getenv("SOURCE_ROOT"), name);
	struct buf wire = { 0 };
	struct error err;

	stream_clear(stream);
	assert_int_equal(file_read(path, MIB(1), &wire, &err), 0);
	feed_in_random_pieces(stream, &wire);
	buf_free(&wire);
	free(path);
}

static void
reads_what_llama_server_sent(void **state UNUSED)
{
	struct stream stream = { 0 };

	read_capture("text", &stream);
	assert_string_equal(stream.text.data, "Hello from the tiny model.");
	assert_true(stream.closed && !stream.hit_limit && !stream.damaged);

	read_capture("reasoning-tool", &stream);
	assert_string_equal(stream.thinking.data, "Let me ponder this.\n");
	assert_int_equal(stream.call_count, 1);
	assert_string_equal(stream.calls[0].arguments.data, "{\"path\": \"notes.txt\"}");
	assert_int_equal(stream.cached_tokens, 193);

	read_capture("think-inline", &stream);
	assert_non_null(strstr(stream.thinking.data, "Let me ponder this."));
	assert_null(strstr(buf_text(&stream.text), "think>"));

	read_capture("length-in-arguments", &stream);
	assert_true(stream.hit_limit && stream.call_count == 1);
	read_capture("length-in-reasoning", &stream);
	assert_true(stream.hit_limit && stream.text.length == 0);

	read_capture("overflow", &stream);
	assert_true(model_error_is_overflow(stream.error));
	assert_int_equal(stream.context_length, 4096);

	read_capture("call-without-tools", &stream);
	size_t length = stream.text.length;
	json_t *call = text_calls_take_last(stream.text.data, &length);
	assert_string_equal(json_get_text(call, "arguments"), "{\"path\":\"notes.txt\"}");
	json_decref(call);
	stream_clear(&stream);
}

/* Sends `text` a few characters at a time, as content or as the arguments of call `index`. */
static void
send_in_deltas(struct buf *wire, const char *text, int index)
{
	for (size_t left = strlen(text), step; left > 0; text += step, left -= step) {
		step = utf8_cut(text, left, 4 + roll(5) * roll(2));

		json_t *delta = index < 0
		    ? json_build("{s:s%}", "content", text, step)
		    : json_build("{s:[{s:i, s:{s:s%}}]}", "tool_calls", "index", index, "function",
			  "arguments", text, step);
		char *line = json_format_as(delta, roll(2) ? JSON_ENSURE_ASCII : 0);

		buf_printf(wire, "data:%s{\"choices\":[{\"delta\":%s}]}%s", roll(2) ? " " : "",
		    line, roll(2) ? "\n\n" : "\r\n\r\n");
		free(line);
		json_decref(delta);
	}
}

static void
an_answer_survives_any_cutting(void **state UNUSED)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct buf thinking = { 0 }, text = { 0 }, arguments = { 0 }, wire = { 0 };
		struct stream stream = { 0 };

		roll_text(&thinking, awkward, 8);
		buf_puts(&text, "x");
		roll_text(&text, awkward, 8);
		roll_text(&arguments, awkward, 8);
		buf_puts(&arguments, "x");

		char *content = xasprintf(" <think>%s</think>\n%s", thinking.data, text.data);
		send_in_deltas(&wire, content, -1);
		send_in_deltas(&wire, arguments.data, 0);
		send_in_deltas(&wire, text.data, 1);
		feed_in_random_pieces(&stream, &wire);
		assert_string_equal(buf_text(&stream.thinking), thinking.data);
		assert_string_equal(stream.text.data, text.data);
		assert_string_equal(stream.calls[0].arguments.data, arguments.data);
		assert_string_equal(stream.calls[1].arguments.data, text.data);
		assert_false(stream.damaged || stream.finished);
		stream_clear(&stream);
		free(content);
		buf_free(&thinking);
		buf_free(&text);
		buf_free(&arguments);
		buf_free(&wire);
	}
}

static void
broken_characters_do_not_lose_the_event(void **state UNUSED)
{
	static const char wire[] =
	    "data: {\"choices\":[{\"delta\":{\"content\":\"a\\ud83d \\\\ud83d \xff\\u0000\\ud83d\\ude42\"}}]}\n";
	struct stream stream = { 0 };

	stream_feed(&stream, wire, strlen(wire));
	assert_string_equal(buf_text(&stream.text), "a\uFFFD \\ud83d \uFFFD🙂");
	stream_clear(&stream);
}

static void
an_endless_line_is_refused(void **state UNUSED)
{
	char *piece = memset(xmalloc(MIB(1)), 'x', MIB(1));
	struct stream stream = { 0 };

	for (int i = 0; i < 8; i++)
		stream_feed(&stream, piece, MIB(1));
	assert_non_null(stream.error);
	assert_true(stream.line.length <= STREAM_MAX_BYTES);
	stream_clear(&stream);
	free(piece);
}

static void
a_written_call_keeps_its_value(void **state UNUSED)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct buf value = { 0 };

		roll_text(&value, awkward, 8);

		json_t *expected = json_build("{s:s}", "key", value.data);
		char *arguments = json_format(expected);
		char *text = roll(2)
		    ? xasprintf(
			  "Now.\n<tool_call>{\"name\":\"tool\",\"arguments\":%s}</tool_call>\n",
			  arguments)
		    : xasprintf(
			  "Now. <function=tool>\n<parameter=key>\n%s\n</parameter>\n</function>",
			  value.data);
		size_t length = strlen(text), cut = roll(length - 1);
		json_t *call = text_calls_take_last(text, &length);

		assert_string_equal(json_get_text(call, "arguments"), arguments);
		assert_int_equal(length, strlen("Now."));
		assert_null(text_calls_take_last(text, &cut));
		json_decref(call);
		json_decref(expected);
		free(arguments);
		free(text);
		buf_free(&value);
	}
}

static void
a_typed_word_stays_one_word_in_a_shell_snippet(void **state UNUSED)
{
	static const char *const shell_text[] = { "a", " ", "'", "\"", "\\", ";", "$(x)", "`",
		"!`x`", "$1", "\n", NULL };
	static const char *const templates[] = { "!`echo <$1>`", "!`echo '<$1>'`",
		"!`echo \"<$ARGUMENTS>\"`" };

	for (int round = 0; round < ROUNDS; round++) {
		struct buf word = { 0 }, typed = { 0 };
		json_t *pieces = json_array();
		struct error err;

		roll_text(&word, shell_text, 6);
		text_shell_quote(&typed, word.data);
		template_expand(templates[roll(COUNT_OF(templates))], typed.data, pieces);
		assert_int_equal(json_array_size(pieces), 2);

		const char *line = json_get_text(json_array_get(pieces, 1), "shell");
		char **words = shell_words_split(line, &err),
		     *expected = xasprintf("<%s>", word.data);
		assert_non_null(strstr(line, typed.data));
		assert_string_equal(words[1], expected);
		assert_null(words[2]);
		free(expected);
		shell_words_free(words);
		json_decref(pieces);
		buf_free(&word);
		buf_free(&typed);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_what_llama_server_sent),
		cmocka_unit_test(an_answer_survives_any_cutting),
		cmocka_unit_test(broken_characters_do_not_lose_the_event),
		cmocka_unit_test(an_endless_line_is_refused),
		cmocka_unit_test(a_written_call_keeps_its_value),
		cmocka_unit_test(a_typed_word_stays_one_word_in_a_shell_snippet),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
