#include "agent/contain/guards/git_process.h"

#include <string.h>

#include "lib/os/process_tree.h"
#include "lib/text.h"

/* "apply" for `git -C app apply`, or NULL for another program. It lies in `arguments`. */
static const char *
read_subcommand(pid_t thread, struct buf *arguments)
{
	static const char *const with_value[] = { "-C", "-c", "--config-env", "--git-dir",
		"--namespace", "--work-tree" };

	process_tree_arguments(thread, arguments);
	const char *word = buf_text(arguments), *end = word + arguments->length;
	const char *slash = strrchr(word, '/'), *program = slash == NULL ? word : slash + 1;
	bool is_value = false;

	if (text_starts_with(program, "git-"))
		return program + strlen("git-");
	if (strcmp(program, "git") != 0)
		return NULL;
	while ((word += strlen(word) + 1) < end) {
		if (!is_value && word[0] != '-')
			return word;
		is_value = false;
		for (size_t i = 0; i < COUNT_OF(with_value); i++)
			is_value |= strcmp(word, with_value[i]) == 0;
	}
	return "";
}

bool
git_process_is_git(pid_t thread)
{
	struct buf arguments = { 0 };
	bool is_git = read_subcommand(thread, &arguments) != NULL;

	buf_free(&arguments);
	return is_git;
}

pid_t
git_process_parent(pid_t thread)
{
	struct process_status status;

	return process_tree_status(thread, &status) ? status.parent : 0;
}

struct git_work
git_process_work(pid_t thread)
{
	struct buf own = { 0 }, parents = { 0 };
	const char *subcommand = read_subcommand(thread, &own);
	struct git_work work = { 0 };

	if (text_equal(subcommand, "apply")) {
		work.task = thread;
	} else if (text_equal(subcommand, "checkout--worker")) {
		work.master = git_process_parent(thread);
	} else if (text_equal(subcommand, "clean")) {
		pid_t parent = git_process_parent(thread);

		work.task = text_equal(read_subcommand(parent, &parents), "stash") ? parent : 0;
	}
	buf_free(&own);
	buf_free(&parents);
	return work;
}
