#include "cli/hook/clients/transcript.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/text.h"

/* A line names its type within this many bytes. */
#define HEAD_BYTES 256

static json_t *
read_line(const char *line, size_t length, const char *type, const char *const *mentions)
{
	if (memmem(line, MIN(length, HEAD_BYTES), type, strlen(type)) == NULL)
		return NULL;
	for (; mentions != NULL && *mentions != NULL; mentions++)
		if (memmem(line, length, *mentions, strlen(*mentions)) == NULL)
			return NULL;

	json_t *record = json_parse_lenient(line, length);
	if (text_equal(json_get_text(record, "type"), type))
		return record;
	json_decref(record);
	return NULL;
}

/* It is mapped and read from the end, as it grows to many megabytes. */
json_t *
transcript_find_last(
    const char *path, const char *type, const char *const *mentions, const char *member)
{
	int fd = path != NULL ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	json_t *found = NULL;
	struct stat info;

	if (fd == -1)
		return NULL;
	size_t size = fstat(fd, &info) == 0 && S_ISREG(info.st_mode) ? (size_t)info.st_size : 0;
	char *text = size > 0 ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;

	close(fd);
	if (text == MAP_FAILED)
		return NULL;
	for (size_t end = size; end > 0 && found == NULL;) {
		const char *newline = memrchr(text, '\n', end);
		size_t start = newline != NULL ? (size_t)(newline - text) + 1 : 0;

		found = read_line(text + start, end - start, type, mentions);
		end = start - (start > 0);
	}
	munmap(text, size);
	json_t *value = json_incref(json_object_get(found, member));
	json_decref(found);
	return value;
}
