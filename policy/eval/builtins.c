#include "policy/eval/builtins.h"

#include "lib/text.h"
#include "policy/eval/variables.h"
#include "policy/shell/names.h"

#define FILE_TESTS "-b -c -d -e -f -g -h -k -p -r -s -u -w -x -G -L -N -O -S"
#define FILE_COMPARISONS "-nt -ot -ef"
#define UNARY_TESTS FILE_TESTS " -n -z -t"
#define BINARY_TESTS FILE_COMPARISONS " = == != < > -eq -ne -lt -le -gt -ge"

bool
builtins_may_assign(const char *name)
{
	return name_in(". source declare typeset local export readonly unset let mapfile readarray "
		       "getopts wait trap set shopt alias enable fc compgen",
	    name);
}

/* The value in a word NAME=value. */
static struct variable
declared(struct eval *eval, const struct shell_state *state, const struct word *word, size_t length)
{
	const char *name = arena_copy(&eval->arena, word->text, length);
	struct word value = *word;
	struct segment first = *word->segments;

	if (word->text[length] != '=' || first.kind != SEGMENT_TEXT || first.length <= length ||
	    word->has_braces || strchr(word->text, '~') != NULL)
		return (struct variable){ .name = name };
	first.text += length + 1;
	first.length -= length + 1;
	value.text += length + 1;
	value.segments = &first;
	return expand_value(eval, state, name, &value);
}

static bool
follow_declarations(struct eval *eval, struct findings *findings, struct shell_state *state)
{
	const struct shell_state before = *state;

	for (size_t i = 1; i < findings->count; i++) {
		const struct word *word = findings->words[i];
		size_t length = name_length(word->text);
		bool has_value = word->text[length] == '=';

		if (length == 0 || !(has_value || word->text[length] == '\0'))
			return false;
		if (has_value || strcmp(findings->words[0]->text, "export") != 0)
			variables_assign(
			    eval, state, findings, declared(eval, &before, word, length));
	}
	return true;
}

bool
builtins_follow_variables(struct eval *eval, struct findings *findings, struct outcome *io)
{
	const char *name = findings->words[0]->text;

	if (!eval->contains_anything || !findings->words[0]->literal)
		return false;
	if (name_in("export local declare typeset readonly", name)) {
		bool is_plain = follow_declarations(eval, findings, &io->ok);

		io->failed = io->ok;
		return is_plain;
	}
	if (!name_in("set trap wait", name))
		return false;
	/* These traps run between commands, and wait -p sets a variable. */
	for (size_t i = 1; i < findings->count; i++)
		if (name_in("DEBUG RETURN ERR -p", findings->words[i]->text))
			return false;
	return true;
}

/* bash removes .. from the path as text, and follows links instead if that leads nowhere. */
static void
move_to(struct eval *eval, struct findings *findings, const struct arg *arg, bool physical,
    struct shell_state *state)
{
	struct workdir joined = paths_join(eval, &findings->dir, arg->text);
	struct workdir logical = paths_normalize(eval, joined);

	findings_add_arg(eval, findings, &findings->dir, arg, arg->text);
	if (!physical && strstr(arg->text, "..") == NULL) {
		shell_state_chdir(state, logical);
		return;
	}

	struct workdir followed = paths_follow(eval, joined);
	shell_state_chdir(state, followed);
	if (physical || logical.path == NULL)
		return;
	findings_add_path(eval, findings, &logical, ".");
	/* Where both lead to one folder, bash does not need its second try. */
	if (text_equal(paths_follow(eval, logical).path, followed.path)) {
		shell_state_chdir(state, logical);
		return;
	}

	struct shell_state other = *state;
	shell_state_chdir(&other, logical);
	shell_state_join(state, &other);
}

static void
judge_cd(struct eval *eval, struct findings *findings, const char *name, struct outcome *io)
{
	bool physical = false, is_cd = strcmp(name, "cd") == 0;
	size_t i = 0;

	io->failed.dirs[0].unlikely = true;
	for (size_t k = 1; k < findings->count; k++)
		expand_word(eval, &io->ok, findings->words[k], k, &findings->args);
	const struct arg *args = findings->args.items;
	for (; i < findings->args.count && is_cd && name_in("-L -P --", args[i].text); i++) {
		if (i > 0 && text_equal(args[i - 1].text, "--"))
			break;
		physical = args[i].text[1] == '-' ? physical : args[i].text[1] == 'P';
	}
	if (i + 1 == findings->args.count && args[i].text != NULL &&
	    !is_one_of(args[i].text[0], "-+") && strcmp(name, "popd") != 0) {
		move_to(eval, findings, &args[i], physical, &io->ok);
		return;
	}
	/* popd returns to a folder that was judged when the shell left it. */
	if (strcmp(name, "popd") != 0)
		findings_add_path(eval, findings, NULL,
		    findings->count > 1 ? findings->words[findings->count - 1]->text : "~");
	shell_state_chdir(&io->ok,
	    (struct workdir){
		.path = is_cd && findings->count == 1 ? paths_expand_home(eval, "~") : NULL });
}

