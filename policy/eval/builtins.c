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

static void
expand_arguments(struct trial *trial, struct claim *claim, const struct state *state)
{
	for (size_t i = 1; i < claim->count; i++)
		expand_word(trial, state, claim->words[i], i, &claim->args);
}

/* bash removes .. from the path as text, and follows links instead if that leads nowhere. */
static void
move_to(struct trial *trial, struct claim *claim, const struct arg *arg, bool physical,
    struct state *state)
{
	struct place joined = place_join(trial, &claim->place, arg->text);
	struct place logical = place_tidy(trial, joined);

	claim_add_arg(trial, claim, &claim->place, arg, arg->text);
	if (!physical && strstr(arg->text, "..") == NULL) {
		state_move(state, logical);
		return;
	}

	struct place followed = place_follow(trial, joined);
	state_move(state, followed);
	if (physical || logical.path == NULL)
		return;
	claim_add_path(trial, claim, &logical, ".");
	/* Where both lead to one folder, bash does not need its second try. */
	if (text_equal(place_follow(trial, logical).path, followed.path)) {
		state_move(state, logical);
		return;
	}

	struct state other = *state;
	state_move(&other, logical);
	state_join(state, &other);
}

static void
judge_cd(struct trial *trial, struct claim *claim, const char *name, struct outcome *io)
{
	bool physical = false, is_cd = strcmp(name, "cd") == 0;
	size_t i = 0;

	expand_arguments(trial, claim, &io->ok);
	const struct arg *args = claim->args.items;
	for (; i < claim->args.count && is_cd && name_in("-L -P --", args[i].text); i++) {
		if (i > 0 && text_equal(args[i - 1].text, "--"))
			break;
		physical = args[i].text[1] == '-' ? physical : args[i].text[1] == 'P';
	}
	if (i + 1 == claim->args.count && args[i].text != NULL &&
	    !is_one_of(args[i].text[0], "-+") && strcmp(name, "popd") != 0) {
		move_to(trial, claim, &args[i], physical, &io->ok);
		return;
	}
	/* popd returns to a folder that was judged when the shell left it. */
	if (strcmp(name, "popd") != 0)
		claim_add_path(trial, claim, NULL,
		    claim->count > 1 ? claim->words[claim->count - 1]->text : "~");
	state_move(&io->ok,
	    (struct place){
		.path = is_cd && claim->count == 1 ? path_expand_home(trial, "~") : NULL });
}

static bool
word_is(const struct claim *claim, size_t index, const char *list)
{
	return index < claim->count && claim->words[index]->literal &&
	    name_in(list, claim->words[index]->text);
}

/* In test and [, an unknown word could be -v, or the subscript that -v then evaluates. */
static bool
is_safe_operand(struct trial *trial, const struct claim *claim, const struct state *state, size_t i)
{
	const struct word *word = claim->words[i];
	struct args args = { 0 };

	if (!word_is_single(word)) {
		if (expand_value(trial, state, "", word).numeric)
			return true;
		expand_word(trial, state, word, i, &args);
		if (args.count != 1 || args.items[0].text == NULL || args.items[0].matched ||
		    args.items[0].text[0] == '-')
			return false;
	}
	if (word_is(claim, i + 1, BINARY_TESTS))
		return i == 1 || word_is(claim, i - 1, "! ( -a -o");
	return word_is(claim, i - 1, UNARY_TESTS " " BINARY_TESTS) &&
	    (i + 1 == claim->count || word_is(claim, i + 1, "] ) -a -o"));
}

static void
judge_test(struct trial *trial, struct claim *claim, bool is_keyword, const struct state *state)
{
	for (size_t i = 1; i < claim->count; i++) {
		if (word_is(claim, i, "-v -R") && i + 1 < claim->count &&
		    !word_is(claim, i + 1, "] ]]"))
			claim_raise(claim, "a -v test evaluates a subscript as code");
		if (!is_keyword && !claim->words[i]->literal &&
		    !is_safe_operand(trial, claim, state, i))
			claim_raise(claim,
			    "test can run code that it finds in an unknown word; quote it and give it an operator, or use [[ ]]");
		if (!word_is(claim, i - 1, FILE_TESTS " " FILE_COMPARISONS) &&
		    !word_is(claim, i + 1, FILE_COMPARISONS))
			continue;

		struct args args = { 0 };
		expand_word(trial, state, claim->words[i], i, &args);
		for (size_t k = 0; k < args.count; k++)
			claim_add_arg(
			    trial, claim, &claim->place, &args.items[k], args.items[k].text);
	}
}

static void
read_into(struct trial *trial, struct claim *claim, const char *name, struct state *state)
{
	if (*name != '\0' && name[name_length(name)] == '\0') {
		effects_assign(trial, state, claim, (struct variable){ .name = name });
		return;
	}
	claim_raise(
	    claim, "read is given something other than a variable's name, which can hold code");
	state->variable_count = 0;
}

static void
judge_read(struct trial *trial, struct claim *claim, struct state *state)
{
	bool in_options = true;

	for (size_t i = 1; i < claim->count; i++) {
		const struct word *word = claim->words[i];
		const char *text = word->literal ? word->text : "";

		in_options &= text[0] == '-';
		if (!in_options) {
			read_into(trial, claim, text, state);
			continue;
		}
		in_options = strcmp(text, "--") != 0;

		const char *letter = text + 1 + strspn(text + 1, "-rse");
		if (*letter == '\0')
			continue;
		if (letter[1] == '\0' && i + 1 < claim->count)
			word = claim->words[++i];
		if (*letter == 'a' || !is_one_of(*letter, "dinNptu") || !word_is_single(word))
			read_into(trial, claim,
			    *letter != 'a' || !word->literal ? ""
				: letter[1] != '\0'          ? letter + 1
							     : word->text,
			    state);
	}
}

bool
builtins_judge(struct trial *trial, struct claim *claim, bool is_keyword, struct state *jumps,
    struct outcome *io)
{
	const char *name = claim->words[0]->text;

	if (name_in("cd pushd popd", name)) {
		judge_cd(trial, claim, name, io);
	} else if (name_in("test [", name) || (is_keyword && strcmp(name, "[[") == 0)) {
		judge_test(trial, claim, is_keyword, &io->ok);
	} else if (strcmp(name, "read") == 0) {
		judge_read(trial, claim, &io->ok);
		io->failed = io->ok;
	} else if (name_in("break continue", name)) {
		if (jumps != NULL)
			state_join(jumps, &io->ok);
	} else if (!is_keyword && !name_in("true false :", name)) {
		return false;
	}
	claim->neutral = claim->reads_only = true;
	return true;
}
