/* Rules for trees of files. The mark nearest above a path decides for it. */
#ifndef AGENT_CONTAIN_REACH_MARKS_H
#define AGENT_CONTAIN_REACH_MARKS_H

#include <stdbool.h>
#include <stddef.h>

/* Where a path lies, for a write. */
enum region {
	REGION_CLOSED,    /* no sandboxed command may write there */
	REGION_SANDBOXED, /* a sandboxed one may, but no contained one: the person's caches */
	REGION_SCRATCH,   /* temporary folders and its own caches, where no name is guarded */
	REGION_WORKSPACE, /* the workspace, its git directory and `sandbox_writable` */
};

/* What may be read. */
enum exposure {
	OPENS_ALL,
	OPENS_PUBLIC,   /* what every user of the machine may read */
	OPENS_PROJECT,  /* all but secret files */
	OPENS_FILTERED, /* settings, without their credentials */
	OPENS_NOTHING,
	OPENS_SECRET, /* nothing either; and no program looks here in passing */
};

struct mark {
	char *path; /* resolved */
	size_t length;
	enum exposure exposure;
	enum region region; /* REGION_CLOSED stands for REGION_SANDBOXED too */
	bool is_whole;      /* it opens all, and so does each below it */
};

/* Start from `{ 0 }`, and mark "/" first. */
struct marks {
	struct mark *items;
	size_t count;
};

/* It replaces a mark on the same path. */
void marks_set(struct marks *marks, const char *path, enum exposure exposure, enum region region);
void marks_remove_within(struct marks *marks, const char *folder);
void marks_copy(struct marks *to, const struct marks *from);
void marks_clear(struct marks *marks);

/* Sets `is_whole`, after the last change. */
void marks_finish(struct marks *marks);

/* The one that decides for an absolute path. It is borrowed until the next change. */
const struct mark *marks_find(const struct marks *marks, const char *path);

/* Whether one that does not open all lies at `folder` or below it. */
bool marks_restrict(const struct marks *marks, const char *folder);

bool mark_is_closed(const struct mark *mark);
bool mark_is_writable(const struct mark *mark);

#endif
