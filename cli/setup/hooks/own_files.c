#include "cli/setup/hooks/own_files.h"

#include <string.h>

#include "cli/exec/line.h"
#include "lib/shell_words.h"
#include "lib/text.h"

#define FIRST_LINE \
	" Written by `signalbox setup --hooks`, which replaces all down to its last line.\n"
#define FIRST_WORDS " Written by `signalbox setup --hooks`"
#define LAST_WORDS " The last line that signalbox wrote."
#define PLUGIN_WORDS "\nconst HOOK = "
#define ANY_TICKET "TICKET"

extern const char hooks_opencode_plugin[];

struct own_file {
	const char *client, *name, *what;
	const char *comment;
	void (*write)(struct buf *out, const struct invocation *invocation, const json_t *words);
};

/* JSON's strings and lists are those of TOML, Starlark and JavaScript, for printable text. */
static void
write_json_take(struct buf *out, json_t *value)
{
	char *text = json_format_as(value, 0);

	buf_puts(out, text);
	free(text);
	json_decref(value);
}

/*
 * How a wrapped line starts, up to its ticket. A rule for that lets through only what this hub has
 * judged, even where the client runs no hooks.
 */
static char *
wrapper_start(const struct invocation *invocation)
{
	char *line = exec_line_wrap(invocation, ANY_TICKET, "", false), *last = line;

	for (char *at = line; (at = strstr(at, " " ANY_TICKET " ")) != NULL; at++)
		last = at;
	*last = '\0';
	return line;
}

static void
write_codex_rule(struct buf *out, const struct invocation *invocation, UNUSED const json_t *words)
{
	char *start = wrapper_start(invocation);
	struct error impossible;
	char **split = shell_words_split(start, &impossible);
	json_t *pattern = json_build("[]");

	for (char **word = split; word != NULL && *word != NULL; word++)
		json_array_append_new(pattern, json_text(*word));
	buf_puts(out,
	    "# A command that signalbox has allowed runs in its sandbox, in place of Codex's.\n"
	    "prefix_rule(pattern = ");
	write_json_take(out, pattern);
	buf_puts(out, ", decision = \"allow\")\n");
	shell_words_free(split);
	free(start);
}

/* No rule can tell whether a hook has judged a call, so only the wrapper gets one. */
static void
write_gemini_rule(struct buf *out, const struct invocation *invocation, UNUSED const json_t *words)
{
	char *start = wrapper_start(invocation);

	buf_puts(out,
	    "# A command that signalbox has allowed is not asked about again. Your own rules come first.\n"
	    "[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = ");
	write_json_take(out, json_text(start));
	buf_puts(
	    out, "\ndecision = \"allow\"\npriority = 0\nmodes = [\"default\", \"autoEdit\"]\n");
	free(start);
}

static void
write_plugin(struct buf *out, UNUSED const struct invocation *invocation, const json_t *words)
{
	const char *list = strstr(hooks_opencode_plugin, PLUGIN_WORDS "[]") + strlen(PLUGIN_WORDS);

	buf_append(out, hooks_opencode_plugin, (size_t)(list - hooks_opencode_plugin));
	write_json_take(out, json_deep_copy(words));
	buf_puts(out, list + strlen("[]"));
}

json_t *
hooks_plugin_words(const char *text)
{
	const char *line = strstr(text, PLUGIN_WORDS);
	json_t *words = NULL, *word;
	size_t index;

	if (line != NULL && strstr(text, FIRST_WORDS) != NULL)
		words = json_loads(line + strlen(PLUGIN_WORDS), JSON_DISABLE_EOF_CHECK, NULL);
	bool is_valid = json_array_size(words) >= 3;
	json_array_foreach(words, index, word)
		is_valid = is_valid && json_is_string(word);
	if (is_valid)
		return words;
	json_decref(words);
	return NULL;
}

static const struct own_file own_files[] = {
	{ "codex", "rules/signalbox.rules", "rule for wrapped commands", "#", write_codex_rule },
	{ "gemini", "policies/signalbox.toml", "rule for wrapped commands", "#",
	    write_gemini_rule },
	{ "opencode", "plugins/signalbox.js", "plugin", "//", write_plugin },
};

static const struct own_file *
own_file_of(const struct hooks_client *client)
{
	for (size_t i = 0; i < COUNT_OF(own_files); i++)
		if (text_equal(own_files[i].client, client->name))
			return &own_files[i];
	return NULL;
}

static struct draft *
open_file(const struct hooks_client *client, struct drafts *drafts, struct error *err)
{
	char *path = hooks_client_path(client, own_file_of(client)->name);
	struct draft *file = drafts_open(drafts, path, own_file_of(client)->what, err);

	free(path);
	return file;
}

int
hooks_own_file_edit(const struct hooks_client *client, const struct invocation *invocation,
    const json_t *words, struct drafts *drafts, struct error *err)
{
	const struct own_file *own = own_file_of(client);
	struct draft *file = own != NULL ? open_file(client, drafts, err) : NULL;

	if (file == NULL)
		return own == NULL ? 0 : -1;
	const char *old = buf_text(&file->old), *start = strstr(old, FIRST_WORDS);
	const char *end = start != NULL ? strstr(start, LAST_WORDS) : NULL;

	if (start == NULL && words == NULL)
		return 0;
	if (start == NULL && *old != '\0')
		return error_set(err, ERR_CONFLICT,
		    "%s: signalbox did not write this file; give it another name", file->path);
	while (start != NULL && start > old && start[-1] != '\n')
		start--;
	/* Without its last line the file was cut short, and all the rest is ours. */
	end = end != NULL ? strchrnul(end, '\n') : old + strlen(old);
	buf_truncate(&file->text, start != NULL ? (size_t)(start - old) : 0);
	if (words != NULL) {
		buf_printf(&file->text, "%s" FIRST_LINE, own->comment);
		own->write(&file->text, invocation, words);
		buf_printf(&file->text, "%s" LAST_WORDS "\n", own->comment);
	}
	buf_puts(&file->text, end + (*end == '\n'));
	return 0;
}

bool
hooks_own_file_is_stale(const struct hooks_client *client, const json_t *words)
{
	struct drafts drafts = { 0 };
	struct error ignored;

	if (own_file_of(client) == NULL)
		return false;
	/* A rule names this program and its settings, which need not be those of the hook. */
	bool is_plugin = client->shape == HOOKS_PLUGIN;
	bool is_stale =
	    hooks_own_file_edit(client, NULL, is_plugin ? words : NULL, &drafts, &ignored) == -1 ||
	    draft_is_pending(&drafts.files[0]) == is_plugin;
	drafts_clear(&drafts);
	return is_stale;
}
