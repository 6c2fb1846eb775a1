#include "protocol/search/gitignore.h"

#include <string.h>

#include "lib/glob.h"
#include "lib/text.h"

#define SPECIAL "*?[]\\"

struct gitignore_rule {
	const char *pattern;
	size_t length;
	size_t head, tail; /* how many bytes at each end of it stand for themselves */
	bool negated, anchored, folders_only;
};

struct gitignore {
	const struct gitignore *outer;
	size_t folder_length;
	char *text;
	struct gitignore_rule *rules;
	size_t count;
};

static bool
read_rule(char *line, struct gitignore_rule *rule)
{
	size_t length = strlen(line);

	if (length > 0 && line[length - 1] == '\r')
		length--;
	while (length > 0 && line[length - 1] == ' ' && (length < 2 || line[length - 2] != '\\'))
		length--;
	rule->folders_only = length > 0 && line[length - 1] == '/';
	line[length - rule->folders_only] = '\0';
	if (*line == '#')
		return false;
	rule->negated = *line == '!';
	line += rule->negated;
	rule->anchored = strchr(line, '/') != NULL;
	line += *line == '/';
	rule->pattern = line;
	rule->length = strlen(line);
	rule->head = strcspn(line, SPECIAL);
	for (rule->tail = 0; rule->tail < rule->length &&
	     strchr(SPECIAL "/", line[rule->length - rule->tail - 1]) == NULL;)
		rule->tail++;
	return *line != '\0';
}

struct gitignore *
gitignore_new(const struct gitignore *outer, size_t folder_length, const char *text)
{
	struct gitignore *ignore = xcalloc(1, sizeof(*ignore));
	size_t lines = 1;

	ignore->outer = outer;
	ignore->folder_length = folder_length;
	ignore->text = xstrdup(text + utf8_bom_length(text));
	for (const char *at = text; *at != '\0'; at++)
		lines += *at == '\n';
	ignore->rules = xcalloc(lines, sizeof(*ignore->rules));
	for (char *rest = ignore->text, *line; (line = strsep(&rest, "\n")) != NULL;)
		ignore->count += read_rule(line, &ignore->rules[ignore->count]);
	return ignore;
}

void
gitignore_free(struct gitignore *ignore)
{
	if (ignore == NULL)
		return;
	free(ignore->rules);
	free(ignore->text);
	free(ignore);
}

/* Each rule is tried on each file. Its literal ends rule out nearly all of them cheaply. */
static bool
rule_matches(const struct gitignore_rule *rule, const char *subject, size_t length)
{
	if (rule->head > length || rule->tail > length ||
	    (rule->head > 0 && *subject != *rule->pattern) ||
	    (rule->tail > 0 && subject[length - 1] != rule->pattern[rule->length - 1]))
		return false;
	return memcmp(subject, rule->pattern, rule->head) == 0 &&
	    memcmp(subject + length - rule->tail, rule->pattern + rule->length - rule->tail,
		rule->tail) == 0 &&
	    glob_matches(rule->pattern, subject, GLOB_BYTES);
}

bool
gitignore_matches(const struct gitignore *ignore, const char *path, bool is_folder)
{
	const char *slash = strrchr(path, '/'), *name = slash != NULL ? slash + 1 : path;
	const char *end = name + strlen(name);

	for (; ignore != NULL; ignore = ignore->outer) {
		for (size_t i = ignore->count; i-- > 0;) {
			const struct gitignore_rule *rule = &ignore->rules[i];
			const char *subject = rule->anchored ? path + ignore->folder_length : name;

			if ((is_folder || !rule->folders_only) &&
			    rule_matches(rule, subject, (size_t)(end - subject)))
				return !rule->negated;
		}
	}
	return false;
}
