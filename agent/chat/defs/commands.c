#include "agent/chat/defs/commands.h"

#include <fnmatch.h>
#include <stdint.h>

#include "lib/shell_words.h"
#include "lib/text.h"
#include "policy/shell/ast.h"
#include "policy/shell/names.h"
#include "policy/shell/runner_guess.h"
#include "policy/shell/wrapper_table.h"

#define BUDGET_BYTES ((long)MIB(1))
#define NEUTRAL "cd pushd popd true false : test [ read break continue"
#define DECLARERS "export declare typeset local readonly"

/* The variables that decide which program runs, or that hold a command. */
static const char *const steering[] = { "PATH", "ENV", "BASH_ENV", "SHELL", "PS[0124]", "LD_*",
	"GIT_CONFIG*", "GIT_EXEC_PATH", "GIT_EXTERNAL_DIFF", "GIT_SSH", "*ASKPASS", "*PAGER",
	"*EDITOR", "VISUAL", "*_COMMAND", "LESSOPEN", "LESSCLOSE" };

struct finder {
	struct arena *arena;
	const struct shell_command *found;
	const char *typed;             /* the simple command that is being taken apart */
	const struct redirect *inputs; /* its redirections */
	int depth;
	bool is_guess; /* a runner may run it, or may not */
	long *budget; /* the bytes of commands that may still be looked into, as guesses multiply */
};

static void visit_commands(struct finder *f, const struct command *command);
static void visit_words(struct finder *f, const struct word *words);

static struct shell_command *
add_text(struct finder *f, const char *text, size_t known)
{
	struct shell_command *command = ARENA_NEW(f->arena, struct shell_command);

	*command = (struct shell_command){ f->found, "", text, text, f->typed, known,
		.needs_no_pattern = f->is_guess };
	f->found = command;
	return command;
}

/* Something runs that the line does not show. */
static void
add_unknown(struct finder *f)
{
	add_text(f, "", 0)->typed = "";
}

static void
visit_line(struct finder *f, const char *text)
{
	const struct script *script = ast_parse(f->arena, text, strlen(text), NULL, f->depth);

	if (script->error == NULL) {
		visit_commands(f, script->commands);
		return;
	}
	add_text(f, text, SIZE_MAX);
	if (!f->is_guess)
		add_unknown(f);
}

/* A glob among the arguments is taken for the files that it matches. */
static size_t
known_length(const struct word *word, bool is_program)
{
	size_t length = 0;

	if (word->has_braces || (word->has_glob && is_program))
		return 0;
	for (const struct segment *s = word->segments; s != NULL; s = s->next) {
		if (s->kind != SEGMENT_TEXT)
			return is_program ? 0 : length;
		length += s->length;
	}
	return SIZE_MAX;
}

static const char *
join_words(struct finder *f, const char *start, const struct word *words, size_t *known)
{
	struct buf text = { 0 };

	buf_puts(&text, start);
	for (const struct word *word = words; word != NULL; word = word->next) {
		size_t length = known_length(word, false);

		buf_putc(&text, ' ');
		if (known != NULL && *known == SIZE_MAX && length != SIZE_MAX)
			*known = text.length + length;
		buf_puts(&text, word->text);
	}
	return arena_take(f->arena, &text);
}

static struct shell_command *
add_words(struct finder *f, const struct word *program)
{
	struct shell_command *command = add_text(
	    f, join_words(f, program->text, program->next, NULL), known_length(program, true));
	const char *name = name_after_slash(program->text);
	const struct word *rest = program->next;

	command->program = program->text;
	command->plain_is_same = name_of_system_program(program->text) != NULL;
	while (strcmp(name, "git") == 0 && rest != NULL && rest->literal && rest->text[0] == '-') {
		command->plain_is_same &= name_in("-C -P --no-pager", rest->text);
		if (name_in("-C -c --git-dir --work-tree --namespace", rest->text) &&
		    rest->next != NULL)
			rest = rest->next;
		rest = rest->next;
	}
	command->plain = join_words(f, name, rest, &command->known);
	return command;
}

static void
visit_variable(struct finder *f, const char *name, const char *value)
{
	for (size_t i = 0; i < COUNT_OF(steering); i++) {
		if (fnmatch(steering[i], name, 0) != 0 || name_in("cat true", value) ||
		    *value == '\0')
			continue;
		add_text(f, arena_printf(f->arena, "%s=%s", name, value), SIZE_MAX)->program =
		    arena_printf(f->arena, "%s=", name);
		if (!text_ends_with(name, "PATH") && !text_starts_with(name, "LD_") &&
		    f->depth++ < AST_MAX_DEPTH)
			visit_line(f, value);
		return;
	}
}

/* False if the word is no NAME=value. */
static bool
visit_assigning_word(struct finder *f, const struct word *word)
{
	size_t length = name_length(word->text);

	if (length == 0 || word->text[length] != '=')
		return false;
	visit_variable(f, arena_copy(f->arena, word->text, length), word->text + length + 1);
	return true;
}

/* What a wrapper's options say. */
struct wrapping {
	const struct word *inner;
	bool has_line, has_no_shell, only_looks_up, is_unclear;
};

