#include "agent/tools/files/by_client.h"

#include <string.h>

#include "agent/mask/masks.h"
#include "agent/tools/common.h"
#include "agent/tools/files/hard_links.h"
#include "agent/tools/files/nofollow.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/search/client_glob.h"

/* The real path, to be freed. What is no regular file gets an st_mode of 0. */
static char *
open_path(const struct agent *agent, const struct job *job, const json_t *arguments,
    struct stat *info, struct error *err)
{
	const char *given = tools_text(arguments, "path");
	char *path = tools_open_path(agent, job, given != NULL ? given : ".", err);

	if (path == NULL || lstat(path, info) == -1 || !S_ISREG(info->st_mode))
		*info = (struct stat){ 0 };
	return path;
}

int
by_client_check_read(
    struct agent *agent, const struct job *job, const json_t *arguments, struct error *err)
{
	struct stat info;
	char *path = open_path(agent, job, arguments, &info, err);
	int status = path != NULL ? hard_links_check_own(agent, path, &info, err) : -1;

	free(path);
	return status;
}

/* Text that looks like a mask, and that the file holds already, may stay. */
static bool
adds_mask(const struct agent *agent, const char *path, const json_t *text)
{
	struct buf file = { 0 }, restored = { 0 };
	struct error ignored;

	if (!masks_are_in(text))
		return false;
	if (nofollow_read(path, &file, &ignored) == -1 || !utf8_valid(buf_text(&file), file.length))
		buf_truncate(&file, 0);
	bool adds = masks_restore(agent, &file, text, &restored, &ignored) == -1 ||
	    restored.length != json_string_length(text) ||
	    memcmp(buf_text(&restored), json_string_value(text), restored.length) != 0;

	buf_free(&file);
	buf_free(&restored);
	return adds;
}

int
by_client_check_change(
    struct agent *agent, const struct job *job, const json_t *arguments, struct error *err)
{
	struct stat info;
	char *path = open_path(agent, job, arguments, &info, err);
	int status = path != NULL ? hard_links_check(agent, path, &info, err) : -1;

	if (status == 0 &&
	    (adds_mask(agent, path, json_object_get(arguments, "content")) ||
		adds_mask(agent, path, json_object_get(arguments, "new_text"))))
		status = error_set(err, ERR_FAILED,
		    "nothing was written to %s: the new text holds a [masked:…], which stands for a secret and would take its place. Edit only the lines around it, refer to the secret by a variable's name, or ask the user to put it in",
		    path);
	if (status == 0 && !path_is_within(path, agent->root))
		containment_keep_scratch(agent->containment, path);
	free(path);
	return status;
}

/* The program itself is guarded against change alone, and may well lie in a checkout. */
static bool
would_read(const struct client_glob *glob, const char *path)
{
	struct stat info;

	return lstat(path, &info) == 0 && !text_equal(path, path_own_program()) &&
	    (S_ISDIR(info.st_mode) || client_glob_select(glob, path) != SELECTION_EXCLUDED);
}

/* One of the places that are closed to tools, which a search of `folder` reaches; or NULL. */
static const char *
closed_below(const struct agent *agent, const char *folder, const char *glob_text)
{
	struct client_glob *glob = client_glob_new(glob_text, "/");
	const char *found = path_is_within("/proc", folder) ? "/proc/PID" : NULL, *guarded;

	for (size_t i = 0; !found && (guarded = sandbox_guarded_path(agent->sandbox, i)); i++)
		if (path_is_within(guarded, folder) && would_read(glob, guarded))
			found = guarded;
	client_glob_free(glob);
	return found;
}

int
by_client_check_search(
    struct agent *agent, const struct job *job, const json_t *arguments, struct error *err)
{
	struct stat info;
	char *path = open_path(agent, job, arguments, &info, err);
	int status = path != NULL ? hard_links_check_own(agent, path, &info, err) : -1;
	const char *closed = status == 0 && !json_get_bool(job_message(job), "names_only", false)
	    ? closed_below(agent, path, json_get_text(arguments, "glob"))
	    : NULL;

	if (closed != NULL)
		status = error_set(err, ERR_FORBIDDEN,
		    "the search would read %s, which is closed to tools whatever the policy says; give a path or a glob that leaves it out",
		    closed);
	free(path);
	return status;
}
