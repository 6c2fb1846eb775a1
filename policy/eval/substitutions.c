/* What expanding a word does: command substitutions, arithmetic and assignments. */
#include "policy/eval/variables.h"
#include "policy/eval/walk.h"
#include "policy/shell/names.h"

#define OPERATORS " \t\n+-*/%<>=!&|^~?:,()"
#define A_NUMBER '\1' /* in an expression, stands for an expansion that gives one */

/* The expression with A_NUMBER for each expansion, or NULL if one may give something else. */
static const char *
flatten_expression(
    struct eval *eval, const struct shell_state *state, const struct word *expression)
{
	char *text = arena_alloc(&eval->arena, strlen(expression->text) + 1), *at = text;

	for (const struct segment *s = expression->segments; s != NULL; s = s->next) {
		if (s->kind == SEGMENT_TEXT) {
			memcpy(at, s->text, s->length);
			at += s->length;
		} else if (s->kind == SEGMENT_NUMBER ||
		    (s->kind == SEGMENT_VARIABLE && shell_state_is_numeric(state, s->name))) {
			*at++ = A_NUMBER;
		} else {
			return NULL;
		}
	}
	return text;
}

/* If `at` is "= 12" up to a comma or the end, which cannot fail, returns that end. */
static const char *
constant_assignment_end(const char *at)
{
	at += 1 + strspn(at + 1, " ");

	size_t digits = strspn(at, DIGITS);
	if (digits == 0 || (digits > 1 && *at == '0'))
		return NULL;
	at += digits + strspn(at + digits, " ");
	return *at == ',' || *at == '\0' ? at : NULL;
}

/* bash evaluates a variable's value as an expression, and runs what it finds in a subscript. */
static bool
only_uses_numbers(
    struct eval *eval, const char *text, struct shell_state *state, struct findings *findings)
{
	bool certain = true,
	     assigns = strchr(text, '=') != NULL || strstr(text, "++") != NULL ||
	    strstr(text, "--") != NULL || strchr(text, A_NUMBER) != NULL;

	for (const char *at = text; *at != '\0';) {
		size_t length = name_length(at);

		if (length == 0) {
			length = is_digit(*at) ? strspn(at, DIGITS LOWER UPPER "#@_") : 1;
			if (!is_digit(*at) && *at != A_NUMBER && !is_one_of(*at, OPERATORS))
				return false;
			certain &= *at == ' ';
			at += length;
			continue;
		}

		const char *name = arena_copy(&eval->arena, at, length), *next = at + length;
		if (*next == A_NUMBER || (at > text && at[-1] == A_NUMBER))
			return false;
		next += strspn(next, " \t\n");

		bool only_set = next[0] == '=' && next[1] != '=' &&
		    (certain || shell_state_is_numeric(state, name));
		const char *end = only_set && certain ? constant_assignment_end(next) : NULL;
		if (!only_set && !shell_state_is_numeric(state, name))
			return false;
		if (assigns)
			variables_assign(eval, state, findings,
			    (struct variable){ .name = name,
				.numeric = end != NULL || shell_state_is_numeric(state, name) });
		certain = end != NULL;
		at = end != NULL ? end + (*end == ',') : next;
	}
	return true;
}

static void
apply_arithmetic(struct walker *w, const struct word *expression, const struct scope *scope,
    struct shell_state *state, struct findings *findings)
{
	substitutions_apply(w, expression, scope, state, findings);

	const char *text = flatten_expression(w->eval, state, expression);
	if (text != NULL && only_uses_numbers(w->eval, text, state, findings))
		return;
	findings_ask_if_unbounded(w->eval, findings,
	    "bash can run code that it finds in arithmetic on anything but known numbers");
	findings->unpredictable = true;
	state->variable_count = 0;
}

static void
apply_commands(struct walker *w, const struct effect *effect, const struct scope *scope,
    const struct shell_state *state)
{
	struct enclosing unknown_input = { .unknown = true };
	struct command subshell = { .kind = COMMAND_SUBSHELL, .children = effect->commands };
	struct scope inner = *scope;
	struct outcome discarded;

	inner.captured = true;
	inner.outside_shell = false;
	if (effect->kind == EFFECT_OUTPUT_COMMANDS)
		inner.enclosing = &unknown_input;
	discarded.ok = *state;
	walk_command(w, &subshell, &inner, &discarded);
}

void
substitutions_apply(struct walker *w, const struct word *word, const struct scope *scope,
    struct shell_state *state, struct findings *findings)
{
	w->unknown_words += !word->literal;
	w->eval->budget -= (long)strlen(word->text) / 4 + 1;
	for (const struct effect *effect = word->effects; effect != NULL; effect = effect->next) {
		/* An expansion in ${x:-…} or after || in [[ ]] may be skipped. */
		struct shell_state skipped = *state;

		if (effect->kind == EFFECT_ARITHMETIC) {
			apply_arithmetic(w, effect->expression, scope, state, findings);
		} else if (effect->kind == EFFECT_ASSIGNMENT) {
			variables_assign(
			    w->eval, state, findings, (struct variable){ .name = effect->text });
		} else if (effect->kind == EFFECT_HAZARD) {
			findings_ask_if_unbounded(w->eval, findings, effect->text);
			findings->unpredictable = true;
		} else {
			apply_commands(w, effect, scope, state);
		}
		if (!effect->certain)
			shell_state_join(state, &skipped);
	}
}
