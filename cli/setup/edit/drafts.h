/* New contents for several of the person's files, made in memory and then saved together. */
#ifndef CLI_SETUP_EDIT_DRAFTS_H
#define CLI_SETUP_EDIT_DRAFTS_H

#include <sys/stat.h>

#include "lib/format/json.h"

#define DRAFTS_MAX_FILES 8

struct draft {
	char *path;
	char *real;         /* where its links lead */
	const char *what;   /* of ours in it, for the report */
	struct stat loaded; /* with an st_mode of 0 if there was no file */
	bool must_stay;     /* it was there and empty, or a link would dangle without it */
	struct buf old;
	struct buf text; /* edit this; a file that becomes empty is deleted, unless it must stay */
	json_t *notes;   /* an object: what taking our part out again cannot tell from the text */
};

/* Start from `{ 0 }`, with any of the first three members set or not. */
struct drafts {
	const char *state_dir; /* where the notes are kept between runs */
	bool is_sample;        /* every file reads as missing */
	bool is_removal;
	json_t *record; /* the notes, by real path */
	struct draft files[DRAFTS_MAX_FILES];
	size_t count;
};

/* Reads the file, unless it is open already. A missing one reads as empty. NULL on failure. */
struct draft *drafts_open(
    struct drafts *drafts, const char *path, const char *what, struct error *err);

/* Whether setup has left notes in that state folder. */
bool drafts_have_record(const char *state_dir);

bool draft_is_pending(const struct draft *draft);

/* "created", "changed", "deleted" or "unchanged": what saving does, or did. */
const char *draft_outcome(const struct draft *draft) NEVER_NULL;

/*
 * Checks every file, then writes each in one step, through any link. If one fails, the others are
 * put back. Folders come and go with the files in them.
 */
int drafts_save(struct drafts *drafts, struct error *err);

void drafts_clear(struct drafts *drafts);

#endif
