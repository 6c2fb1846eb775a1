#include "hub/core/revocations.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "lib/db/db.h"
#include "lib/loop.h"
#include "lib/text.h"

#define RETRY_DELAY_S 1

struct revocations {
	DIR *folder;     /* the state folder, also if it is moved */
	json_t *waiting; /* a set of file names */
	struct timer *retry;
};

/* A file's name is the prefix and then the key, which each statement takes. */
static const struct {
	const char *prefix, *statements[5];
} kinds[] = {
	[REVOCABLE_TOKEN] = { "revoked-token-",
	    { "DELETE FROM tokens WHERE name = ?", "DELETE FROM workspaces WHERE owner = ?",
		"DELETE FROM names WHERE machine = ?",
		/* Also others' grants in its workspaces, whose `root` starts with its name. */
		"DELETE FROM grants WHERE caller = ?1 OR instr(root, ?1 || ':') = 1" } },
	[REVOCABLE_GRANT] = { "revoked-grant-", { "DELETE FROM grants WHERE id = ?" } },
	[REVOCABLE_SESSION] = { "revoked-session-",
	    { "DELETE FROM console_keys WHERE digest = ?" } },
};

/* -1 for a file that is no revocation. */
static int
kind_of(const char *file)
{
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (text_starts_with(file, kinds[i].prefix))
			return (int)i;
	return -1;
}

static int
delete_rows(struct db *db, enum revocable kind, const char *key, struct error *err)
{
	int status = db_begin(db, err);

	for (const char *const *sql = kinds[kind].statements; *sql != NULL && status != -1; sql++)
		status = db_run(db, err, *sql, "s", key);
	return db_end(db, status, err);
}

int
revocations_store(struct hub *hub, struct error *err)
{
	struct revocations *revocations = hub->revocations;

	for (void *first; (first = json_object_iter(revocations->waiting)) != NULL;) {
		const char *file = json_object_iter_key(first);
		enum revocable kind = (enum revocable)kind_of(file);

		if (delete_rows(hub->db, kind, file + strlen(kinds[kind].prefix), err) == -1 ||
		    db_sync(hub->db, err) == -1) {
			timer_start(revocations->retry, RETRY_DELAY_S);
			return -1;
		}
		unlinkat(dirfd(revocations->folder), file, 0);
		json_object_del(revocations->waiting, file);
	}
	return 0;
}

static void
on_retry(void *hub)
{
	struct error ignored;

	revocations_store(hub, &ignored);
}

int
revocations_start(struct hub *hub, struct error *err)
{
	DIR *folder = opendir(hub->options->state_dir);

	if (folder == NULL)
		return error_set(
		    err, ERR_FAILED, "%s: %s", hub->options->state_dir, strerror(errno));
	hub->revocations = xmalloc(sizeof(*hub->revocations));
	*hub->revocations =
	    (struct revocations){ folder, json_object(), timer_new(hub->base, on_retry, hub) };
	for (const struct dirent *entry; (entry = readdir(folder)) != NULL;)
		if (kind_of(entry->d_name) != -1)
			json_object_set_new(hub->revocations->waiting, entry->d_name, json_true());
	return revocations_store(hub, err);
}

void
revocations_free(struct revocations *revocations)
{
	if (revocations == NULL)
		return;
	timer_free(revocations->retry);
	json_decref(revocations->waiting);
	closedir(revocations->folder);
	free(revocations);
}

int
revocation_make(struct hub *hub, enum revocable kind, const char *key, struct error *err)
{
	struct revocations *revocations = hub->revocations;

	if (delete_rows(hub->db, kind, key, err) == 0)
		return 0;
	char *file = xasprintf("%s%s", kinds[kind].prefix, key);
	int folder = dirfd(revocations->folder);
	int fd = openat(folder, file, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	int status = fd != -1 && fsync(folder) == 0
	    ? 0
	    : error_set(err, ERR_BUSY,
		  "it is revoked, but a restart of the hub would undo that until this is fixed: %s",
		  err->message);

	if (fd != -1)
		close(fd);
	json_object_set_new(revocations->waiting, file, json_true());
	timer_start(revocations->retry, RETRY_DELAY_S);
	free(file);
	return status;
}

bool
revocation_is_waiting(const struct hub *hub, enum revocable kind, const char *key)
{
	if (json_object_size(hub->revocations->waiting) == 0)
		return false;
	char *file = xasprintf("%s%s", kinds[kind].prefix, key);
	bool is_waiting = json_object_get(hub->revocations->waiting, file) != NULL;

	free(file);
	return is_waiting;
}
