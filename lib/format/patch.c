#include "lib/format/patch.h"

#include <string.h>

#include "lib/text.h"

struct span {
	const char *start;
	size_t length;
};

static const char *const headers[] = {
	[PATCH_ADD] = "*** Add File:",
	[PATCH_UPDATE] = "*** Update File:",
	[PATCH_DELETE] = "*** Delete File:",
};

static void
skip(struct span *span, size_t length)
{
	span->start += length;
	span->length -= length;
}

static bool
take_prefix(struct span *span, const char *prefix)
{
	size_t length = strlen(prefix);

	if (span->length < length || memcmp(span->start, prefix, length) != 0)
		return false;
	skip(span, length);
	return true;
}

static struct span
without_indent(struct span line)
{
	uint32_t c;

	for (size_t step; line.length > 0 &&
	     (step = utf8_decode(line.start, line.length, &c)) > 0 && unicode_is_space(c);)
		skip(&line, step);
	return line;
}

static bool
is_plain_name(struct span name)
{
	uint32_t c = ' ';

	for (size_t at = 0, step; at < name.length; at += step) {
		step = utf8_decode(name.start + at, name.length - at, &c);
		if (step == 0 || unicode_is_control(c) || c == 0x2028 || c == 0x2029 ||
		    (at == 0 && unicode_is_space(c)))
			return false;
	}
	return !unicode_is_space(c);
}

/* Some clients trim all blanks before a name and some only one, so more are refused. */
static char *
read_name(struct span rest, size_t number, struct error *err)
{
	take_prefix(&rest, " ");
	rest.length = text_trim_end(rest.start, rest.length);
	if (is_plain_name(rest))
		return xstrndup(rest.start, rest.length);
	error_set(err, ERR_BAD_REQUEST,
	    "line %zu of the patch names no file plainly; put one space after the colon, then a "
	    "path without control characters",
	    number);
	return NULL;
}

static void
add_content(struct patch_file *file, struct span line)
{
	char mark = *(line.length > 0 ? line.start : " ");

	if (mark != '+' && (file->action != PATCH_UPDATE || (mark != '-' && mark != ' ')))
		return;
	skip(&line, line.length > 0);
	if (mark != '+') {
		buf_append(&file->before, line.start, line.length);
		buf_putc(&file->before, '\n');
	}
	if (mark != '-') {
		buf_append(&file->after, line.start, line.length);
		buf_putc(&file->after, '\n');
	}
}

static int
read_line(struct patch *patch, struct span line, size_t number, struct error *err)
{
	struct patch_file *file = patch->count > 0 ? &patch->files[patch->count - 1] : NULL;
	struct span rest = without_indent(line);

	for (size_t action = 0; action < COUNT_OF(headers); action++) {
		if (!take_prefix(&rest, headers[action]))
			continue;
		patch->files = xreallocarray(patch->files, patch->count + 1, sizeof(*file));
		file = &patch->files[patch->count++];
		*file = (struct patch_file){ .action = (enum patch_action)action,
			.path = read_name(rest, number, err),
			.part = line.start,
			.part_length = line.length };
		return file->path != NULL ? 0 : -1;
	}
	if (file == NULL || (rest.start == line.start && take_prefix(&rest, "*** End Patch")))
		return 0;
	file->part_length = (size_t)(line.start + line.length - file->part);
	if (!take_prefix(&rest, "*** Move to:")) {
		add_content(file, line);
		return 0;
	}
	if (file->moved_to != NULL)
		return error_set(err, ERR_BAD_REQUEST,
		    "line %zu of the patch moves a file for the second time; keep one move",
		    number);
	file->moved_to = read_name(rest, number, err);
	return file->moved_to != NULL ? 0 : -1;
}

/* Headers count outside the Begin and End lines too, which takes care of any wrapper. */
int
patch_parse(const char *text, size_t max_files, struct patch *patch, struct error *err)
{
	int status = 0;
	size_t number = 1;

	*patch = (struct patch){ 0 };
	for (const char *at = text; *at != '\0' && status == 0; number++) {
		struct span line = { at, strcspn(at, "\n") };

		at += line.length + (at[line.length] == '\n');
		status = read_line(patch, line, number, err);
		if (patch->count > max_files)
			status = error_set(err, ERR_TOO_LARGE,
			    "the patch changes more than %zu files; split it up", max_files);
	}
	if (status == 0 && patch->count == 0)
		status = error_set(err, ERR_BAD_REQUEST,
		    "the patch names no file; start each part with a line such as "
		    "\"*** Update File: PATH\"");
	if (status == -1)
		patch_clear(patch);
	return status;
}

void
patch_clear(struct patch *patch)
{
	for (size_t i = 0; i < patch->count; i++) {
		free(patch->files[i].path);
		free(patch->files[i].moved_to);
		buf_free(&patch->files[i].before);
		buf_free(&patch->files[i].after);
	}
	free(patch->files);
	*patch = (struct patch){ 0 };
}
