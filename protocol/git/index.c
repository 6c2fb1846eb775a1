#include "protocol/git/index.h"

#include <string.h>
#include <sys/param.h>

#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/git/repository.h"

#define MAX_INDEX_BYTES MIB(16)
#define HEADER_BYTES 12
#define STAT_BYTES 40
#define HAS_MORE_FLAGS 0x40 /* in the first byte of an entry's flags */

struct entries {
	const unsigned char *at, *end;
	size_t hash_bytes;
	unsigned long version;
	struct buf name; /* of the last one read */
};

static unsigned long
number_at(const unsigned char *at)
{
	return (unsigned long)at[0] << 24 | (unsigned long)at[1] << 16 | (unsigned long)at[2] << 8 |
	    at[3];
}

/* Version 4 tells how much of the last name's end to drop. Returns where the new end starts. */
static const unsigned char *
drop_name_end(struct entries *entries, const unsigned char *at)
{
	size_t dropped = *at & 0x7f;

	while ((*at++ & 0x80) != 0) {
		if (at == entries->end || dropped > entries->name.length)
			return NULL;
		dropped = (dropped + 1) << 7 | (*at & 0x7f);
	}
	if (dropped > entries->name.length)
		return NULL;
	buf_truncate(&entries->name, entries->name.length - dropped);
	return at;
}

static bool
read_entry(struct entries *entries)
{
	const unsigned char *start = entries->at, *name, *nul;
	size_t left = (size_t)(entries->end - start), flags = STAT_BYTES + entries->hash_bytes;

	if (left <= flags + 4)
		return false;
	name = start + flags + ((start[flags] & HAS_MORE_FLAGS) != 0 ? 4 : 2);
	if (entries->version == 4)
		name = drop_name_end(entries, name);
	else
		buf_truncate(&entries->name, 0);
	if (name == NULL || (nul = memchr(name, '\0', (size_t)(entries->end - name))) == NULL)
		return false;
	buf_append(&entries->name, (const char *)name, (size_t)(nul - name));

	size_t length = (size_t)(nul - start) + 1;
	entries->at += MIN(left, entries->version == 4 ? length : (length + 7) / 8 * 8);
	return true;
}

/* Such a file is only there so that its folder is. */
static bool
is_placeholder(const char *name)
{
	return text_ends_with(name, "/.keep") || text_ends_with(name, "/.gitkeep") ||
	    text_ends_with(name, "/.gitignore");
}

json_t *
git_index_search(const struct buf *index, size_t hash_bytes, const char *path)
{
	const unsigned char *data = (const unsigned char *)buf_text(index);

	if (index->length < HEADER_BYTES || memcmp(data, "DIRC", 4) != 0)
		return json_null();

	struct entries entries = { .at = data + HEADER_BYTES,
		.end = data + index->length,
		.hash_bytes = hash_bytes,
		.version = number_at(data + 4) };
	bool is_known = entries.version >= 2 && entries.version <= 4, is_found = false;
	size_t length = strlen(path);

	for (unsigned long left = number_at(data + 8); left > 0 && is_known && !is_found; left--) {
		is_known = read_entry(&entries);

		const char *name = buf_text(&entries.name);
		is_found = strncmp(name, path, length) == 0 &&
		    (length == 0 || name[length] == '\0' || name[length] == '/') &&
		    !is_placeholder(name);
	}
	buf_free(&entries.name);
	/* A split index leaves most entries to another file. */
	if (!is_found && entries.end - entries.at >= 4 && memcmp(entries.at, "link", 4) == 0)
		is_known = false;
	return is_known ? json_boolean(is_found) : json_null();
}

static void
note_hash(void *arg, const struct git_setting *setting, bool is_certain UNUSED)
{
	if (git_key_is(setting->key, "extensions.objectformat"))
		*(size_t *)arg = text_equal(setting->value, "sha256") ? 32 : 20;
}

json_t *
git_index_observe(const char *top, const char *path)
{
	struct git_reader reader = { 0 };
	struct git_repository repository;

	if (!path_is_within(path, top) || !git_repository_open(&reader, top, &repository))
		return json_false();

	char *file = path_join(repository.directory, "index");
	const char *rest = path + strlen(top);
	size_t hash_bytes = 20;
	struct buf index = { 0 };
	struct stat status;
	struct error err;
	json_t *tracked = json_null();

	git_repository_read(&reader, &repository, note_hash, &hash_bytes);
	if (stat(file, &status) == -1)
		tracked = json_false();
	else if (S_ISREG(status.st_mode) && file_read(file, MAX_INDEX_BYTES, &index, &err) == 0)
		tracked = git_index_search(&index, hash_bytes, rest + (*rest == '/'));
	buf_free(&index);
	free(file);
	git_repository_clear(&repository);
	return tracked;
}
