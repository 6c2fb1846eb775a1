#include "policy/eval/walk.h"

#include "policy/eval/match.h"
#include "policy/eval/variables.h"
#include "policy/shell/braces.h"
#include "policy/shell/names.h"

static enum verdict
quiet_floor(const struct scope *scope)
{
	return scope->speculative ? VERDICT_DENY : VERDICT_CONFIRM;
}

/* A compound command is a part only if something about itself asks. */
static struct claim
claim_of_compound(
    const struct command *command, const struct scope *scope, const struct state *state)
{
	return (struct claim){ .span = command->span,
		.place = state->places[0],
		.setting = scope->setting,
		.neutral = true,
		.reads_only = true };
}

static void
settle_head(
    struct walker *w, struct command *command, const struct scope *scope, struct claim *claim)
{
	claim->unpredictable = true;
	if (claim->raise != NULL || claim->paths != NULL)
		claim_settle(w->trial, claim, &command->part, quiet_floor(scope));
}

/* Walks a command whose changes to the shell do not last. */
static void
walk_apart(
    struct walker *w, struct command *command, const struct scope *scope, const struct state *state)
{
	struct outcome apart;
	struct state *jumps = w->jumps, *aborts = w->aborts;

	apart.ok = *state;
	w->jumps = w->aborts = NULL;
	walk_command(w, command, scope, &apart);
	w->jumps = jumps;
	w->aborts = aborts;
}

/* With `aborts`, it is a whole line: after an error in an expansion, bash goes on at the next one.
 */
static void
walk_list(struct walker *w, struct command *list, const struct scope *scope, struct outcome *io,
    struct state *aborts)
{
	io->failed.place_count = 0;
	for (struct command *item = list->children; item != NULL; item = item->next) {
		struct state skipped = item->joint == JOINT_AND ? io->failed : io->ok;

		if (item->joint == JOINT_OR)
			io->ok = io->failed;
		else if (item->joint != JOINT_AND)
			state_join(&io->ok, &io->failed);
		if (item->joint == JOINT_NEWLINE && aborts != NULL) {
			state_join(&io->ok, aborts);
			aborts->place_count = 0;
		}
		walk_command(w, item, scope, io);
		if (item->joint == JOINT_AND)
			state_join(&io->failed, &skipped);
		else if (item->joint == JOINT_OR)
			state_join(&io->ok, &skipped);
	}
	if (list->children == NULL)
		io->failed = io->ok;
}

static void
walk_pipeline(struct walker *w, struct command *pipeline, const struct scope *scope,
    const struct state *state)
{
	struct setting feed = {
		.outer = scope->setting, .lead = pipeline->span, .fed_end = w->fed
	};
	size_t unknown_before = w->unknown_words;

	for (struct command *stage = pipeline->children; stage != NULL; stage = stage->next) {
		struct scope inner = *scope;

		inner.captured |= stage->next != NULL;
		if (stage != pipeline->children) {
			feed.lead.length = (size_t)(stage->span.text - pipeline->span.text);
			while (feed.lead.text[feed.lead.length - 1] == ' ')
				feed.lead.length--;
			feed.fed = w->fed;
			feed.unknown = w->unknown_words != unknown_before;
			inner.setting = &feed;
		}
		walk_apart(w, stage, &inner, state);
	}
}

static void
walk_if(struct walker *w, struct command *command, const struct scope *scope, struct outcome *io)
{
	struct outcome step;
	struct state untaken = io->ok;

	io->ok.place_count = io->failed.place_count = 0;
	for (struct command *child = command->children; child != NULL; child = child->next) {
		step.ok = untaken;
		untaken.place_count = 0;
		if (child->next != NULL) {
			walk_command(w, child, scope, &step);
			untaken = step.failed;
			child = child->next;
		}
		walk_command(w, child, scope, &step);
		state_join(&io->ok, &step.ok);
		state_join(&io->failed, &step.failed);
	}
	state_join(&io->ok, &untaken);
}

static void
walk_case(struct walker *w, struct command *command, const struct scope *scope, struct outcome *io)
{
	struct claim claim = claim_of_compound(command, scope, &io->ok);
	struct outcome branch;

	/* A branch may fall through to the next, and so to later patterns. */
	for (const struct word *word = command->words->next; word != NULL; word = word->next)
		if (word->effects != NULL)
			io->ok = (struct state){ .place_count = 1 };
	for (const struct word *word = command->words; word != NULL; word = word->next)
		effects_apply(w, word, scope, &io->ok, &claim);
	settle_head(w, command, scope, &claim);
	for (struct command *child = command->children; child != NULL; child = child->next) {
		branch.ok = io->ok;
		walk_command(w, child, scope, &branch);
		outcome_blur(&branch);
		state_join(&io->ok, &branch.ok);
	}
}

