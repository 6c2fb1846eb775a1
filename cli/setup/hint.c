#include "cli/setup/hint.h"

#include <string.h>

#include "cli/setup/file.h"
#include "lib/os/file.h"
#include "lib/os/path.h"

#define RECORD_NAME "clients-seen"

static bool
lacks_entry(const struct mcp_host *host, const char *home)
{
	char *path = host->locate(home);
	bool lacks = !setup_file_has_entry(host, path);

	free(path);
	return lacks;
}

void
setup_hint_print(const char *state_dir)
{
	const char *home = path_home();
	char *record = xasprintf("%s/" RECORD_NAME, state_dir);
	struct buf seen = { 0 }, hint = { 0 };
	struct error ignored;

	file_read(record, KIB(4), &seen, &ignored);
	size_t recorded = seen.length;
	for (const struct mcp_host *host = mcp_hosts; host->name != NULL; host++) {
		if (strstr(buf_text(&seen), host->name) != NULL ||
		    !mcp_host_is_installed(host, home))
			continue;
		buf_printf(&seen, "%s\n", host->name);
		if (lacks_entry(host, home))
			buf_printf(&hint, "%s %s, run `signalbox setup %s`",
			    hint.length == 0 ? "To connect" : "; for", host->title, host->name);
	}
	if (seen.length > recorded)
		file_replace(record, seen.data, seen.length, 0600, &ignored);
	buf_free(&seen);
	free(record);
	if (hint.length > 0)
		printf("  %s.\n", hint.data);
	buf_free(&hint);
}
