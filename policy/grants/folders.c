#include "policy/grants/folders.h"

#include "lib/text.h"
#include "policy/shell/names.h"
#include "protocol/facts.h"

/* Besides the folders at the top, and the hidden ones in the home folder, where logins are kept. */
#define CATCH_ALLS \
	"/var/tmp /var/lib /var/cache /var/spool /usr/local /usr/local/etc /etc/ssh /etc/ssl"
#define CATCH_ALLS_AT_HOME ".local/share .local/state .local/share/opencode Library snap"
#define NO_FOLDERS_BELOW "proc sys dev run"
#define HOMES "home Users"

bool
folders_holds(const char *folder, const char *path)
{
	size_t length = strlen(folder);

	return strncmp(path, folder, length) == 0 &&
	    (path[length] == '/' || path[length] == '\0' || text_equal(folder, "/"));
}

static bool
is_catch_all(const char *home, const char *folder)
{
	size_t first = strcspn(folder + 1, "/");
	const char *rest = folder + 1 + first;

	if (folders_holds(folder, home))
		return true;
	if (folders_holds(home, folder) && !text_equal(home, "/")) {
		rest = folder + strlen(home) + 1;
		return (rest[0] == '.' && strchr(rest, '/') == NULL) ||
		    name_in(CATCH_ALLS_AT_HOME, rest);
	}
	return *rest == '\0' || name_in(CATCH_ALLS, folder) ||
	    name_in_n(NO_FOLDERS_BELOW, folder + 1, first) ||
	    (name_in_n(HOMES, folder + 1, first) && strchr(rest + 1, '/') == NULL);
}

bool
folders_is_folder(struct eval *eval, const char *real)
{
	const json_t *known = eval_rely_on(eval, FACT_FOLDERS, real, json_null());

	return json_is_boolean(known) ? json_is_true(known)
				      : strchr(name_after_slash(real), '.') == NULL;
}

const char *
folders_propose(struct eval *eval, const char *real)
{
	size_t length = (size_t)(strrchr(real, '/') - real);
	const struct workdir itself = { .path = real };
	const struct workdir parent = { .path = length > 0 ? arena_copy(&eval->arena, real, length)
							   : "/" };
	const char *home = paths_resolve(eval, &itself, eval->question.home)->real;
	/* Both are asked for at once, which saves a round with the agent. */
	const char *own_top = paths_repository(eval, &itself).path;
	const char *parent_top = paths_repository(eval, &parent).path;
	bool is_folder = folders_is_folder(eval, real);
	const char *top = is_folder ? own_top : parent_top,
		   *folder = is_folder ? real : parent.path;

	if (home == NULL)
		return NULL;
	if (top != NULL && folders_holds(top, real) && !is_catch_all(home, top))
		return top;
	return is_catch_all(home, folder) ? NULL : folder;
}
