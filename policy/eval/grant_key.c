#include "policy/eval/grant_key.h"

#include "lib/text.h"
#include "policy/shell/names.h"

static void
append_word(struct buf *out, const char *text)
{
	if (out->length > 0)
		buf_putc(out, ' ');
	text_shell_quote(out, text);
}

/* Quoting would hide the difference between ~ and '~'. */
static bool
append_literal(struct buf *out, const struct word *word)
{
	if (word->has_tilde)
		buf_append(out, word->span.text, word->span.length);
	else
		text_shell_quote(out, word->text);
	return word->literal;
}

static bool
append_settings(struct buf *out, const struct setting *setting)
{
	bool known = true;

	if (setting == NULL)
		return true;
	if (setting->unknown || !append_settings(out, setting->outer))
		return false;
	if (setting->lead.length > 0) {
		buf_append(out, setting->lead.text, setting->lead.length);
		buf_putc(out, ' ');
	}
	for (const struct assignment *a = setting->command != NULL ? setting->command->assignments
								   : NULL;
	     a != NULL; a = a->next) {
		buf_printf(out, "%s=", a->name);
		known &= append_literal(out, a->value) && !a->partial;
		buf_putc(out, ' ');
	}
	return known;
}

static bool
append_redirects(struct buf *out, const struct setting *setting)
{
	bool known = true;

	for (; setting != NULL; setting = setting->outer) {
		for (const struct redirect *r =
			 setting->command != NULL ? setting->command->redirects : NULL;
		     r != NULL; r = r->next) {
			buf_putc(out, ' ');
			if (r->descriptor != (r->symbol[0] != '<'))
				buf_printf(out, "%d", r->descriptor);
			buf_puts(out, r->symbol);
			known &= append_literal(out, r->target) && r->variable == NULL;
		}
		for (const struct fed_text *fed = setting->fed; fed != setting->fed_end;
		     fed = fed->earlier) {
			buf_puts(out, " # fed");
			append_word(out, fed->text);
		}
	}
	return known;
}

static bool
append_command(const struct trial *trial, struct buf *out, const struct claim *claim)
{
	size_t typed = claim->args.count > 0 ? 1 : claim->count;
	bool known = true;

	for (size_t i = 0; i < typed; i++) {
		if (i > 0)
			buf_putc(out, ' ');
		known &= append_literal(out, claim->words[i]);
	}
	for (size_t i = 0; i < claim->args.count; i++) {
		const struct arg *arg = &claim->args.items[i];

		if (arg->text == NULL || arg_is_guess(trial, arg))
			return false;
		append_word(out, arg->text);
	}
	return known;
}

static bool
append_link(struct buf *out, const struct path *path)
{
	if (path->written != NULL) {
		buf_puts(out, ",");
		append_word(out, path->written);
		buf_puts(out, " ->");
		append_word(out, path->name);
	}
	return path->real != NULL;
}

static bool
append_places(struct trial *trial, struct buf *out, const struct claim *claim)
{
	const struct path *folder = paths_resolve(trial, &claim->place, ".");
	bool known = folder->real != NULL;

	buf_puts(out, " # in");
	append_word(out, folder->name);
	if (claim->count > 0 && strchr(claim->words[0]->text, '/') != NULL &&
	    !claim->words[0]->has_tilde)
		known &=
		    append_link(out, paths_resolve(trial, &claim->place, claim->words[0]->text));
	for (const struct path *path = claim->paths; path != NULL; path = path->next)
		known &= append_link(out, path);
	return known;
}

const char *
identity_of_claim(struct trial *trial, const struct claim *claim)
{
	struct buf out = { 0 };

	if (claim->unpredictable || trial->identity_fuel < 0)
		return NULL;

	bool known = append_settings(&out, claim->setting) && append_command(trial, &out, claim) &&
	    append_redirects(&out, claim->setting) && append_places(trial, &out, claim);
	trial->identity_fuel -= (long)out.length;
	if (known)
		return arena_take(&trial->arena, &out);
	buf_free(&out);
	return NULL;
}

const char *
identity_words(struct trial *trial, const struct claim *claim)
{
	struct buf out = { 0 };

	for (size_t i = 0; i < claim->count; i++)
		if (!claim->words[i]->literal)
			return NULL;
	for (size_t i = 0; i < claim->count; i++)
		append_word(&out, claim->words[i]->text);
	return claim->count > 0 ? arena_take(&trial->arena, &out) : NULL;
}

const char *
identity_of_arguments(struct trial *trial)
{
	const struct policy_question *question = &trial->question;
	json_t *kept = xcheck(json_object());

	json_object_update(kept, (json_t *)question->arguments);
	for (const struct param *param = question->tool != NULL ? question->tool->params : NULL;
	     param != NULL && param->name != NULL; param++)
		if (param->kind == PARAM_TERMINAL || param->kind == PARAM_SECONDS)
			json_object_del(kept, param->name);

	char *text = json_format_key(kept);
	const char *identity = json_object_size(kept) > 0
	    ? arena_printf(&trial->arena, "%s %s", question->tool_name, text)
	    : question->tool_name;
	free(text);
	json_decref(kept);
	return identity;
}

const char *
identity_of_paths(struct trial *trial, const struct path *paths)
{
	struct buf out = { 0 };

	buf_puts(&out, trial->question.tool_name);
	for (const struct path *path = paths; path != NULL; path = path->next)
		append_word(&out, path->name);
	return arena_take(&trial->arena, &out);
}
