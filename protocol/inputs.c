#include "protocol/inputs.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/secret.h"

/* JSON may spell a byte with six. */
#define FILE_MAX_BYTES (MIB(7))

char *
inputs_locate(const char *state_dir, const char *root)
{
	return xasprintf("%s/inputs/%.32s.json", state_dir, secret_digest(root).text);
}

json_t *
inputs_read(const char *file, struct error *err)
{
	struct buf text = { 0 };
	json_t *values = NULL;

	if (file_read(file, FILE_MAX_BYTES, &text, err) == -1) {
		values = err->code == ERR_NOT_FOUND ? json_object() : NULL;
	} else if (values = json_loads(buf_text(&text), 0, NULL), !json_is_object(values)) {
		error_set(
		    err, ERR_FAILED, "%s is damaged; delete it, and set its inputs again", file);
		json_decref(values);
		values = NULL;
	}
	buf_free(&text);
	return values;
}

static int
apply(json_t *values, const char *name, const char *value, struct error *err)
{
	if (value == NULL)
		return json_object_del(values, name) == 0
		    ? 0
		    : error_set(err, ERR_NOT_FOUND, "the workspace has no input \"%.200s\"", name);
	if (name[0] == '\0' || strlen(name) > INPUT_NAME_MAX_BYTES || strchr(name, '}') != NULL)
		return error_set(err, ERR_BAD_REQUEST,
		    "an input's name is the NAME of ${input:NAME}, of 1 to %d bytes",
		    INPUT_NAME_MAX_BYTES);
	if (json_object_set_new(values, name, json_string(value)) == -1)
		return error_set(err, ERR_BAD_REQUEST, "an input's name and value must be UTF-8");
	if (json_object_size(values) > INPUTS_MAX)
		return error_set(err, ERR_TOO_LARGE,
		    "a workspace has at most %d inputs; remove one", INPUTS_MAX);
	return 0;
}

static int
rewrite(const char *file, const char *name, const char *value, struct error *err)
{
	json_t *values = inputs_read(file, err);
	int status = values != NULL ? apply(values, name, value, err) : -1;

	if (status == 0) {
		char *text = json_format(values);

		status = file_replace(file, text, strlen(text), 0600, err);
		free(text);
	}
	json_decref(values);
	return status;
}

int
inputs_change(const char *file, const char *name, const char *value, struct error *err)
{
	char *folder = path_parent(file);
	int status = file_make_folders(folder, 0700, err);
	int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (status == 0 && (lock == -1 || flock(lock, LOCK_EX) == -1))
		status =
		    error_set(err, ERR_FAILED, "%s: cannot lock it: %s", folder, strerror(errno));
	if (status == 0)
		status = rewrite(file, name, value, err);
	if (lock != -1)
		close(lock);
	free(folder);
	return status;
}
