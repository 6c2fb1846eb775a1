/* The handlers of agent_list_skills and agent_run_skill. */
#include <string.h>
#include <unistd.h>

#include "agent/spawn/oneshot.h"
#include "agent/tools/common.h"
#include "agent/tools/files/nofollow.h"
#include "agent/tools/skills/index.h"
#include "lib/format/encoding.h"
#include "lib/os/path.h"
#include "lib/shell_words.h"
#include "lib/text.h"
#include "protocol/facts.h"
#include "protocol/tools/catalog.h"

#define FAILURE_TAIL_BYTES 1200

extern const char skill_runner_text[];

static void skills_run(struct agent *agent, struct job *job, const json_t *arguments);

/* Leaves `*folder` NULL if the caller names none. */
static int
find_folder(const struct agent *agent, const struct job *job, const json_t *arguments,
    char **folder, struct error *err)
{
	const char *named = json_get_text(arguments, "skills_dir");

	*folder = named != NULL ? tools_open_path(agent, job, named, err) : NULL;
	return named != NULL && *folder == NULL ? -1 : 0;
}

static void
skills_list(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct error err;
	char *folder;

	if (find_folder(agent, job, arguments, &folder, &err) == -1) {
		tools_finish(job, NULL, &err);
		return;
	}
	json_t *skills = skill_index_list(agent, folder, tools_text(arguments, "pattern"));
	if (folder == NULL)
		folder = skill_index_user_folder(agent);
	json_t *result = json_build("{s:o, s:I, s:o}", "skills_dir", json_text(folder), "count",
	    (json_int_t)json_array_size(skills), "skills", skills);
	if (json_array_size(skills) == 0 && !path_is_folder(folder))
		json_object_set_new(result, "note", json_string("there is no such directory"));
	free(folder);
	tools_finish(job, result, NULL);
}

static json_t *
find_skill(
    const struct agent *agent, const struct job *job, const json_t *arguments, struct error *err)
{
	char *folder;

	if (find_folder(agent, job, arguments, &folder, err) == -1)
		return NULL;
	json_t *skill = skill_index_find(agent, folder, json_get_text(arguments, "name"), err);
	free(folder);
	return skill;
}

static bool
has_type(const json_t *skill, const char *type)
{
	return text_equal(json_get_text(skill, "type"), type);
}

static void
append_word(struct buf *line, const char *word)
{
	buf_putc(line, ' ');
	text_shell_quote(line, word);
}

/* A shell skill runs as exactly these words. A Python one gets the same values, but typed. */
static char *
skill_line(const json_t *skill, const json_t *arguments, struct error *err)
{
	struct buf line = { 0 };
	const char *key;
	json_t *value;

	buf_puts(&line, has_type(skill, "python") ? "python3 " : "");
	text_shell_quote(&line, json_get_text(skill, "path"));
	append_word(&line, json_get_text(arguments, "input"));
	json_object_foreach(json_object_get(arguments, "args"), key, value) {
		const char *text = json_get_text(json_object_get(arguments, "args"), key);
		char *flag = xasprintf("--%s", key),
		     *other = text == NULL ? json_format(value) : NULL;

		append_word(&line, flag);
		append_word(&line, text != NULL ? text : other);
		free(flag);
		free(other);
	}
	if (line.length <= COMMAND_MAX_BYTES)
		return buf_take(&line);
	buf_free(&line);
	error_set(err, ERR_TOO_LARGE,
	    "input and args come to more than %zu KiB; put the text in a file, and pass its path",
	    COMMAND_MAX_BYTES >> 10);
	return NULL;
}

/* The user's own skills lie outside the workspace, and are there to be read without a question. */
static const char *
file_to_judge(const struct agent *agent, const json_t *skill, const json_t *arguments)
{
	const char *path = json_get_text(skill, "path");

	return has_type(skill, "markdown") &&
		(json_get_text(arguments, "skills_dir") != NULL ||
		    path_is_within(path, agent->root))
	    ? path
	    : NULL;
}

static int
skills_locate(
    struct agent *agent, const json_t *arguments, struct tool_facts *out, struct error *err)
{
	json_t *skill = find_skill(agent, NULL, arguments, err);
	int status = skill != NULL ? 0 : -1;

	if (skill != NULL && !has_type(skill, "markdown") &&
	    (out->command = skill_line(skill, arguments, err)) == NULL)
		status = -1;
	out->file = xstrdup_or_null(file_to_judge(agent, skill, arguments));
	json_decref(skill);
	return status;
}

static json_t *
read_markdown(json_t *skill, const json_t *arguments, struct error *err)
{
	size_t max = (size_t)json_get_integer(arguments, "max_bytes", MIB(1));
	struct buf bytes = { 0 }, text = { 0 }, clipped = { 0 };
	const char *path = json_get_text(skill, "path");
	int status = nofollow_read(path, &bytes, err);

	if (status == 0 && encoding_decode(encoding_of_unicode(&bytes), &bytes, &text, err) == -1)
		status = error_set(err, ERR_FAILED, "%s: %s", path, err->message);
	if (status == 0) {
		buf_consume(&text, utf8_bom_length(text.data));
		text_clip(&clipped, buf_text(&text), text.length, max);
		json_object_set_new(skill, "exit_code", json_integer(0));
		json_object_set_new(skill, "stdout", json_take_buf(&clipped));
		json_object_set_new(skill, "stderr", json_string(""));
		json_object_set_new(skill, "timed_out", json_false());
	}
	buf_free(&bytes);
	buf_free(&text);
	return status == 0 ? json_incref(skill) : NULL;
}

