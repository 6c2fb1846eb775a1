#include "policy/programs/services/remotes.h"

#include <string.h>

#include "lib/text.h"
#include "protocol/facts.h"

const json_t *
remotes_at(struct eval *eval, const struct workdir *dir)
{
	if (paths_use_dir(eval, dir) == NULL)
		return NULL;
	eval_rely_on(eval, FACT_REMOTES, dir->path,
	    json_build(
		"{s:[s], s:s, s:s}", "names", "origin", "fetch", "origin", "push", "origin"));

	const json_t *remotes =
	    json_object_get(json_object_get(eval->facts, FACT_REMOTES), dir->path);
	return json_is_object(remotes) ? remotes : NULL;
}

bool
remotes_list(const json_t *remotes, const char *list, const char *name)
{
	const json_t *names = json_object_get(remotes, list);

	for (size_t i = 0; i < json_array_size(names); i++)
		if (text_equal(json_string_value(json_array_get(names, i)), name))
			return true;
	return false;
}

bool
remotes_lead_to(const json_t *remotes, const char *host, const char *path)
{
	const json_t *addresses = json_object_get(remotes, "addresses");

	for (size_t i = 0; i < json_array_size(addresses); i++) {
		const char *address = json_string_value(json_array_get(addresses, i));
		size_t length = address != NULL ? strcspn(address, "/") : 0;

		if (length > 0 &&
		    (host == NULL || (strlen(host) == length && text_starts_with(address, host))) &&
		    (path == NULL ||
			(address[length] == '/' && text_equal(address + length + 1, path))))
			return true;
	}
	return false;
}

void
remotes_note_read(struct eval *eval, struct findings *findings)
{
	findings->reads_service = findings->side_effect == NULL && eval_can_contain(eval);
}

void
remotes_note_action(
    struct eval *eval, struct findings *findings, const char *name, const char *extent)
{
	/* With no agent to check it, the repository is only assumed. */
	if (eval->question.facts_checked)
		findings->action = eval_action_scope(eval, name, extent);
}
