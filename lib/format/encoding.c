#include "lib/format/encoding.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <iconv.h>
#include <string.h>
#include <sys/param.h>

/* NOLINTNEXTLINE(performance-no-int-to-ptr): this is how iconv_open() reports failure. */
#define NO_CONVERTER ((iconv_t)-1)
#define MAX_CHARACTER_BYTES 8

/* An encoding's name in lower case, without separators. */
struct plain_name {
	char text[72];
};

/*
 * Python ignores the separators in a name, and iconv does not. These are patterns on the plain
 * name, and iconv's name for it; without one, iconv knows the plain name itself.
 */
/* clang-format off */
static const struct {
	const char *pattern, *name;
} spellings[] = {
	{ "utf8sig", "utf8" },
	{ "macroman", "macintosh" },
	{ "shiftjis", "sjis" },
	{ "usascii", "ascii" },
	{ "@(latin|utf|cp|ibm|iso8859)+([0-9])?([bl]e)" },
	{ "@(euc|iso2022)@(cn|jp|jp2|kr)" },
	{ "@(koi8[ru]|gb2312|gb18030|tis620|big5|big5hkscs|maccyrillic)" },
};
/* clang-format on */

struct decoder {
	char *encoding;
	iconv_t converter;
	struct buf pending; /* not decoded yet: at the end of a piece, a character cut in two */
	struct buf decoded;
	size_t offset;
	void (*sink)(void *arg, const char *text, size_t length);
	void *arg;
};

static struct plain_name
plain_name(const char *encoding)
{
	struct plain_name name = { "" };

	for (size_t length = 0; *encoding != '\0' && length + 1 < sizeof(name.text); encoding++)
		if (strchr("-_ ", *encoding) == NULL)
			name.text[length++] = (char)tolower((unsigned char)*encoding);
	return name;
}

static bool
is_utf8(const char *encoding)
{
	struct plain_name name = plain_name(encoding);

	return text_equal(name.text, "utf8") || text_equal(name.text, "utf8sig");
}

static bool
is_wide(const char *encoding)
{
	struct plain_name name = plain_name(encoding);

	return text_starts_with(name.text, "utf16") || text_starts_with(name.text, "utf32");
}

static const char *
iconv_name(const char *encoding, struct plain_name *plain)
{
	/* windows-1252 is cp1252. */
	if (fnmatch("windows125?", plain->text, 0) == 0)
		return memcpy(plain->text + strlen("windows") - 2, "cp", 2);
	for (size_t i = 0; i < COUNT_OF(spellings); i++)
		if (fnmatch(spellings[i].pattern, plain->text, FNM_EXTMATCH) == 0)
			return spellings[i].name != NULL ? spellings[i].name : plain->text;
	return encoding;
}

static iconv_t
open_converter(const char *encoding, bool to_utf8, struct error *err)
{
	struct plain_name plain = plain_name(encoding);
	const char *name = iconv_name(encoding, &plain);
	iconv_t converter = NO_CONVERTER;

	/* iconv reads an empty name as the locale's, and //IGNORE as leave to drop text. */
	if (isalnum((unsigned char)*encoding) && strpbrk(encoding, "/,") == NULL)
		converter = to_utf8 ? iconv_open("UTF-8", name) : iconv_open(name, "UTF-8");
	if (converter == NO_CONVERTER)
		error_set(err, ERR_BAD_REQUEST,
		    "unknown encoding \"%s\"; use one such as utf-8, utf-16, latin-1, cp1252 or gbk",
		    encoding);
	return converter;
}

/* Returns how many bytes it could convert. With NULL, it emits what the converter holds back. */
static size_t
convert(iconv_t converter, const char *bytes, size_t length, struct buf *out)
{
	char *in = (char *)bytes;
	size_t in_left = length;

	for (bool more = true; more;) {
		char chunk[KIB(16)], *to = chunk;
		size_t room = sizeof(chunk);

		more = iconv(converter, &in, &in_left, &to, &room) == (size_t)-1 && errno == E2BIG;
		buf_append(out, chunk, sizeof(chunk) - room);
	}
	return length - in_left;
}