/* The end of its stderr, where a traceback names the cause; else the end of its output. */
static const char *
output_tail(const json_t *result)
{
	const char *text = json_string_value(json_object_get(result, "stderr"));

	if (*text == '\0')
		text = json_string_value(json_object_get(result, "stdout"));
	size_t length = strlen(text);
	return length > FAILURE_TAIL_BYTES
	    ? text + utf8_cut(text, length, length - FAILURE_TAIL_BYTES)
	    : text;
}

static void
on_done(struct job *job, json_t *result_take)
{
	const char *name = json_get_text(result_take, "name"),
		   *note = json_get_text(result_take, "note");
	json_int_t exit_code = json_get_integer(result_take, "exit_code", 0);
	const char *words = output_tail(result_take),
		   *colon = *words != '\0' ? ". It printed: " : "";

	if (exit_code == 0) {
		tools_finish(job, result_take, NULL);
		return;
	}
	if (json_get_bool(result_take, "timed_out", false))
		job_failf(job, ERR_FAILED, "skill \"%s\" %s%s%s", name, note, colon, words);
	else
		job_failf(job, ERR_FAILED, "skill \"%s\" failed with exit code %lld%s%s%s%s", name,
		    exit_code, note != NULL ? "; " : "", note != NULL ? note : "", colon, words);
	json_decref(result_take);
}

static void
run_python(
    struct agent *agent, struct job *job, json_t *skill, const char *line, const json_t *arguments)
{
	json_t *call = json_build(
	    "[O,O]", json_object_get(arguments, "input"), json_object_get(arguments, "args"));
	char *input = json_format(call);
	const char *argv[] = { NULL, "-B", "-c", skill_runner_text, json_get_text(skill, "path"),
		NULL };
	const struct oneshot_options options = { .argv = argv,
		.interpreter = "python3",
		.line = line,
		.cwd = agent->root,
		.input = input,
		.arguments = arguments,
		.again = skills_run,
		.done = on_done };
	oneshot_start(agent, job, &options, json_incref(skill));
	free(input);
	json_decref(call);
}

/* The kernel's own word for a "#!" line saved on Windows is "No such file or directory". */
static int
check_script(const char *path, struct error *err)
{
	struct buf start = { 0 };

	if (access(path, X_OK) == -1)
		return error_set(err, ERR_FAILED, "%s is not executable; run chmod +x on it", path);
	int status = nofollow_read_start(path, 256, &start, err);
	const char *text = buf_text(&start);
	if (text_starts_with(text, UTF8_BOM) || text[strcspn(text, "\r\n")] == '\r')
		status = error_set(err, ERR_FAILED,
		    "%s has CRLF line ends or a byte-order mark, which a shell cannot run; save it with plain LF",
		    path);
	buf_free(&start);
	return status;
}

static int
run_shell(struct agent *agent, struct job *job, json_t *skill, const char *line,
    const json_t *arguments, struct error *err)
{
	char **argv = check_script(json_get_text(skill, "path"), err) == 0
	    ? shell_words_split(line, err)
	    : NULL;

	if (argv == NULL)
		return -1;
	const struct oneshot_options options = { .argv = (const char **)argv,
		.line = line,
		.cwd = agent->root,
		.arguments = arguments,
		.again = skills_run,
		.done = on_done };
	oneshot_start(agent, job, &options, json_incref(skill));
	shell_words_free(argv);
	return 0;
}

static int
run_script(
    struct agent *agent, struct job *job, json_t *skill, const json_t *arguments, struct error *err)
{
	const json_t *judged =
	    json_object_get(json_object_get(job_message(job), "facts"), FACT_COMMAND);
	char *line = skill_line(skill, arguments, err);
	int status = 0;

	if (line == NULL)
		return -1;
	if (judged != NULL && !text_equal(json_string_value(judged), line))
		status =
		    error_set(err, ERR_FAILED, "the skill's files have just changed; try again");
	else if (has_type(skill, "python"))
		run_python(agent, job, skill, line, arguments);
	else
		status = run_shell(agent, job, skill, line, arguments, err);
	free(line);
	return status;
}

static void
skills_run(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct error err;
	json_t *skill = find_skill(agent, job, arguments, &err);
	const json_t *judged =
	    json_object_get(json_object_get(job_message(job), "facts"), FACT_FILE);
	const char *file = file_to_judge(agent, skill, arguments);

	if (file != NULL && judged != NULL && !text_equal(json_string_value(judged), file))
		job_failf(job, ERR_FAILED, "the skill's files have just changed; try again");
	else if (has_type(skill, "markdown"))
		tools_finish(job, read_markdown(skill, arguments, &err), &err);
	else if (skill == NULL || run_script(agent, job, skill, arguments, &err) == -1)
		tools_finish(job, NULL, &err);
	json_decref(skill);
}

static const struct handler handlers[] = {
	{ .name = "agent_list_skills", .run = skills_list },
	{ .name = "agent_run_skill", .run = skills_run, .locate = skills_locate },
	{ 0 },
};

const struct agent_part skills_part = { .tools = handlers };