static bool
word_is(const struct findings *findings, size_t index, const char *list)
{
	return index < findings->count && findings->words[index]->literal &&
	    name_in(list, findings->words[index]->text);
}

/* In test and [, an unknown word could be -v, or the subscript that -v then evaluates. */
static bool
is_safe_operand(
    struct eval *eval, const struct findings *findings, const struct shell_state *state, size_t i)
{
	const struct word *word = findings->words[i];
	struct args args = { 0 };

	if (!word_is_single(word)) {
		if (expand_value(eval, state, "", word).numeric)
			return true;
		expand_word(eval, state, word, i, &args);
		if (args.count != 1 || args.items[0].text == NULL || args.items[0].matched ||
		    args.items[0].text[0] == '-')
			return false;
	}
	if (word_is(findings, i + 1, BINARY_TESTS))
		return i == 1 || word_is(findings, i - 1, "! ( -a -o");
	return word_is(findings, i - 1, UNARY_TESTS " " BINARY_TESTS) &&
	    (i + 1 == findings->count || word_is(findings, i + 1, "] ) -a -o"));
}

static void
judge_test(
    struct eval *eval, struct findings *findings, bool is_keyword, const struct shell_state *state)
{
	for (size_t i = 1; i < findings->count; i++) {
		if (word_is(findings, i, "-v -R") && i + 1 < findings->count &&
		    !word_is(findings, i + 1, "] ]]"))
			findings_ask_if_unbounded(
			    eval, findings, "a -v test evaluates a subscript as code");
		if (!is_keyword && !findings->words[i]->literal &&
		    !is_safe_operand(eval, findings, state, i))
			findings_ask_if_unbounded(eval, findings,
			    "test can run code that it finds in an unknown word; quote it and give it an operator, or use [[ ]]");
		if (!word_is(findings, i - 1, FILE_TESTS " " FILE_COMPARISONS) &&
		    !word_is(findings, i + 1, FILE_COMPARISONS))
			continue;

		struct args args = { 0 };
		expand_word(eval, state, findings->words[i], i, &args);
		for (size_t k = 0; k < args.count; k++)
			findings_add_arg(
			    eval, findings, &findings->dir, &args.items[k], args.items[k].text);
	}
}

static void
read_into(struct eval *eval, struct findings *findings, const char *name, struct shell_state *state)
{
	if (*name != '\0' && name[name_length(name)] == '\0') {
		variables_assign(eval, state, findings, (struct variable){ .name = name });
		return;
	}
	findings_ask_if_unbounded(eval, findings,
	    "read is given something other than a variable's name, which can hold code");
	state->variable_count = 0;
}

static void
judge_read(struct eval *eval, struct findings *findings, struct shell_state *state)
{
	bool in_options = true;

	for (size_t i = 1; i < findings->count; i++) {
		const struct word *word = findings->words[i];
		const char *text = word->literal ? word->text : "";

		in_options &= text[0] == '-';
		if (!in_options) {
			read_into(eval, findings, text, state);
			continue;
		}
		in_options = strcmp(text, "--") != 0;

		const char *letter = text + 1 + strspn(text + 1, "-rse");
		if (*letter == '\0')
			continue;
		if (letter[1] == '\0' && i + 1 < findings->count)
			word = findings->words[++i];
		if (*letter == 'a' || !is_one_of(*letter, "dinNptu") || !word_is_single(word))
			read_into(eval, findings,
			    *letter != 'a' || !word->literal ? ""
				: letter[1] != '\0'          ? letter + 1
							     : word->text,
			    state);
	}
}

bool
builtins_judge(struct eval *eval, struct findings *findings, bool is_keyword,
    struct shell_state *jumps, struct outcome *io)
{
	const char *name = findings->words[0]->text;

	if (name_in("cd pushd popd", name)) {
		judge_cd(eval, findings, name, io);
	} else if (name_in("test [", name) || (is_keyword && strcmp(name, "[[") == 0)) {
		judge_test(eval, findings, is_keyword, &io->ok);
	} else if (strcmp(name, "read") == 0) {
		judge_read(eval, findings, &io->ok);
		io->failed = io->ok;
	} else if (name_in("break continue", name)) {
		if (jumps != NULL)
			shell_state_join(jumps, &io->ok);
	} else if (!is_keyword && !name_in("true false :", name)) {
		return false;
	}
	findings->neutral = findings->reads_only = true;
	return true;
}
