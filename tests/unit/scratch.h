/* A group's setup and teardown: its tests run in a new folder, whose real path is their state. */
#ifndef TESTS_UNIT_SCRATCH_H
#define TESTS_UNIT_SCRATCH_H

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/alloc.h"

static inline int
enter_scratch(void **folder)
{
	char name[] = "/tmp/signalbox-XXXXXX";

	*folder = xcheck(realpath(xcheck(mkdtemp(name)), NULL));
	return chdir(*folder);
}

static inline int
remove_one(const char *path, const struct stat *info UNUSED, int kind UNUSED, struct FTW *at UNUSED)
{
	return remove(path);
}

static inline int
remove_scratch(void **folder)
{
	int status = chdir("/") + nftw(*folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);

	free(*folder);
	return status;
}

#endif