/* What a for loop's variable is set to. */
struct loop_values {
	struct variable *items;
	size_t count;
};

static struct loop_values
values_of(struct walker *w, const struct command *loop, const struct state *state)
{
	struct trial *trial = w->trial;
	struct args args = { 0 };
	size_t index = 0;

	for (const struct word *word = loop->words; word != NULL; word = word->next)
		expand_word(trial, state, word, index++, &args);

	struct loop_values values = { ARENA_ARRAY(&trial->arena, struct variable, args.count + 1),
		args.count };
	bool follows = trial->looks_at_paths && !loop->unlisted && args.count > 0,
	     numeric = !loop->unlisted;
	for (size_t i = 0; i < args.count; i++) {
		const struct arg *arg = &args.items[i];

		values.items[i] = (struct variable){ .name = loop->name,
			.value = arg->glob != NULL ? arg->glob : arg->text,
			.numeric = arg->text != NULL ? is_integer(arg->text) && !arg->matched
						     : braces_are_numbers(arg->word),
			.is_glob = arg->glob != NULL };
		follows &= arg->text != NULL;
		numeric &= values.items[i].numeric;
	}
	if (!follows) {
		values.items[0] = (struct variable){ .name = loop->name, .numeric = numeric };
		values.count = 1;
	}
	return values;
}

/* One time round, from io->ok. Every state that it may leave is joined into `after`. */
static void
walk_round(struct walker *w, struct command *loop, const struct scope *scope, struct claim *claim,
    struct outcome *io, struct state *after)
{
	if (loop->kind == COMMAND_COUNTING)
		effects_apply(w, loop->words->next, scope, &io->ok, claim);
	for (struct command *child = loop->children; child != NULL; child = child->next) {
		walk_command(w, child, scope, io);
		outcome_blur(io);
		state_join(after, &io->ok);
	}
	if (loop->kind == COMMAND_COUNTING) {
		state_join(&io->ok, w->jumps);
		effects_apply(w, loop->words->next->next, scope, &io->ok, claim);
		state_join(after, &io->ok);
	}
}

/* Goes round until the state at the top holds for every time round. It only ever loses detail. */
static void
walk_loop(struct walker *w, struct command *loop, const struct scope *scope, struct outcome *io)
{
	struct claim claim = claim_of_compound(loop, scope, &io->ok);
	struct state jumps = { 0 }, *outer_jumps = w->jumps, after;
	struct loop_values values = { .count = 1 };
	struct outcome round;

	for (const struct word *word = loop->words; word != NULL;
	     word = loop->kind == COMMAND_FOR ? word->next : NULL)
		effects_apply(w, word, scope, &io->ok, &claim);
	if (loop->kind == COMMAND_FOR) {
		values = values_of(w, loop, &io->ok);
		for (const struct word *word = loop->words; word != NULL; word = word->next)
			claim_add_listing(w->trial, &claim, &io->ok, word);
		state_forget(&io->ok, loop->name);
	}
	w->jumps = &jumps;
	do {
		after = io->ok;
		for (size_t i = 0; i < values.count; i++) {
			bool exhausted = w->trial->fuel < 0;

			if (exhausted)
				after = io->ok = (struct state){ .place_count = 1 };
			round.ok = io->ok;
			if (values.items != NULL)
				effects_assign(w->trial, &round.ok, &claim,
				    exhausted ? (struct variable){ .name = loop->name }
					      : values.items[i]);
			walk_round(w, loop, scope, &claim, &round, &after);
			if (exhausted)
				break;
		}
		state_join(&after, &jumps);
	} while (state_join(&io->ok, &after));
	w->jumps = outer_jumps;
	if (outer_jumps != NULL)
		state_join(outer_jumps, &jumps);
	settle_head(w, loop, scope, &claim);
}

static void
walk_deferred(
    struct walker *w, struct command *command, const struct scope *scope, const struct state *state)
{
	struct claim claim = claim_of_compound(command, scope, state);
	struct state later = *state;

	claim_raise(&claim,
	    command->kind == COMMAND_FUNCTION ? "a function can take the place of any later command"
					      : "a coprocess keeps running, and sets variables");
	settle_head(w, command, scope, &claim);
	later.variable_count = 0;
	walk_apart(w, command->children, scope, &later);
}