const char *
encoding_from_mark(const char *bytes, size_t length)
{
	static const struct {
		const char *mark, *name;
		size_t length;
	} marks[] = {
		{ "\xff\xfe\0\0", "utf-32le", 4 },
		{ "\0\0\xfe\xff", "utf-32be", 4 },
		{ "\xff\xfe", "utf-16le", 2 },
		{ "\xfe\xff", "utf-16be", 2 },
	};

	for (size_t i = 0; i < COUNT_OF(marks); i++)
		if (length >= marks[i].length && memcmp(bytes, marks[i].mark, marks[i].length) == 0)
			return marks[i].name;
	return NULL;
}

const char *
encoding_of_unicode(const struct buf *bytes)
{
	const char *marked = encoding_from_mark(bytes->data, bytes->length);

	return marked != NULL ? marked : "utf-8";
}

struct decoder *
decoder_new(const char *encoding, void (*sink)(void *arg, const char *text, size_t length),
    void *arg, struct error *err)
{
	iconv_t converter = open_converter(encoding, true, err);

	if (converter == NO_CONVERTER)
		return NULL;
	struct decoder *decoder = xmalloc(sizeof(*decoder));
	*decoder = (struct decoder){
		.encoding = xstrdup(encoding), .converter = converter, .sink = sink, .arg = arg
	};
	return decoder;
}

/* `pending` holds the piece in which something went wrong, `good` bytes from its start. */
static int
refuse(const struct decoder *decoder, size_t good, struct error *err)
{
	const struct buf *piece = &decoder->pending;
	const char *marked =
	    decoder->offset == 0 ? encoding_from_mark(piece->data, piece->length) : NULL;
	bool wide = is_wide(decoder->encoding);

	if (marked != NULL && !wide)
		return error_set(err, ERR_FAILED, "it is not %s text; set encoding to \"%s\"",
		    decoder->encoding, marked);
	if (good == piece->length || (!wide && memchr(piece->data, '\0', piece->length) != NULL))
		return error_set(err, ERR_FAILED,
		    "it is a binary file (it holds NUL bytes); inspect it with a command such as `file`");
	return error_set(err, ERR_FAILED,
	    "it is not valid %s text (byte 0x%02x at offset %zu); it needs another encoding, such as %s",
	    decoder->encoding, (unsigned char)piece->data[good], decoder->offset + good,
	    is_utf8(decoder->encoding) ? "latin-1, cp1252 or gbk" : "utf-8");
}

int
decoder_feed(struct decoder *decoder, const char *bytes, size_t length, struct error *err)
{
	struct buf *piece = &decoder->pending, *text = &decoder->decoded;

	buf_append(piece, bytes, length);
	buf_truncate(text, 0);
	size_t good = convert(decoder->converter, buf_text(piece), piece->length, text);
	if (strlen(buf_text(text)) < text->length)
		return refuse(decoder, piece->length, err);
	/* glibc lets code points above U+10FFFF through. */
	size_t valid = utf8_valid_prefix(text->data, text->length);
	if (valid < text->length)
		return refuse(decoder, MIN(valid, good - 1), err);
	if (piece->length - good >= MAX_CHARACTER_BYTES)
		return refuse(decoder, good, err);
	decoder->sink(decoder->arg, buf_text(text), text->length);
	buf_consume(piece, good);
	decoder->offset += good;
	return 0;
}

int
decoder_finish(struct decoder *decoder, struct error *err)
{
	if (decoder->pending.length > 0)
		return refuse(decoder, 0, err);
	buf_truncate(&decoder->decoded, 0);
	convert(decoder->converter, NULL, 0, &decoder->decoded);
	decoder->sink(decoder->arg, buf_text(&decoder->decoded), decoder->decoded.length);
	return 0;
}

void
decoder_free(struct decoder *decoder)
{
	if (decoder == NULL)
		return;
	iconv_close(decoder->converter);
	buf_free(&decoder->pending);
	buf_free(&decoder->decoded);
	free(decoder->encoding);
	free(decoder);
}

static void
collect(void *out, const char *text, size_t length)
{
	buf_append(out, text, length);
}

