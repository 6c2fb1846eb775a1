#include "protocol/search/ignore_rules.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/search/gitignore.h"
#include "protocol/search/listings.h"

#define MAX_FILE_BYTES KIB(256)

static const struct gitignore *
add_rules(const struct gitignore *outer, const char *folder, const char *text, struct buf *owner)
{
	void *rules = gitignore_new(outer, strlen(folder) + !text_equal(folder, "/"), text);

	buf_append(owner, (const char *)&rules, sizeof(rules));
	return rules;
}

void
ignore_rules_free(struct buf *owner)
{
	for (size_t at = 0; at < owner->length; at += sizeof(void *)) {
		void *rules;

		memcpy(&rules, owner->data + at, sizeof(rules));
		gitignore_free(rules);
	}
	buf_free(owner);
}

/* Appends the lines that take a rule back. False if git and ripgrep would not read them alike. */
static bool
find_negations(const char *text, struct buf *negations)
{
	for (const char *line = text + utf8_bom_length(text); *line != '\0';) {
		size_t length = strcspn(line, "\n");

		length += line[length] == '\n';
		if (*line == '!')
			buf_append(negations, line, length);
		line += length;
	}
	return strpbrk(buf_text(negations), "{\t") == NULL;
}

static bool
read_file(const char *folder, const char *name, struct buf *text, struct buf *negations)
{
	char *path = path_join(folder, name);
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat info;
	bool is_read = fd != -1 && fstat(fd, &info) == 0 && S_ISREG(info.st_mode) &&
	    file_read_open(fd, MAX_FILE_BYTES, text) == 0;

	if (fd != -1)
		close(fd);
	free(path);
	return is_read && strlen(buf_text(text)) == text->length &&
	    utf8_valid(buf_text(text), text->length) && find_negations(buf_text(text), negations);
}

static const struct gitignore *
add_git_file(const struct gitignore *outer, const char *folder, const char *name, struct buf *owner)
{
	struct buf text = { 0 }, negations = { 0 };
	const struct gitignore *rules = read_file(folder, name, &text, &negations)
	    ? add_rules(outer, folder, buf_text(&text), owner)
	    : NULL;

	buf_free(&text);
	buf_free(&negations);
	return rules;
}

/* Not every search obeys these files, so they only take back: all matches but what they negate. */
static const struct gitignore *
add_ripgrep_file(
    const struct gitignore *outer, const char *folder, const char *name, struct buf *owner)
{
	struct buf text = { 0 }, negations = { 0 };
	bool is_read = read_file(folder, name, &text, &negations);
	const struct gitignore *rules =
	    add_rules(outer != NULL ? outer : add_rules(NULL, folder, "*", owner), folder,
		is_read ? buf_text(&negations) : "!*", owner);

	buf_free(&text);
	buf_free(&negations);
	return rules;
}

struct ignore_rules
ignore_rules_enter(struct ignore_rules rules, const char *folder, unsigned marks, struct buf *owner)
{
	if (marks & MARK_GIT) {
		rules.in_repository = true;
		rules.git = add_git_file(NULL, folder, ".git/info/exclude", owner);
	}
	if ((marks & MARK_GITIGNORE) && rules.in_repository)
		rules.git = add_git_file(rules.git, folder, ".gitignore", owner);
	if (marks & MARK_IGNORE)
		rules.ripgrep = add_ripgrep_file(rules.ripgrep, folder, ".ignore", owner);
	if (marks & MARK_RGIGNORE)
		rules.ripgrep = add_ripgrep_file(rules.ripgrep, folder, ".rgignore", owner);
	return rules;
}

bool
ignore_rules_match(const struct ignore_rules *rules, const char *path, bool is_folder)
{
	return gitignore_matches(rules->git, path, is_folder) &&
	    (rules->ripgrep == NULL || gitignore_matches(rules->ripgrep, path, is_folder));
}
