#include "agent/contain/reach/pnpm.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "agent/contain/reach/mirror.h"
#include "lib/os/file.h"
#include "lib/os/folder.h"
#include "lib/text.h"

#define RECORD ".modules.yaml"
#define MAX_RECORD_BYTES MIB(4)
#define MAX_RECORDS 16

struct pnpm_records {
	pthread_mutex_t lock;
	struct path_set paths;
};

struct pnpm_records *
pnpm_records_new(void)
{
	struct pnpm_records *records = xmalloc(sizeof(*records));

	*records = (struct pnpm_records){ .lock = PTHREAD_MUTEX_INITIALIZER };
	return records;
}

void
pnpm_records_free(struct pnpm_records *records)
{
	path_set_clear(&records->paths);
	free(records);
}

bool
pnpm_is_record(const char *path)
{
	return text_ends_with(path, "/node_modules/" RECORD);
}

/* Returns whether it names the other store. */
static bool
translate(const struct reach *reach, const char *path, bool to_own, struct buf *out)
{
	char *own = path_join(reach->caches, "pnpm/store/");
	char *persons = places_locate(&reach->places, "$PNPM_HOME/store/");
	const char *from = to_own ? persons : own, *found = NULL;
	struct buf text = { 0 };

	if (mirror_read(reach, path, MAX_RECORD_BYTES, &text))
		found = strstr(buf_text(&text), from);
	if (found != NULL) {
		buf_append(out, text.data, (size_t)(found - text.data));
		buf_puts(out, to_own ? own : persons);
		buf_puts(out, found + strlen(from));
	}
	buf_free(&text);
	free(persons);
	free(own);
	return found != NULL;
}

bool
pnpm_show_record(const struct reach *reach, const char *path, struct buf *out)
{
	struct pnpm_records *records = reach->pnpm_records;

	if (reach->caches == NULL || reach_region(reach, path) != REGION_WORKSPACE)
		return false;
	pthread_mutex_lock(&records->lock);
	if (records->paths.count < MAX_RECORDS)
		path_set_add(&records->paths, path);
	pthread_mutex_unlock(&records->lock);
	return translate(reach, path, true, out);
}

static void
restore(const struct reach *reach, const char *path)
{
	struct buf text = { 0 };
	int folder = translate(reach, path, false, &text)
	    ? folder_open_nofollow(path, strlen(path) - strlen(RECORD), false)
	    : -1;

	if (folder != -1) {
		file_replace_at(folder, RECORD, text.data, text.length, NULL);
		close(folder);
	}
	buf_free(&text);
}

void
pnpm_restore_records(const struct reach *reach)
{
	struct pnpm_records *records = reach->pnpm_records;

	pthread_mutex_lock(&records->lock);
	for (size_t i = 0; i < records->paths.count; i++)
		restore(reach, records->paths.items[i]);
	pthread_mutex_unlock(&records->lock);
}