/* Returns whether the option takes the next word for its value. */
static bool
read_option(const struct wrapper *wrapper, const char *text, struct wrapping *w)
{
	size_t length = strcspn(text, "=");

	if (text[1] == '-' && name_in_n(wrapper->valued, text, length))
		return text[length] == '\0';
	w->has_no_shell |= name_in("-x --exec", text);
	if (text[1] == '-' || text[1] == '\0') {
		w->is_unclear |= !name_in(wrapper->flags, text);
		return false;
	}
	for (const char *at = text + 1; *at != '\0'; at++) {
		const char option[] = { '-', *at, '\0' };

		if (name_in(wrapper->valued, option))
			return at[1] == '\0';
		w->has_line |= (wrapper->traits & IS_SHELL) && *at == 'c';
		w->only_looks_up |= (wrapper->traits & IN_SHELL) && is_one_of(*at, "vV");
		w->is_unclear |= !name_in(wrapper->flags, option);
	}
	return false;
}

static struct wrapping
unwrap(struct finder *f, const struct wrapper *wrapper, const struct word *word)
{
	struct wrapping w = { 0 };

	for (bool ended = false; !ended && word != NULL && word->text[0] == '-';
	     word = word->next) {
		ended = strcmp(word->text, "--") == 0;
		if (!ended && read_option(wrapper, word->text, &w) && word->next != NULL)
			word = word->next;
	}
	if ((wrapper->traits & SKIPS_OPERAND) && word != NULL) {
		word = word->next;
		w.has_line = word != NULL && name_in("-c --command", word->text);
		word = w.has_line ? word->next : word;
	}
	while ((wrapper->traits & ASSIGNS) && word != NULL && visit_assigning_word(f, word))
		word = word->next;
	w.inner = word;
	return w;
}

/* A list of its own of the words before `end`, and of one more if that is given. */
static const struct word *
copy_words(struct finder *f, const struct word *word, const struct word *end, struct word *last)
{
	struct word *first = NULL, **tail = &first;

	for (; word != end; word = word->next) {
		*tail = ARENA_NEW(f->arena, struct word);
		**tail = strstr(word->text, "{}") != NULL ? *ast_word(f->arena, word->text, false)
							  : *word;
		tail = &(*tail)->next;
	}
	*tail = last;
	return first;
}

static void
visit_shell_input(struct finder *f)
{
	bool is_shown = false;

	for (const struct redirect *r = f->inputs; r != NULL; r = r->next) {
		if (r->kind == REDIRECT_TEXT)
			visit_line(f, r->target->text);
		is_shown |= r->kind == REDIRECT_TEXT && r->target->literal;
	}
	if (!is_shown)
		add_unknown(f);
}

/* The words are joined and read as a line, so what they expand to is code. */
static void
visit_words_as_line(struct finder *f, const struct word *words)
{
	size_t known = known_length(words, false);

	visit_line(f, join_words(f, words->text, words->next, &known));
	if (known != SIZE_MAX)
		add_unknown(f);
}

static void
visit_wrapped(struct finder *f, const struct wrapper *wrapper, const struct word *program,
    struct shell_command *outer)
{
	struct wrapping w = unwrap(f, wrapper, program->next);
	bool runs_file = (wrapper->traits & IS_SHELL) && !w.has_line;

	if (w.only_looks_up ||
	    (w.inner == NULL && text_ends_with(outer->words, " --version") && !w.has_line))
		return;
	if (w.is_unclear)
		add_unknown(f);
	if (runs_file &&
	    (w.inner == NULL || !w.inner->literal || text_starts_with(w.inner->text, "/dev/")))
		visit_shell_input(f);
	if (runs_file || w.inner == NULL)
		return;
	outer->needs_no_pattern |= (wrapper->traits & TRANSPARENT) && outer->plain_is_same;
	if (w.has_line)
		visit_words_as_line(f, copy_words(f, w.inner, w.inner->next, NULL));
	else if ((wrapper->traits & JOINS) && !w.has_no_shell)
		visit_words_as_line(f, w.inner);
	else if (wrapper->traits & ADDS_ARGUMENTS)
		visit_words(f, copy_words(f, w.inner, NULL, ast_word(f->arena, "…", false)));
	else
		visit_words(f, w.inner);
}

static void
visit_find_commands(struct finder *f, const struct word *word)
{
	for (; word != NULL; word = word->next) {
		if (!name_in("-exec -execdir -ok -okdir", word->text))
			continue;

		const struct word *start = word->next;
		while (word->next != NULL && !text_equal(word->next->text, ";") &&
		    !(text_equal(word->text, "{}") && text_equal(word->next->text, "+")))
			word = word->next;
		if (start != word->next)
			visit_words(f, copy_words(f, start, word->next, NULL));
	}
}