static void
walk_timed(struct walker *w, struct command *command, const struct scope *scope, struct outcome *io)
{
	struct claim claim = claim_of_compound(command, scope, &io->ok);

	claim.span = command->words->span;
	claim.words = &command->words;
	claim.count = 1;
	claim_settle(w->trial, &claim, &command->part, quiet_floor(scope));
	walk_command(w, command->children, scope, io);
}

static void
walk_compound(
    struct walker *w, struct command *command, const struct scope *scope, struct outcome *io)
{
	switch (command->kind) {
	case COMMAND_LIST:
		walk_list(w, command, scope, io, NULL);
		return;
	case COMMAND_TIME:
		walk_timed(w, command, scope, io);
		return;
	case COMMAND_IF:
		walk_if(w, command, scope, io);
		if (io->failed.place_count == 0)
			io->failed = io->ok;
		return;
	case COMMAND_NOT:
		walk_command(w, command->children, scope, io);
		outcome_blur(io);
		return;
	case COMMAND_PIPELINE:
		walk_pipeline(w, command, scope, &io->ok);
		break;
	case COMMAND_SUBSHELL:
		walk_apart(w, command->children, scope, &io->ok);
		break;
	case COMMAND_CASE:
		walk_case(w, command, scope, io);
		break;
	case COMMAND_FUNCTION:
	case COMMAND_COPROCESS:
		walk_deferred(w, command, scope, &io->ok);
		break;
	default:
		walk_loop(w, command, scope, io);
	}
	io->failed = io->ok;
}

static void
walk_redirected(
    struct walker *w, struct command *command, const struct scope *scope, struct outcome *io)
{
	struct setting setting = { .outer = scope->setting, .command = command };
	struct claim base = claim_of_compound(command, scope, &io->ok);
	struct scope inner = *scope;

	redirects_apply(w, command, &inner, &io->ok, &base);
	base.setting = inner.setting = &setting;

	struct state before = io->ok;
	for (size_t i = 0; i < before.place_count; i++) {
		struct state here = before;
		struct claim claim = base;

		state_move(&here, claim.place = before.places[i]);
		redirects_judge(w, command, &here, &claim);
		/* What is written depends on everything inside, which the identity does not hold.
		 */
		claim.unpredictable = true;
		claim_settle(w->trial, &claim, &command->part, quiet_floor(scope));
	}
	walk_compound(w, command, &inner, io);
	/* If a redirection fails, nothing inside runs. */
	state_join(&io->failed, &before);
}

void
walk_command(
    struct walker *w, struct command *command, const struct scope *scope, struct outcome *io)
{
	enum command_kind kind = command->kind;
	struct scope inner = *scope;

	if ((w->trial->fuel -= 4) < 0)
		io->ok = (struct state){ .place_count = 1 };
	if (kind == COMMAND_SIMPLE || kind == COMMAND_TEST || kind == COMMAND_ARITHMETIC) {
		invoke_simple(w, command, scope, io);
		return;
	}
	inner.depth += kind != COMMAND_LIST && kind != COMMAND_PIPELINE && kind != COMMAND_NOT;
	if (w->aborts != NULL &&
	    (kind == COMMAND_FOR || kind == COMMAND_COUNTING || kind == COMMAND_CASE ||
		command->redirects != NULL))
		state_join(w->aborts, &io->ok);
	if (command->redirects != NULL)
		walk_redirected(w, command, &inner, io);
	else
		walk_compound(w, command, &inner, io);
}

/* `part` holds what is wrong with the line as a whole, from one visit to the next. */
void
walk_script(struct walker *w, const struct script *script, const struct span *span,
    const struct scope *scope, struct outcome *io, struct part **part)
{
	struct state aborts = { 0 }, *outer_aborts = w->aborts;

	if (*part == NULL && !scope->speculative && script->error != NULL)
		*part = trial_add_part(w->trial, *span, VERDICT_DENY, script->error);
	if (*part == NULL && script->deceptive)
		*part = trial_add_part(w->trial, *span, VERDICT_CONFIRM,
		    "the line holds invisible characters, which can make it look like something else");
	io->failed = io->ok;
	if (script->error != NULL)
		return;
	w->aborts = &aborts;
	walk_list(w, script->commands, scope, io, &aborts);
	w->aborts = outer_aborts;
	state_join(&io->failed, &aborts);
}
