#include "lib/format/jsonc.h"

#include <string.h>

#include "lib/format/json_parse.h"
#include "lib/text.h"

int
jsonc_line_of(const struct jsonc_document *doc, size_t at)
{
	int line = 1;

	for (size_t i = 0; i < at; i++)
		line += doc->text[i] == '\n';
	return line;
}

size_t
jsonc_comment_length(const char *text)
{
	if (text[0] == '/' && text[1] == '/')
		return strcspn(text, "\r\n");
	const char *end = text[0] == '/' && text[1] == '*' ? strstr(text + 2, "*/") : NULL;
	return end == NULL ? 0 : (size_t)(end + 2 - text);
}

static void
blank(char *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (bytes[i] != '\n')
			bytes[i] = ' ';
}

static int
make_plain(struct jsonc_document *doc, struct error *err)
{
	char *plain = doc->plain, *comma = NULL, previous = ',';

	blank(plain, utf8_bom_length(plain));
	for (size_t at = 0; plain[at += strspn(plain + at, JSONC_SPACE)] != '\0';) {
		size_t comment = jsonc_comment_length(plain + at);
		char byte = plain[at];

		if (comment > 0) {
			blank(plain + at, comment);
			continue;
		}
		if (byte == '/' && plain[at + 1] == '*')
			return error_set(err, ERR_BAD_REQUEST,
			    "%s:%d: this comment is never closed", doc->name,
			    jsonc_line_of(doc, at));
		if (comma != NULL && (byte == '}' || byte == ']'))
			*comma = ' ';
		comma = byte == ',' && strchr("[{,:", previous) == NULL ? plain + at : NULL;
		previous = byte;
		at += json_token_length(plain + at);
	}
	return 0;
}

json_t *
jsonc_load(struct jsonc_document *doc, struct error *err)
{
	const char *nul = memchr(doc->text, '\0', doc->length);
	json_error_t why;

	if (nul != NULL) {
		error_set(err, ERR_BAD_REQUEST,
		    "%s:%d: there is a NUL byte; save the file as UTF-8", doc->name,
		    jsonc_line_of(doc, (size_t)(nul - doc->text)));
		return NULL;
	}
	doc->plain = xstrndup(doc->text, doc->length);
	if (make_plain(doc, err) == -1)
		return NULL;
	if (strspn(doc->plain, JSONC_SPACE) == doc->length)
		return xcheck(json_object());

	json_repair_surrogates(doc->plain);
	json_t *value = json_load_exactly(doc->plain, doc->length, JSON_REJECT_DUPLICATES, &why);
	if (value == NULL) {
		char *cause = text_escaped(why.text, sizeof(why.text));

		error_set(err, ERR_BAD_REQUEST, "%s:%d: %s", doc->name, why.line, cause);
		free(cause);
	}
	return value;
}

json_t *
jsonc_parse(const char *name, const char *bytes, size_t length, struct error *err)
{
	struct jsonc_document doc = { name, length > 0 ? bytes : "", NULL, length };
	json_t *value = jsonc_load(&doc, err);

	free(doc.plain);
	return value;
}

const char *
jsonc_find_extra(const char *text, unsigned extras, int *line)
{
	struct jsonc_document doc = { "", text, xstrdup(text), strlen(text) };
	const char *found = NULL;
	struct error ignored;

	make_plain(&doc, &ignored);
	for (size_t at = 0, length; found == NULL && at < doc.length; at += length) {
		length = 1;
		if (text[at] == doc.plain[at])
			continue;
		if (text[at] == '/') {
			length = jsonc_comment_length(text + at);
			found = extras & JSONC_COMMENT ? "a comment" : NULL;
		} else if (text[at] == ',') {
			found = extras & JSONC_TRAILING_COMMA ? "a trailing comma" : NULL;
		} else {
			found = extras & JSONC_BOM ? "a byte order mark" : NULL;
		}
		if (found != NULL)
			*line = jsonc_line_of(&doc, at);
	}
	free(doc.plain);
	return found;
}
