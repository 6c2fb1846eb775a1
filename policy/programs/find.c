#include "policy/programs/find.h"

#include "lib/text.h"
#include "policy/programs/arguments.h"
#include "policy/shell/names.h"

#define TAKES_TEXT                                                                               \
	"-name -iname -path -ipath -wholename -iwholename -regex -iregex -regextype -lname "     \
	"-ilname -type -xtype -size -perm -user -group -uid -gid -links -inum -fstype -used "    \
	"-maxdepth -mindepth -mtime -mmin -atime -amin -ctime -cmin -newermt -newerat -newerct " \
	"-printf -context -D"
#define RUNS "-exec -execdir -ok -okdir"
#define WRITES "-delete -fprint -fprint0 -fprintf -fls"
#define INDIRECT "-L -follow -files0-from"

static bool
ends_command(const char *before, const char *text)
{
	return text_equal(text, ";") || (text_equal(text, "+") && text_equal(before, "{}"));
}

/* Whatever is no test and no value is taken for a path. */
void
find_analyze(struct eval *eval, struct findings *findings)
{
	bool is_value = false, in_command = false, in_expression = false, has_start = false;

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
