#include "agent/mask/walk.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/mask/folder_watch.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/secrets/secrets.h"

#define SLICE_S 0.002
#define PAUSE_S 0.0002 /* a timer that is due at once would keep the loop from its sockets */
/* Where not every folder is watched, walking again takes at most this share of the time. */
#define AGAIN_SHARE 0.02

/* A folder that has one of these is a cache, or an environment of Python's or conda's. */
static const char *const skipped_markers[] = { "CACHEDIR.TAG", "pyvenv.cfg", "conda-meta" };

struct folder {
	STAILQ_ENTRY(folder) link;
	char *path; /* from the root, which is "" */
};

struct walk {
	const char *root;
	void (*found)(void *arg, const char *path);
	void *arg;
	struct folder_watch *watch;
	struct timer *timer;
	STAILQ_HEAD(, folder) queue; /* the first is being listed */
	DIR *listing;
	size_t queued;   /* since the queue was last empty */
	bool has_gaps;   /* some folder is not watched */
	bool is_routine; /* it only looks again because of those, and nobody waits for that */
	double spent_s, again_at_s;
};

static void
enqueue(struct walk *walk, const char *path)
{
	size_t depth = 0;

	for (const char *at = path; (at = strchr(at, '/')) != NULL; at++)
		depth++;
	if (depth >= WALK_MAX_DEPTH || walk->queued >= WALK_MAX_FOLDERS)
		return;
	struct folder *folder = xmalloc(sizeof(*folder));

	folder->path = xstrdup(path);
	STAILQ_INSERT_TAIL(&walk->queue, folder, link);
	walk->queued++;
}

static void
dequeue(struct walk *walk)
{
	struct folder *folder = STAILQ_FIRST(&walk->queue);

	if (walk->listing != NULL)
		closedir(walk->listing);
	walk->listing = NULL;
	STAILQ_REMOVE_HEAD(&walk->queue, link);
	free(folder->path);
	free(folder);
}

static void
on_entry(void *arg, const char *folder, const char *name, bool is_folder)
{
	struct walk *walk = arg;

	if (is_folder && secrets_skips_folder(name))
		return;
	char *path = *folder != '\0' ? path_join(folder, name) : xstrdup(name);

	if (is_folder && !text_equal(name, ".git"))
		enqueue(walk, path);
	else
		walk->found(walk->arg, path);
	free(path);
}

static bool
is_skipped(DIR *listing)
{
	for (size_t i = 0; i < COUNT_OF(skipped_markers); i++)
		if (faccessat(dirfd(listing), skipped_markers[i], F_OK, 0) == 0)
			return true;
	return false;
}

/* The watch comes before the listing, so that nothing falls between them. */
static bool
open_listing(struct walk *walk, const char *path)
{
	char *absolute = path_join(walk->root, path);
	int fd = open(absolute, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	walk->listing = fd != -1 ? xcheck(fdopendir(fd)) : NULL;
	bool is_wanted = fd != -1 && (*path == '\0' || !is_skipped(walk->listing));

	if (is_wanted && !folder_watch_add(walk->watch, absolute, path))
		walk->has_gaps = true;
	free(absolute);
	return is_wanted;
}

static void
step(struct walk *walk)
{
	const char *path = STAILQ_FIRST(&walk->queue)->path;
	const struct dirent *entry =
	    walk->listing != NULL || open_listing(walk, path) ? readdir(walk->listing) : NULL;
	struct stat info;

	if (entry == NULL)
		dequeue(walk);
	else if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
		on_entry(walk, path, entry->d_name,
		    entry->d_type == DT_DIR ||
			(entry->d_type == DT_UNKNOWN &&
			    fstatat(dirfd(walk->listing), entry->d_name, &info,
				AT_SYMLINK_NOFOLLOW) == 0 &&
			    S_ISDIR(info.st_mode)));
}

static void
run_slice(void *arg)
{
	struct walk *walk = arg;
	double start_s = clock_steady_s(), now_s = start_s;

	while (!STAILQ_EMPTY(&walk->queue) && now_s - start_s < SLICE_S) {
		step(walk);
		now_s = clock_steady_s();
	}
	walk->spent_s += now_s - start_s;
	if (!STAILQ_EMPTY(&walk->queue)) {
		timer_start(walk->timer, PAUSE_S);
		return;
	}
	if (now_s + walk->spent_s / AGAIN_SHARE > walk->again_at_s)
		walk->again_at_s = now_s + walk->spent_s / AGAIN_SHARE;
	walk->spent_s = 0;
	walk->queued = 0;
}

struct walk *
walk_new(struct event_base *base, const char *root, void (*found)(void *arg, const char *path),
    void *arg)
{
	struct walk *walk = xmalloc(sizeof(*walk));

	*walk =
	    (struct walk){ root, found, arg, folder_watch_new(), timer_new(base, run_slice, walk) };
	STAILQ_INIT(&walk->queue);
	enqueue(walk, "");
	timer_start(walk->timer, PAUSE_S);
	return walk;
}

void
walk_free(struct walk *walk)
{
	while (!STAILQ_EMPTY(&walk->queue))
		dequeue(walk);
	folder_watch_free(walk->watch);
	timer_free(walk->timer);
	free(walk);
}

bool
walk_catch_up(struct walk *walk)
{
	size_t queued = walk->queued;

	if (!folder_watch_read(walk->watch, on_entry, walk))
		enqueue(walk, "");
	if (walk->queued > queued)
		walk->is_routine = false;
	if (STAILQ_EMPTY(&walk->queue) && walk->has_gaps && clock_steady_s() >= walk->again_at_s) {
		walk->is_routine = true;
		walk->has_gaps = false;
		enqueue(walk, "");
	} else if (walk->is_routine) {
		return true;
	}
	if (!STAILQ_EMPTY(&walk->queue))
		run_slice(walk);
	return STAILQ_EMPTY(&walk->queue) || walk->is_routine;
}
