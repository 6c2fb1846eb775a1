#include "hub/gate/policy_read.h"

#include <string.h>

#include "lib/arena.h"
#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/secret.h"
#include "lib/text.h"

struct reading {
	struct arena arena; /* holds the sources */
	json_t *digests;
};

/* Opening a pipe could wait for ever. */
static bool
is_special(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

static int
read_source(struct reading *reading, const char *path, struct policy_source *out, struct error *err)
{
	struct buf text = { 0 };

	if (file_read(path, POLICY_MAX_BYTES, &text, err) == -1) {
		buf_free(&text);
		return -1;
	}
	char *real = realpath(path, NULL);

	json_object_set_new_nocheck(
	    reading->digests, path, json_text(secret_digest(buf_text(&text)).text));
	out->name = arena_printf(&reading->arena, "%s", path);
	out->identity = arena_printf(&reading->arena, "%s", real != NULL ? real : path);
	out->length = text.length;
	out->text = arena_take(&reading->arena, &text);
	free(real);
	return 0;
}

/* Links and ".." stay as they are, so that the guards cover each step of the way. */
static char *
path_beside(const char *from, const char *path)
{
	const char *slash = strrchr(from, '/');

	if (path[0] == '/' || text_starts_with(path, "~/"))
		return path_absolute(path, "/", path_home());
	while (text_starts_with(path, "./") && path[2] != '/' && path[2] != '\0')
		path += 2;
	return xasprintf("%.*s%s", slash != NULL ? (int)(slash + 1 - from) : 0, from, path);
}

static int
read_extended(
    const char *from, const char *written, struct policy_source *out, void *arg, struct error *err)
{
	char *path = path_beside(from, written);
	int status = is_special(path)
	    ? error_set(err, ERR_BAD_REQUEST, "%s: it is %s; name a policy file", path,
		  path_is_folder(path) ? "a folder" : "not a regular file")
	    : read_source(arg, path, out, err);

	free(path);
	return status;
}

static struct policy *
load(struct reading *reading, const struct policy_source *source, struct error *err)
{
	return policy_load(source, &(struct policy_reader){ read_extended, reading }, err);
}

static void
reading_clear(struct reading *reading)
{
	json_decref(reading->digests);
	arena_free(&reading->arena);
}

struct policy *
policies_read(const char *path, json_t **digests, struct error *err)
{
	struct reading reading = { .digests = xcheck(json_object()) };
	struct policy_source source;
	struct policy *policy = NULL;

	if (path == NULL)
		policy = policy_load_builtin("default", err);
	else if (read_source(&reading, path, &source, err) == 0)
		policy = load(&reading, &source, err);
	if (policy != NULL && digests != NULL)
		*digests = json_incref(reading.digests);
	reading_clear(&reading);
	return policy;
}

struct policy *
policies_read_text(const char *path, const char *text, size_t length, struct error *err)
{
	struct reading reading = { .digests = xcheck(json_object()) };
	struct policy *policy =
	    load(&reading, &(struct policy_source){ path, NULL, text, length }, err);

	reading_clear(&reading);
	return policy;
}

bool
policies_differ_from(json_t *digests)
{
	bool differ = false;
	const char *path;
	json_t *digest;

	json_object_foreach(digests, path, digest) {
		struct buf text = { 0 };
		struct error ignored;

		differ = differ || is_special(path) ||
		    file_read(path, POLICY_MAX_BYTES, &text, &ignored) == -1 ||
		    !text_equal(secret_digest(buf_text(&text)).text, json_string_value(digest));
		buf_free(&text);
	}
	return differ;
}
