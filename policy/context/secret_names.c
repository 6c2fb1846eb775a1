#include "policy/context/secret_names.h"

#include "lib/text.h"
#include "policy/shell/names.h"
#include "protocol/secrets/names.h"
#include "protocol/secrets/secrets.h"

#define MAX_OWN_VARIABLES 64

static struct args
existing(struct eval *eval, const struct path *path, const char *glob)
{
	struct args found = { 0 };

	expand_existing(eval, &(struct workdir){ .path = "/" }, path->real, glob, &found);
	return found;
}

static bool
has_folder(const struct args *folders, const char *path)
{
	size_t length = strlen(path);

	for (size_t i = 0; i < folders->count; i++)
		if (strncmp(folders->items[i].text, path, length) == 0 &&
		    folders->items[i].text[length] == '/')
			return true;
	return false;
}

/* `token` may be a package, a branch or a test's name, and src/secrets may hold only code. */
static bool
holds_secret_file(struct eval *eval, const struct path *path)
{
	enum presence presence = expand_presence(eval, path->real);
	struct args entries = existing(eval, path, "*"), folders = existing(eval, path, "*/.");

	if (presence == PRESENCE_UNKNOWN && path->may_be_text && !eval->question.facts_checked)
		return false;
	if (presence != PRESENCE_FOLDER)
		return presence != PRESENCE_NONE || path->in_history;
	for (size_t i = 0; i < entries.count; i++)
		if (secrets_in_file(entries.items[i].text) &&
		    !has_folder(&folders, entries.items[i].text))
			return true;
	return false;
}

static bool
has_secret_name(struct eval *eval, const struct path *path, const char *name)
{
	if (name == NULL)
		return false;
	eval->budget -= (long)strlen(name) / 32;
	if (!secrets_in_file(name))
		return secrets_in_glob(name);
	return !secrets_only_if_file(name) || (path->real != NULL && holds_secret_file(eval, path));
}

bool
secret_names_path(struct eval *eval, const struct path *path)
{
	return path->is_credentials ||
	    (!path->implied && !path->is_address &&
		(has_secret_name(eval, path, path->name) ||
		    has_secret_name(eval, path, path->written)));
}

void
secret_names_note_own(struct eval *eval, const char *name)
{
	if (!eval->contains_anything ||
	    json_object_size(eval->own_variables) == MAX_OWN_VARIABLES ||
	    strpbrk(name, LOWER) != NULL || secret_name_of(name, strlen(name)) == NAME_ORDINARY)
		return;
	if (eval->own_variables == NULL)
		eval->own_variables = xcheck(json_object());
	json_object_set_new_nocheck(eval->own_variables, name, json_true());
}

/* Quotes do not matter, since the program may hand the text to a shell. */
static const char *
variable_in(struct eval *eval, const char *text, const char *assigned)
{
	for (const char *at = text; (at = strchr(at, '$')) != NULL;) {
		at += at[1] == '{' ? 2 : 1;

		size_t length = name_length(at);
		if (length == 0 || strspn(at, UPPER DIGITS "_") < length ||
		    secret_name_of(at, length) == NAME_ORDINARY)
			continue;

		const char *name = arena_copy(&eval->arena, at, length);
		if (text_equal(name, assigned) ||
		    json_object_get(eval->own_variables, name) == NULL)
			return name;
	}
	return NULL;
}

const char *
secret_names_variable(struct eval *eval, const struct findings *findings)
{
	const struct command *command =
	    findings->enclosing != NULL ? findings->enclosing->command : NULL;
	const char *name =
	    findings->targets != NULL ? variable_in(eval, findings->targets, NULL) : NULL;

	for (size_t i = 0; i < findings->count && name == NULL; i++)
		name = variable_in(eval, findings->words[i]->text, NULL);
	for (const struct assignment *a = command != NULL ? command->assignments : NULL;
	     a != NULL && name == NULL; a = a->next)
		name = variable_in(eval, a->value->text, a->name);
	return name;
}