int
encoding_decode(const char *encoding, const struct buf *bytes, struct buf *out, struct error *err)
{
	struct decoder *decoder = decoder_new(encoding, collect, out, err);
	int status = -1;

	if (decoder != NULL && decoder_feed(decoder, buf_text(bytes), bytes->length, err) == 0)
		status = decoder_finish(decoder, err);
	decoder_free(decoder);
	return status;
}

/* iconv would start "utf-16" with a second mark, so the byte order is named instead. */
static const char *
encoding_to_continue(const char *encoding, const struct buf *contents)
{
	struct plain_name name = plain_name(encoding);
	const char *marked = encoding_from_mark(contents->data, contents->length);

	if (contents->length > 0 && text_equal(name.text, "utf16"))
		return text_starts_with(marked, "utf-16") ? marked : "utf-16le";
	if (contents->length > 0 && text_equal(name.text, "utf32"))
		return text_starts_with(marked, "utf-32") ? marked : "utf-32le";
	return encoding;
}

static bool
is_ascii(const char *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if ((unsigned char)bytes[i] >= 0x80)
			return false;
	return true;
}

static void
discard(void *arg UNUSED, const char *text UNUSED, size_t length UNUSED)
{
}

/* Many encodings take any bytes, but UTF-8 hardly comes about by chance. */
static const char *
evident_encoding(const char *encoding, const struct buf *contents)
{
	const char *bytes = contents->data, *marked = encoding_from_mark(bytes, contents->length);

	if (marked != NULL)
		return marked;
	if (strlen(bytes) < contents->length || !utf8_valid(bytes, contents->length))
		return NULL;
	return !is_ascii(bytes, contents->length) || (is_wide(encoding) && strchr(bytes, '\n'))
	    ? "utf-8"
	    : NULL;
}

/* ASCII is the same in all but the wide encodings, so it can follow any of the others. */
static int
check_continues(
    const char *encoding, const struct buf *contents, bool adds_ascii, struct error *err)
{
	bool has_nul = strlen(contents->data) < contents->length;

	if (adds_ascii && !has_nul && !is_wide(encoding) &&
	    encoding_from_mark(contents->data, contents->length) == NULL)
		return 0;
	const char *evident = evident_encoding(encoding, contents);
	if (evident != NULL &&
	    !text_equal(
		plain_name(evident).text, is_utf8(encoding) ? "utf8" : plain_name(encoding).text))
		return error_set(err, ERR_FAILED, "it is not %s text; set encoding to \"%s\"",
		    encoding, evident);
	/* Such as latin-1, by which a binary file is written in pieces. */
	if (evident != NULL || (has_nul && !is_utf8(encoding)))
		return 0;
	struct decoder *decoder = decoder_new(encoding, discard, NULL, err);
	int status =
	    decoder != NULL && decoder_feed(decoder, contents->data, contents->length, err) == 0
	    ? decoder_finish(decoder, err)
	    : -1;
	decoder_free(decoder);
	return status;
}

int
encoding_append(
    const char *encoding, const char *text, size_t length, struct buf *out, struct error *err)
{
	const char *continued = encoding_to_continue(encoding, out);
	uint32_t codepoint = 0;

	if (out->length > 0 && check_continues(continued, out, is_ascii(text, length), err) == -1)
		return -1;
	if (out->length == 0 && text_equal(plain_name(encoding).text, "utf8sig") &&
	    !(length >= 3 && memcmp(text, UTF8_BOM, 3) == 0))
		buf_puts(out, UTF8_BOM);
	iconv_t converter = open_converter(continued, false, err);
	if (converter == NO_CONVERTER)
		return -1;
	size_t good = convert(converter, text, length, out);
	convert(converter, NULL, 0, out);
	iconv_close(converter);
	if (good == length)
		return 0;
	size_t width = utf8_decode(text + good, length - good, &codepoint);
	return error_set(err, ERR_FAILED,
	    "the encoding %s has no character \"%.*s\" (U+%04X); use utf-8, or leave it out",
	    encoding, (int)width, text + good, codepoint);
}
