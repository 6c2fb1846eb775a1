#include "cli/exec/line.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "config.h"
#include "lib/os/path.h"
#include "lib/shell_words.h"
#include "lib/text.h"
#include "protocol/tools/tool.h"

/*
 * exec writes the last folder to descriptor 3. It is only ever used as data, and by builtins, which
 * no file in the workspace can stand in for. zsh's -q keeps the person's chpwd hooks, which may
 * load a folder's scripts, from running outside the sandbox.
 */
#define CWD_OPENING "{ signalbox_cwd=$("
#define CWD_CLOSING                                      \
	" 3>&1 >&4 4>&-); } 4>&1; signalbox_status=$?; " \
	"builtin cd ${ZSH_VERSION:+-q} -- \"${signalbox_cwd:-.}\"; (exit $signalbox_status)"

static const char *
program(void)
{
	return path_own_program() != NULL ? path_own_program() : PACKAGE_NAME;
}

/* Without backslashes, which keep a client from reading a line as plain words. */
static void
append_quoted(struct buf *line, const char *text)
{
	do {
		bool is_double = *text == '\'';
		size_t length = strcspn(text, is_double ? "\"$`\\!\n" : "'");

		buf_putc(line, is_double ? '"' : '\'');
		buf_append(line, text, length);
		buf_putc(line, is_double ? '"' : '\'');
		text += length;
	} while (*text != '\0');
}

static bool
is_plain(char byte)
{
	return isalnum((unsigned char)byte) || (byte != '\0' && strchr("_-+./:@,", byte) != NULL);
}

static bool
is_plain_word(const char *word)
{
	const char *end = word;

	while (is_plain(*end))
		end++;
	return *end == '\0' && end > word;
}

static void
append_word(struct buf *line, const char *word)
{
	if (is_plain_word(word))
		buf_puts(line, word);
	else
		append_quoted(line, word);
}

static void
append_flag(struct buf *line, const char *flag, const char *value)
{
	if (value == NULL)
		return;
	buf_printf(line, " %s ", flag);
	append_word(line, value);
}

/* Some clients show only the start of a line, so the command should come early. */
static void
append_hub_flags(struct buf *line, const struct invocation *invocation)
{
	char *hub = xasprintf(LOCAL_HUB_URL, DEFAULT_PORT);
	char *state_dir = path_join(path_home(), STATE_BELOW_HOME "/" PACKAGE_NAME);

	if (!text_equal(invocation->hub_url, hub))
		append_flag(line, "--hub", invocation->hub_url);
	if (!text_equal(invocation->state_dir, state_dir))
		append_flag(line, "--state-dir", invocation->state_dir);
	append_flag(line, "--token-file", json_get_text(invocation->settings, "token_file"));
	free(state_dir);
	free(hub);
}

/* A wrong yes costs only a longer line. */
static bool
may_change_folder(const char *command)
{
	for (const char *at = command; *at != '\0';) {
		size_t length = 0;

		while (is_plain(at[length]))
			length++;
		char *word = xstrndup(at, length);
		bool found =
		    tool_names_include(NAMES("cd", "pushd", "popd", "source", "eval"), word) ||
		    (text_equal(word, ".") && isblank((unsigned char)at[1]) &&
			strchr("&|;<>", *text_skip_blanks(at + 1)) == NULL);
		free(word);
		if (found)
			return true;
		at += length > 0 ? length : 1;
	}
	return false;
}

char *
exec_line_wrap(
    const struct invocation *invocation, const char *ticket, const char *command, bool keeps_cwd)
{
	bool tells_cwd = keeps_cwd && may_change_folder(command);
	struct buf line = { 0 };

	buf_puts(&line, tells_cwd ? CWD_OPENING : "");
	/* No rule of Codex's matches a line whose first word is in quotes. */
	buf_puts(&line, is_plain_word(program()) ? "" : "command ");
	append_word(&line, program());
	buf_puts(&line, " exec");
	append_hub_flags(&line, invocation);
	buf_puts(&line, tells_cwd ? " --tell-cwd -- " : " -- ");
	append_word(&line, ticket);
	buf_putc(&line, ' ');
	append_quoted(&line, command);
	buf_puts(&line, tells_cwd ? CWD_CLOSING : "");
	return buf_take(&line);
}

/* Whether a shell reads it as one command of words, in which nothing is expanded. */
static bool
is_literal(const char *line)
{
	char quote = '\0';

	for (const char *at = line; *at != '\0'; at++) {
		if (*at == quote)
			quote = '\0';
		else if (quote == '\'')
			continue;
		else if (*at == '\\' && at[1] != '\0')
			at++;
		else if (quote == '\0' && (*at == '\'' || *at == '"'))
			quote = *at;
		else if (strchr(quote == '"' ? "$`" : "$`;&|<>(){}*?[~#\n", *at) != NULL)
			return false;
	}
	return true;
}

static char *
command_among(char **words)
{
	words += text_equal(words[0], "command");
	if (words[0] == NULL || !text_equal(words[1], "exec") ||
	    !(text_equal(words[0], program()) || text_equal(words[0], PACKAGE_NAME) ||
		text_ends_with(words[0], "/" PACKAGE_NAME)))
		return NULL;
	for (words += 2; text_starts_with(*words, "--");) {
		const char *flag = *words++;

		if (text_equal(flag, "--"))
			break;
		if (*words != NULL &&
		    tool_names_include(NAMES("--hub", "--state-dir", "--token-file"), flag))
			words++;
	}
	return words[0] != NULL && words[1] != NULL && words[2] == NULL ? xstrdup(words[1]) : NULL;
}

char *
exec_line_unwrap(const char *line)
{
	char *text = text_trimmed(line), *start = text;
	struct error ignored;

	if (text_starts_with(text, CWD_OPENING) && text_ends_with(text, CWD_CLOSING)) {
		text[strlen(text) - strlen(CWD_CLOSING)] = '\0';
		start += strlen(CWD_OPENING);
	}
	char **words = is_literal(start) ? shell_words_split(start, &ignored) : NULL;
	char *command = words != NULL ? command_among(words) : NULL;
	shell_words_free(words);
	free(text);
	return command;
}

/* What follows `word` and the blanks after it; NULL unless `at` starts with it. */
static const char *
after(const char *at, const char *word)
{
	if (at == NULL || strncasecmp(at, word, strlen(word)) != 0)
		return NULL;
	return at + strlen(word) + strspn(at + strlen(word), " \t\r");
}

static const char *
after_request(const char *at, const char *right)
{
	at = after(after(after(after(text_skip_blanks(at), "#"), right), ":"), "false");
	return at != NULL && (*at == '\n' || *at == '\0') ? at : NULL;
}

void
exec_line_read_rights(const char *command, json_t *arguments)
{
	static const char *const rights[] = { "contained", "sandbox" };

	/* A model that is refused twice may keep its first request, and add the second. */
	for (size_t i = 0; i < COUNT_OF(rights);) {
		const char *rest = after_request(command, rights[i]);

		if (rest != NULL) {
			json_object_set_new(arguments, rights[i], json_false());
			command = rest;
		}
		i = rest != NULL ? 0 : i + 1;
	}
}
