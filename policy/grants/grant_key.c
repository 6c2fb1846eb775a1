#include "policy/grants/grant_key.h"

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
append_enclosing(struct buf *out, const struct enclosing *enclosing)
{
	bool known = true;

	if (enclosing == NULL)
		return true;
	if (enclosing->unknown || !append_enclosing(out, enclosing->outer))
		return false;
	if (enclosing->prefix.length > 0) {
		buf_append(out, enclosing->prefix.text, enclosing->prefix.length);
		buf_putc(out, ' ');
	}
	for (const struct assignment *a =
		 enclosing->command != NULL ? enclosing->command->assignments : NULL;
	     a != NULL; a = a->next) {
		buf_printf(out, "%s=", a->name);
		known &= append_literal(out, a->value) && !a->partial;
		buf_putc(out, ' ');
	}
	return known;
}

static bool
append_redirects(struct buf *out, const struct enclosing *enclosing)
{
	bool known = true;

	for (; enclosing != NULL; enclosing = enclosing->outer) {
		for (const struct redirect *r =
			 enclosing->command != NULL ? enclosing->command->redirects : NULL;
		     r != NULL; r = r->next) {
			buf_putc(out, ' ');
			if (r->descriptor != (r->symbol[0] != '<'))
				buf_printf(out, "%d", r->descriptor);
			buf_puts(out, r->symbol);
			known &= append_literal(out, r->target) && r->variable == NULL;
		}
		for (const struct here_text *here = enclosing->here_texts;
		     here != enclosing->here_texts_end; here = here->earlier) {
			buf_puts(out, " # fed");
			append_word(out, here->text);
		}
	}
	return known;
}

static bool
append_command(const struct eval *eval, struct buf *out, const struct findings *findings)
{
	size_t typed = findings->args.count > 0 ? 1 : findings->count;
	bool known = true;

	for (size_t i = 0; i < typed; i++) {
		if (i > 0)
			buf_putc(out, ' ');
		known &= append_literal(out, findings->words[i]);
	}
	for (size_t i = 0; i < findings->args.count; i++) {
		const struct arg *arg = &findings->args.items[i];

		if (arg->text == NULL || arg_is_guess(eval, arg))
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
append_links(struct eval *eval, struct buf *out, const struct findings *findings)
{
	bool known = true;

	if (findings->count > 0 && strchr(findings->words[0]->text, '/') != NULL &&
	    !findings->words[0]->has_tilde)
		known &=
		    append_link(out, paths_resolve(eval, &findings->dir, findings->words[0]->text));
	for (const struct path *path = findings->paths; path != NULL; path = path->next)
		known &= append_link(out, path);
	return known;
}

static const char *
describe(struct eval *eval, const char *what, const struct path *folder, const char *links)
{
	return arena_printf(&eval->arena, "%s  (in %s%s)", what,
	    text_equal(folder->name, ".") ? "the workspace's top folder" : folder->name, links);
}

const char *
grant_key_describe(struct eval *eval, const char *what, const struct path *folder)
{
	return describe(eval, what, folder, "");
}

const char *
grant_key_of_command(struct eval *eval, const struct findings *findings, const char **covers)
{
	struct buf out = { 0 }, links = { 0 };

	if (findings->unpredictable || eval->grant_key_budget < 0)
		return NULL;

	bool known = append_enclosing(&out, findings->enclosing) &&
	    append_command(eval, &out, findings) && append_redirects(&out, findings->enclosing);
	if (known) {
		const struct path *folder = paths_resolve(eval, &findings->dir, ".");

		known = append_links(eval, &links, findings) && folder->real != NULL;
		*covers = describe(eval, buf_text(&out), folder, buf_text(&links));
		buf_puts(&out, " # in");
		append_word(&out, folder->name);
		buf_puts(&out, buf_text(&links));
		buf_free(&links);
	}
	if (known && findings->runs_own_file) {
		buf_puts(&out, " # whatever it holds");
		*covers = arena_printf(&eval->arena,
		    "%s, with your keys and the network, whatever commands write into that program",
		    *covers);
	}
	eval->grant_key_budget -= (long)out.length;
	if (known)
		return arena_take(&eval->arena, &out);
	buf_free(&out);
	return NULL;
}

const char *
grant_key_words(struct eval *eval, const struct findings *findings)
{
	struct buf out = { 0 };

	for (size_t i = 0; i < findings->count; i++)
		if (!findings->words[i]->literal)
			return NULL;
	for (size_t i = 0; i < findings->count; i++)
		append_word(&out, findings->words[i]->text);
	return findings->count > 0 ? arena_take(&eval->arena, &out) : NULL;
}

const char *
grant_key_of_arguments(struct eval *eval)
{
	const struct policy_question *question = &eval->question;
	json_t *kept = xcheck(json_object());

	json_object_update(kept, (json_t *)question->arguments);
	for (const struct param *param = question->tool != NULL ? question->tool->params : NULL;
	     param != NULL && param->name != NULL; param++)
		if (param->kind == PARAM_TERMINAL || param->kind == PARAM_SECONDS)
			json_object_del(kept, param->name);
	/* Where commands have the person's keys too, a changed script gains nothing by a server. */
	if (!eval->policy->contains && text_equal(question->tool_name, "server_start"))
		json_object_del(kept, "files");

	char *text = json_format_key(kept);
	const char *grant_key = json_object_size(kept) > 0
	    ? arena_printf(&eval->arena, "%s %s", question->tool_name, text)
	    : question->tool_name;
	free(text);
	json_decref(kept);
	return grant_key;
}

const char *
grant_key_of_paths(struct eval *eval, const struct path *paths)
{
	return grant_key_of_tool(eval, eval->question.tool_name, paths);
}

const char *
grant_key_of_tool(struct eval *eval, const char *tool_name, const struct path *paths)
{
	struct buf out = { 0 };

	buf_puts(&out, tool_name);
	for (const struct path *path = paths; path != NULL; path = path->next)
		append_word(&out, path->name);
	return arena_take(&eval->arena, &out);
}
