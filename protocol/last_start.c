#include "protocol/last_start.h"

#include <string.h>

#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/secret.h"

#define RECORD_MAX_BYTES MIB(4)

static char *
path_of(const char *state_dir, const char *root)
{
	return root == NULL
	    ? xasprintf("%s/started/hub.json", state_dir)
	    : xasprintf("%s/started/agent-%.32s.json", state_dir, secret_digest(root).text);
}

int
last_start_write(const char *state_dir, const char *root, const json_t *record, struct error *err)
{
	struct error ignored;
	json_t *stored = last_start_read(state_dir, root, &ignored);
	char *path = path_of(state_dir, root), *folder = path_parent(path),
	     *text = json_format(record);
	int status = 0;

	/* Most starts repeat the last, and need not wait for the disk. */
	if (!json_equal(stored, record) && (status = file_make_folders(folder, 0700, err)) == 0)
		status = file_replace(path, text, strlen(text), 0600, err);
	json_decref(stored);
	free(text);
	free(folder);
	free(path);
	return status;
}

json_t *
last_start_read(const char *state_dir, const char *root, struct error *err)
{
	char *path = path_of(state_dir, root);
	struct buf text = { 0 };
	json_t *record = NULL;

	if (file_read(path, RECORD_MAX_BYTES, &text, err) == -1)
		record = err->code == ERR_NOT_FOUND ? json_object() : NULL;
	else if ((record = json_parse(buf_text(&text), text.length, err)) == NULL)
		error_set(err, ERR_FAILED, "%s: it is damaged", path);
	buf_free(&text);
	free(path);
	return record;
}