static void
visit_guesses(struct finder *f, const struct word *words)
{
	struct finder inner = *f;
	size_t count = 0;

	for (const struct word *word = words; word != NULL; word = word->next)
		count++;
	struct word **list = ARENA_ARRAY(f->arena, struct word *, count);
	count = 0;
	for (const struct word *word = words; word != NULL; word = word->next)
		list[count++] = (struct word *)word;

	struct runner_guess guess = runner_guess_of(list, count);
	inner.is_guess = true;
	for (size_t i = 0; i < guess.count; i++) {
		const struct word *start = list[guess.starts[i]];

		if (strpbrk(start->text, " \t\n;") != NULL)
			visit_line(&inner, start->text);
		else
			visit_words(&inner, start);
	}
	f->found = inner.found;
}

static void
visit_words(struct finder *f, const struct word *words)
{
	const char *name = name_after_slash(words->text);
	const struct wrapper *wrapper =
	    wrapper_table_find(name_in(OTHER_SHELLS, name) ? "sh" : name);
	struct shell_command *command = add_words(f, words);
	struct finder inner = *f;

	command->needs_no_pattern |= name_in(NEUTRAL, words->text);
	*f->budget -= (long)strlen(command->words);
	if (++inner.depth > AST_MAX_DEPTH || *f->budget < 0)
		add_unknown(&inner);
	else if (wrapper != NULL)
		visit_wrapped(&inner, wrapper, words, command);
	else if (strcmp(name, "find") == 0)
		visit_find_commands(&inner, words);
	else
		visit_guesses(&inner, words);
	for (const struct word *w = words->next; w != NULL && name_in(DECLARERS, name); w = w->next)
		visit_assigning_word(&inner, w);
	f->found = inner.found;
}

static void
visit_effects(struct finder *f, const struct word *word)
{
	for (const struct effect *effect = word->effects; effect != NULL; effect = effect->next) {
		if (effect->kind == EFFECT_HAZARD)
			add_unknown(f);
		else if (effect->kind == EFFECT_ARITHMETIC)
			visit_effects(f, effect->expression);
		else if (effect->kind != EFFECT_ASSIGNMENT)
			visit_commands(f, effect->commands);
	}
	/* bash runs what it finds in a subscript, if such text reaches arithmetic, test or read. */
	for (const struct segment *s = word->segments; s != NULL; s = s->next)
		if (s->kind == SEGMENT_TEXT && memmem(s->text, s->length, "[$(", 3) != NULL)
			add_unknown(f);
}

static void
visit_command(struct finder *f, const struct command *command)
{
	bool writes = false;

	for (const struct word *word = command->words; word != NULL; word = word->next)
		visit_effects(f, word);
	for (const struct redirect *r = command->redirects; r != NULL; r = r->next) {
		visit_effects(f, r->target);
		writes |= r->kind == REDIRECT_WRITE;
	}
	for (const struct assignment *a = command->assignments; a != NULL; a = a->next) {
		visit_effects(f, a->value);
		visit_variable(f, a->name, a->value->text);
	}
	if (command->kind != COMMAND_SIMPLE) {
		visit_commands(f, command->children);
		if (writes)
			add_text(f, "", SIZE_MAX)->needs_no_pattern = true;
	} else if (command->words != NULL) {
		visit_words(f, command->words);
	} else {
		add_text(f, f->typed, SIZE_MAX)->needs_no_pattern |= !writes;
	}
}

static void
visit_commands(struct finder *f, const struct command *command)
{
	for (; command != NULL; command = command->next) {
		struct finder inner = *f;

		inner.inputs = command->redirects;
		if (command->kind == COMMAND_SIMPLE || command->redirects != NULL)
			inner.typed =
			    arena_copy(f->arena, command->span.text, command->span.length);
		visit_command(&inner, command);
		f->found = inner.found;
	}
}

/* Without a shell, the line is one command of literal words. */
static void
visit_without_shell(struct finder *f, const char *line)
{
	struct error ignored;
	char **texts = shell_words_split(line, &ignored);
	struct word *words = NULL, **tail = &words;

	for (char **text = texts; text != NULL && *text != NULL; text++) {
		*tail = ast_word(f->arena, arena_copy(f->arena, *text, strlen(*text)), true);
		tail = &(*tail)->next;
	}
	shell_words_free(texts);
	if (words != NULL)
		visit_words(f, words);
}

const struct shell_command *
commands_of_call(struct arena *arena, const struct tool *tool, const json_t *arguments)
{
	const char *line = json_string_value(tool_argument(tool, arguments, PARAM_SHELL));
	const char *keys = json_string_value(tool_argument(tool, arguments, PARAM_KEYS));
	long budget = BUDGET_BYTES;
	struct finder f = {
		.arena = arena, .budget = &budget, .typed = line != NULL ? line : keys
	};
	const char *name;
	json_t *value;

	if (f.typed == NULL)
		return NULL;
	if (line == NULL && ast_parse(arena, keys, strlen(keys), NULL, 0)->error != NULL)
		add_text(&f, keys, SIZE_MAX)->is_other_text = true;
	else if (json_is_false(tool_argument(tool, arguments, PARAM_USE_SHELL)))
		visit_without_shell(&f, f.typed);
	else
		visit_line(&f, f.typed);
	json_object_foreach(tool_argument(tool, arguments, PARAM_ENV), name, value)
		visit_variable(&f, name, json_is_string(value) ? json_string_value(value) : "");
	return f.found;
}
