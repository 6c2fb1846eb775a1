#include "policy/programs/find.h"

#include "lib/text.h"
#include "policy/programs/arguments.h"
#include "policy/programs/wrappers.h"
#include "policy/shell/names.h"

#define TAKES_TEXT                                                                               \
	"-name -iname -path -ipath -wholename -iwholename -regex -iregex -regextype -lname "     \
	"-ilname -type -xtype -size -perm -user -group -uid -gid -links -inum -fstype -used "    \
	"-maxdepth -mindepth -mtime -mmin -atime -amin -ctime -cmin -newermt -newerat -newerct " \
	"-printf -context -D"
#define RUNS "-exec -execdir -ok -okdir"
#define WRITES "-delete -fprint -fprint0 -fprintf -fls"
#define INDIRECT "-L -follow -files0-from"
#define MAX_NAMES 16

static bool
ends_command(const char *before, const char *text)
{
	return text_equal(text, ";") || (text_equal(text, "+") && text_equal(before, "{}"));
}

/* The names of which a file must have one, for find to act on it. */
struct picked_names {
	const char *items[MAX_NAMES];
	size_t count;
};

/* Takes `-name A`, or `( -name A -o -name B )`, and returns how many arguments that was, or 0. */
static size_t
read_names(const struct arg *at, const struct arg *end, struct picked_names *names)
{
	const struct arg *start = at;
	bool is_group = text_equal(at->text, "(");
	size_t count = names->count;

	for (at += is_group; end - at > 2 && name_in("-name -iname", at->text); at += 3) {
		if (at[1].text == NULL || at[1].matched || at[1].glob != NULL || count == MAX_NAMES)
			return 0;
		names->items[count++] = at[1].text;
		if (!is_group || text_equal(at[2].text, ")")) {
			names->count = count;
			return (size_t)(at + 2 + is_group - start);
		}
		if (!name_in("-o -or", at[2].text))
			break;
	}
	return 0;
}

/* None, unless the expression has one action, outside parentheses, and tests names before it. */
static struct picked_names
picked_names(const struct args *args)
{
	const struct arg *at = args->items, *end = at + args->count;
	struct picked_names names = { 0 }, none = { 0 };
	int depth = 0;

	for (bool negated = false; at < end && !name_in(RUNS " -delete", at->text);) {
		size_t taken = depth == 0 && !negated ? read_names(at, end, &names) : 0;

		if (at->text == NULL)
			return none;
		if (taken == 0) {
			depth += text_equal(at->text, "(") - text_equal(at->text, ")");
			names.count = depth == 0 && name_in("-o -or ,", at->text) ? 0 : names.count;
			taken = name_in(TAKES_TEXT, at->text) && at + 1 < end ? 2 : 1;
		}
		negated = name_in("! -not", at->text);
		at += taken;
	}
	if (at == end || depth != 0)
		return none;
	while (++at < end)
		if (at->text == NULL || name_in(RUNS " -delete", at->text))
			return none;
	return names;
}

/*
 * Where any program may run contained, an action on files of a known name counts as one on
 * START/…/NAME. Such a path takes the place of START for a find that deletes, and of {} for its rm.
 */
static void
add_picked_paths(struct eval *eval, struct findings *findings, struct path *before)
{
	struct picked_names names = picked_names(&findings->args);
	struct path *starts = findings->paths;
	size_t start = 0, end = 0;
	bool runs = find_next_command(findings, &start, &end);
	bool removes = runs && strcmp(findings->words[start]->text, "rm") == 0;
	const char *sample = NULL;

	if (names.count == 0)
		return;
	for (const struct path *path = starts; path != before; path = path->next)
		if (path->real == NULL || paths_is_closed(eval, path))
			return;
	if (removes || !runs)
		findings->paths = before;
	for (const struct path *path = starts; path != before; path = path->next) {
		for (size_t i = 0; i < names.count; i++) {
			sample = arena_printf(&eval->arena, "%s/…/%s", path->real, names.items[i]);
			findings_add_path(eval, findings, &(struct workdir){ .path = "." }, sample);
		}
	}
	findings->picked_path = removes ? sample : NULL;
}

/* Whatever is no test and no value is taken for a path. */
void
find_analyze(struct eval *eval, struct findings *findings)
{
	bool is_value = false, in_command = false, in_expression = false, has_start = false;
	struct path *before = findings->paths;

	findings->reads_only = true;
	for (size_t i = 0; i < findings->args.count; i++) {
		const struct arg *arg = &findings->args.items[i];
		const char *text = arg->text;
		bool was_value = is_value && arg->single && !arg->matched;

		is_value = false;
		if (was_value)
			continue;
		if (arg_may_be_option(eval, arg)) {
			findings_argument_effect(eval, findings, "find", arg->word->text,
			    "has an argument that is not known until it runs");
			findings_ask_if_strict(eval, findings, findings->side_effect);
		}
		if (in_command) {
			in_command = !ends_command(arg[-1].text, text);
		} else if (text == NULL || (text[0] != '-' && !name_in("( ) ! ,", text))) {
			findings_add_arg(eval, findings, &findings->dir, arg, text);
			has_start |= !in_expression;
		} else {
			in_expression |= !name_in("-H -L -P --", text);
			is_value = name_in(TAKES_TEXT, text);
			in_command = name_in(RUNS, text);
			if (in_command)
				findings_argument_effect(eval, findings, "find", text,
				    "runs a program on files that are not known yet");
			if (name_in(INDIRECT, text))
				findings_argument_effect(eval, findings, "find", text,
				    "reads folders that it does not name, which may lie anywhere");
			if (name_in(WRITES, text)) {
				findings_argument_effect(
				    eval, findings, "find", text, "deletes or writes files");
				findings_ask_if_strict(eval, findings, findings->side_effect);
			}
		}
	}
	if (!has_start)
		findings_add_path(eval, findings, &findings->dir, ".");
	if (eval->contains_anything)
		add_picked_paths(eval, findings, before);
}

void
find_fill_command(struct eval *eval, struct findings *findings, size_t start, size_t end)
{
	wrappers_name_placeholder(eval, findings, start, end, "{}");
	if (findings->picked_path != NULL && strcmp(findings->words[end - 1]->text, "{}") == 0)
		findings_replace_word(eval, findings, end - 1, findings->picked_path);
}

bool
find_next_command(const struct findings *findings, size_t *start, size_t *end)
{
	struct word **words = findings->words;

	for (size_t i = *end + 1; i < findings->count;
	     i += name_in(TAKES_TEXT, words[i]->text) ? 2 : 1) {
		if (!name_in(RUNS, words[i]->text))
			continue;
		*start = i + 1;
		for (*end = *start; *end < findings->count &&
		     !ends_command(words[*end - 1]->text, words[*end]->text);)
			++*end;
		if (*end > *start)
			return true;
	}
	return false;
}
