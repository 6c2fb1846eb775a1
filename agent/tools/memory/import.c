#include "agent/tools/memory/import.h"

#include <string.h>

#include "agent/tools/files/nofollow.h"
#include "agent/tools/memory/store.h"
#include "lib/format/encoding.h"
#include "lib/os/path.h"
#include "lib/text.h"

/* A file edited by hand may have a bare string for an entry, or a value that is no string. */
static json_t *
to_memory(const char *key, json_t *entry, struct error *err)
{
	json_t *value = json_is_object(entry) ? json_object_get(entry, "value") : entry;
	const char *category = json_get_text(entry, "category");

	if (value == NULL || (!json_is_object(entry) && !json_is_string(entry))) {
		error_set(err, ERR_FAILED, "the entry \"%.200s\" has no \"value\"", key);
		return NULL;
	}
	bool is_text =
	    json_is_string(value) && strlen(json_string_value(value)) == json_string_length(value);
	char *text = is_text ? xstrdup(json_string_value(value)) : json_format(value);
	json_t *memory =
	    json_build("{s:o, s:o, s:o, s:o, s:o, s:o}", "key", json_text(key), "value",
		json_text(text), "category", json_text(category != NULL ? category : "general"),
		"tags", memory_tidy_tags(json_object_get(entry, "tags")), "created_at",
		json_text(json_get_text(entry, "created_at")), "updated_at",
		json_text(json_get_text(entry, "updated_at")));
	free(text);
	return memory;
}

static int
import_text(struct db *db, const char *path, const struct buf *text, struct error *err)
{
	json_t *file = json_parse(buf_text(text), text->length, err), *memories = json_array(),
	       *entry;
	int status = file != NULL ? 0 : -1;
	const char *key;

	if (file != NULL && !json_is_object(file))
		status = error_set(
		    err, ERR_FAILED, "it holds %s, not an object", json_type_phrase(file));
	json_object_foreach(file, key, entry)
		if (status == 0)
			status = json_array_append_new(memories, to_memory(key, entry, err));
	if (status == 0)
		status = memory_store_import(db, path, memories, err);
	json_decref(memories);
	json_decref(file);
	return status;
}

static int
import_file(struct db *db, const char *path, struct error *err)
{
	struct buf bytes = { 0 }, text = { 0 };
	int status = nofollow_read(path, &bytes, err);

	if (status == 0)
		status = encoding_decode(encoding_of_unicode(&bytes), &bytes, &text, err);
	if (status == 0 && !text_is_blank(buf_text(&text)))
		status = import_text(db, path, &text, err);
	buf_free(&bytes);
	buf_free(&text);
	return status == -1 && err->code != ERR_NOT_FOUND ? -1 : 0;
}

int
memory_import(struct db *db, const char *path, struct error *err)
{
	char *real = path_resolve(path);
	int status = real != NULL ? memory_store_has_imported(db, real, err)
				  : error_set(err, ERR_FAILED, "its links go round in a circle");

	if (status == 0)
		status = import_file(db, real, err);
	free(real);
	if (status != -1)
		return 0;
	return error_set(err, ERR_FAILED,
	    "the older memories in %s cannot be imported: %s. The file is untouched; fix it or move it away",
	    path, err->message);
}
