#include "lib/os/usage.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

#include "lib/os/file.h"

bool
usage_resident_bytes(double *bytes)
{
	struct buf pages = { 0 };
	struct error ignored;
	const char *resident = file_read("/proc/self/statm", KIB(1), &pages, &ignored) == 0
	    ? strchr(buf_text(&pages), ' ')
	    : NULL;

	if (resident != NULL)
		*bytes = strtod(resident, NULL) * (double)sysconf(_SC_PAGESIZE);
	buf_free(&pages);
	return resident != NULL;
}

bool
usage_open_descriptors(double *count)
{
	DIR *descriptors = opendir("/proc/self/fd");

	if (descriptors == NULL)
		return false;
	*count = -3; /* ".", ".." and this listing's own */
	while (readdir(descriptors) != NULL)
		++*count;
	closedir(descriptors);
	return true;
}
