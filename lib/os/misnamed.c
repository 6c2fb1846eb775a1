#include "lib/os/misnamed.h"

#include <dirent.h>
#include <string.h>
#include <strings.h>

#include "lib/os/path.h"
#include "lib/text.h"

static bool
is_misnamed(const char *found, const char *name)
{
	static const char *const endings[] = { ".yaml", ".yml", ".yaml.txt", ".yml.txt",
		".yaml.yaml", ".yaml.yml" };
	size_t stem = strcspn(name, ".");

	for (size_t i = 0; i < COUNT_OF(endings) && strncasecmp(found, name, stem) == 0; i++)
		if (strcasecmp(found + stem, endings[i]) == 0)
			return strcmp(found, name) != 0;
	return false;
}

static bool
is_listed(const char *const *paths, const char *path)
{
	while (paths != NULL && *paths != NULL && !text_equal(*paths, path))
		paths++;
	return paths != NULL && *paths != NULL;
}

int
misnamed_check(const char *path, const char *const *used, struct error *err)
{
	const char *name = strrchr(path, '/') + 1;
	char *folder = path_parent(path);
	DIR *listing = opendir(folder);
	int status = 0;

	for (const struct dirent *entry;
	     listing != NULL && status == 0 && (entry = readdir(listing)) != NULL;) {
		char *found = path_join(folder, entry->d_name);

		if (is_misnamed(entry->d_name, name) && !is_listed(used, found))
			status = error_set(err, ERR_BAD_REQUEST,
			    "%s:1: this file would be ignored; rename it to %s, or move it away",
			    found, name);
		free(found);
	}
	if (listing != NULL)
		closedir(listing);
	free(folder);
	return status;
}
