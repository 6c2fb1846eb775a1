#include "cli/setup/hooks/line.h"

#include <string.h>

#include "lib/os/path.h"
#include "lib/shell_words.h"
#include "lib/text.h"

#define WHY                                                       \
	"signalbox could not judge this call, so it is blocked. " \
	"Ask the user to run: signalbox setup %s --hooks"
/* Status 2 is a denial to every client, and the hook has then given its own reason. */
#define GUARD(say) " || { [ $? = 2 ] || echo " say "; exit 2; }"
#define ON_STDERR "'" WHY "' >&2"
#define AS_ANSWER "'{\"permissionDecision\":\"deny\",\"permissionDecisionReason\":\"" WHY "\"}'"

/*
 * The hub and both folders are always named, since a project's settings can set the variables
 * that a hook starts with.
 */
json_t *
hooks_words_new(const struct invocation *invocation, const char *client, struct error *err)
{
	const char *flags[][2] = {
		{ "--hub", invocation->hub_url },
		{ "--state-dir", invocation->state_dir },
		{ "--config-dir", invocation->config_dir },
		{ "--config", json_get_text(invocation->flags, "config") },
		{ "--token-file", json_get_text(invocation->flags, "token_file") },
	};
	const char *program = path_own_program();

	if (!text_starts_with(program, "/") || !text_is_printable(program)) {
		error_set(err, ERR_FAILED,
		    "this program's path is unknown or not printable UTF-8; move the program");
		return NULL;
	}
	json_t *words = json_build("[s, s, s]", program, "hook", client);
	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		if (flags[i][1] == NULL)
			continue;
		if (!text_is_printable(flags[i][1])) {
			error_set(err, ERR_BAD_REQUEST, "%s is not printable UTF-8; choose another",
			    flags[i][0]);
			json_decref(words);
			return NULL;
		}
		json_array_append_new(words, json_text(flags[i][0]));
		json_array_append_new(words, json_text(flags[i][1]));
	}
	return words;
}

const char *
hooks_words_flag(const json_t *words, const char *flag)
{
	for (size_t i = 0; i < json_array_size(words); i++)
		if (text_equal(json_string_value(json_array_get(words, i)), flag))
			return json_string_value(json_array_get(words, i + 1));
	return NULL;
}

/* Gemini CLI fills in $NAME before a shell sees the quotes, so no name may follow a $. */
static void
append_word(struct buf *line, const char *word)
{
	struct buf quoted = { 0 };

	text_shell_quote(&quoted, word);
	for (const char *at = buf_text(&quoted); *at != '\0'; at++) {
		buf_putc(line, *at);
		if (*at == '$')
			buf_puts(line, "''");
	}
	buf_free(&quoted);
}

json_t *
hooks_line_write(const json_t *words, bool blocks)
{
	const char *client = json_string_value(json_array_get(words, 2));
	struct buf line = { 0 };
	json_t *word;
	size_t index;

	json_array_foreach(words, index, word) {
		buf_puts(&line, index > 0 ? " " : "");
		append_word(&line, json_string_value(word));
	}
	/* Copilot tells its model nothing of a hook's stderr. */
	if (blocks && text_equal(client, "copilot"))
		buf_printf(&line, GUARD(AS_ANSWER), client);
	else if (blocks)
		buf_printf(&line, GUARD(ON_STDERR), client);
	return json_take_buf(&line);
}

/* Other programs have a `hook CLIENT` too. Ours, under any name, is given these two flags. */
static bool
is_ours(const json_t *words, const char *client)
{
	const char *program = json_string_value(json_array_get(words, 0));

	if (!text_equal(json_string_value(json_array_get(words, 1)), "hook") ||
	    !text_equal(json_string_value(json_array_get(words, 2)), client))
		return false;
	return text_equal(program, "signalbox") || text_ends_with(program, "/signalbox") ||
	    (hooks_words_flag(words, "--hub") != NULL &&
		hooks_words_flag(words, "--state-dir") != NULL);
}

json_t *
hooks_line_read(const char *line, const char *client)
{
	struct error ignored;
	char **split = line != NULL ? shell_words_split(line, &ignored) : NULL;
	json_t *words = json_build("[]");

	for (char **word = split; word != NULL && *word != NULL && !text_equal(*word, "||"); word++)
		json_array_append_new(words, json_text(*word));
	shell_words_free(split);
	if (is_ours(words, client))
		return words;
	json_decref(words);
	return NULL;
}
