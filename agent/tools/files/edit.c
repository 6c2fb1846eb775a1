#include "agent/tools/files/edit.h"

#include <string.h>
#include <sys/param.h>

#include "agent/tools/files/edit_indent.h"
#include "agent/tools/files/edit_normalize.h"
#include "lib/text.h"

#define MAX_LISTED_PLACES 8
#define MAX_COMPARED_BYTES MIB(256)
#define MAX_SHOWN_LINES 10
#define MAX_SHOWN_BYTES 150
#define MIN_SIMILARITY 0.5
#define PAIRS (1 << 16)
#define SHIFTED_NOTE "old_text was indented differently; new_text was shifted to match the file"

static const struct stage {
	unsigned options;
	const char *note;
} stages[] = {
	{ 0, NULL },
	{ NORMALIZE_TRAILING, "old_text differed from the file at the ends of lines" },
	{ NORMALIZE_TRAILING | NORMALIZE_INDENT, SHIFTED_NOTE },
	{ NORMALIZE_TRAILING | NORMALIZE_PUNCTUATION,
	    "old_text differed from the file in punctuation" },
	{ NORMALIZE_TRAILING | NORMALIZE_INDENT | NORMALIZE_PUNCTUATION,
	    "old_text differed in punctuation and indentation; new_text was shifted to match the file" },
};

/* One stage's search. `old` and `new` have LF line ends; no span has a byte-order mark. */
struct attempt {
	struct span file, old, new;
	unsigned options;
	struct buf haystack, needle;
	size_t compared_bytes;
	const char *line_end; /* of the last match; kept, as one long line may hold many */
	bool is_crlf;
};

static struct span
without_mark(const char *text, size_t length)
{
	size_t mark = utf8_bom_length(text);

	return (struct span){ text + mark, length - mark };
}

static bool
ends_with_newline(struct span text)
{
	return text.length > 0 && text.text[text.length - 1] == '\n';
}

static size_t
count_newlines(const char *text, size_t length)
{
	size_t count = 0;

	for (size_t i = 0; i < length; i++)
		count += text[i] == '\n';
	return count;
}

/* What was dropped at the edge of the quote must not let it match in the middle of a line. */
static bool
has_fitting_edges(const struct attempt *attempt, size_t at)
{
	const char *text = attempt->haystack.data;
	size_t end = at + attempt->needle.length;
	char last = attempt->old.text[attempt->old.length - 1];
	bool starts_line = at == 0 || text[at - 1] == '\n';
	bool ends_line = last == '\n' || text[end] == '\n';

	if (attempt->options & NORMALIZE_INDENT)
		return starts_line && ends_line;
	return !(attempt->options & NORMALIZE_TRAILING) || ends_line ||
	    (last != ' ' && last != '\t');
}

/* The next place in the haystack at or after `from`, or NULL. */
static const char *
find(struct attempt *attempt, const char *from)
{
	const char *start = attempt->haystack.data, *end = start + attempt->haystack.length;

	for (; from < end && attempt->compared_bytes <= MAX_COMPARED_BYTES; from++) {
		from = memmem(
		    from, (size_t)(end - from), attempt->needle.data, attempt->needle.length);
		if (from == NULL || has_fitting_edges(attempt, (size_t)(from - start)))
			return from;
		attempt->compared_bytes += attempt->needle.length + 256;
	}
	return NULL;
}

static int
refuse_ambiguous(struct attempt *attempt, const char *place, struct error *err)
{
	const char *counted = attempt->haystack.data;
	struct buf lines = { 0 };
	size_t count = 0, line = 1;

	for (; place != NULL && count < MAX_LISTED_PLACES; place = find(attempt, place + 1)) {
		line += count_newlines(counted, (size_t)(place - counted));
		counted = place;
		buf_printf(&lines, "%s%zu", count++ > 0 ? ", " : "", line);
	}
	error_set(err, ERR_FAILED,
	    "old_text matches %s%zu places (lines %s), so nothing was changed; add neighbouring lines to make it unique, or set replace_all",
	    place != NULL ? "more than " : "", count, buf_text(&lines));
	buf_free(&lines);
	return -1;
}

static bool
spans_equal(struct span a, struct span b)
{
	return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

static struct span
take_last_line(struct span *rest)
{
	size_t start = rest->length - (rest->length > 0);

	while (start > 0 && rest->text[start - 1] != '\n')
		start--;
	struct span line = { rest->text + start, rest->length - start };
	rest->length = start;
	return line;
}

/* Whether the line that holds `at` ends in CRLF; for a last line without an end, the one before. */
static bool
uses_crlf(struct attempt *attempt, const char *at)
{
	const char *start = attempt->file.text, *end = start + attempt->file.length;

	if (attempt->line_end == NULL || at > attempt->line_end) {
		const char *newline = memchr(at, '\n', (size_t)(end - at));

		attempt->line_end = newline != NULL ? newline : end;
		if (newline == NULL)
			newline = memrchr(start, '\n', (size_t)(at - start));
		attempt->is_crlf = newline != NULL && newline > start && newline[-1] == '\r';
	}
	return attempt->is_crlf;
}

/*
 * Lines that the quote and its replacement share at either end are only there to find the place,
 * so they keep the file's own bytes.
 */
static void
append_replacement(
    struct buf *out, struct attempt *attempt, struct span real, const struct indent_shift *shift)
{
	struct span old = attempt->old, new = attempt->new;
	const char *real_end = real.text + real.length;
	bool lacks_last_newline = ends_with_newline(old) && !ends_with_newline(real);
	bool crlf = uses_crlf(attempt, real.text);

	for (;;) {
		struct span old_rest = old, new_rest = new, real_rest = real;
		struct span kept = span_next_line(&real_rest);

		if (!ends_with_newline(kept) ||
		    !spans_equal(span_next_line(&old_rest), span_next_line(&new_rest)))
			break;
		buf_append(out, kept.text, kept.length);
		old = old_rest, new = new_rest, real = real_rest;
	}
	while (old.length > 0 && new.length > 0 && real.length > 0) {
		struct span old_rest = old, new_rest = new;

		if (!spans_equal(take_last_line(&old_rest), take_last_line(&new_rest)))
			break;
		take_last_line(&real);
		old = old_rest, new = new_rest;
	}
	while (new.length > 0) {
		struct span line = span_next_line(&new);
		bool has_end = ends_with_newline(line);

		line.length -= has_end;
		edit_indent_apply(out, line, shift);
		if (has_end)
			buf_puts(out, crlf ? "\r\n" : "\n");
	}
	const char *tail = real.text + real.length;
	buf_append(out, tail, (size_t)(real_end - tail));
	if (lacks_last_newline && text_ends_with(buf_text(out), "\n"))
		buf_truncate(out, out->length - (text_ends_with(out->data, "\r\n") ? 2 : 1));
}

/* The blanks between the start of a line and a match, if nothing else is there. */
static struct span
blanks_before(struct span file, const char *match)
{
	const char *start = match;

	while (start > file.text && (start[-1] == ' ' || start[-1] == '\t'))
		start--;
	if (start > file.text && start[-1] != '\n')
		start = match;
	return (struct span){ start, (size_t)(match - start) };
}

/*
 * A one-line quote with too little indentation is found as it is, inside the real indentation.
 * It is then taken as the whole line. One with no indentation at all may be meant as it is.
 */
static void
widen_over_indent(
    struct edit *edit, const struct attempt *attempt, struct span *real, struct indent_shift *shift)
{
	struct span old_rest = attempt->old, new_rest = attempt->new;
	struct span old_line = span_next_line(&old_rest);

	span_next_line(&new_rest);
	if (span_is_blank(old_line) || old_rest.length > 0 || new_rest.length == 0)
		return;
	struct span missing = blanks_before(attempt->file, real->text);
	if (missing.length == 0)
		return;
	if (span_indent(old_line).length > 0) {
		shift->added = missing;
		*real = (struct span){ missing.text, missing.length + real->length };
		edit->note = SHIFTED_NOTE;
	} else if (!span_is_blank(new_rest) && span_indent(new_rest).length < missing.length) {
		edit->note =
		    "new_text went in as given, so its second line is indented less than its first; check the diff";
	}
}

static struct span
trimmed(struct span line)
{
	size_t indent = span_indent(line).length;

	while (line.length > indent && (unsigned char)line.text[line.length - 1] <= ' ')
		line.length--;
	return (struct span){ line.text + indent, line.length - indent };
}

static size_t
pair_at(const char *text)
{
	return (size_t)(unsigned char)text[0] << 8 | (unsigned char)text[1];
}

/* From 0 to 1: the share of neighbouring bytes that it has in common with the anchor. */
static double
similarity(struct span line, const bool *anchor_pairs, size_t anchor_length)
{
	size_t shared = 0;

	for (size_t i = 0; i + 1 < line.length; i++)
		shared += anchor_pairs[pair_at(line.text + i)];
	return 2.0 * (double)MIN(shared, anchor_length) / (double)(line.length + anchor_length + 1);
}

/* Fails, showing `count` lines from `first`, which counts from 0. */
static int
refuse_with_lines(
    struct span file, size_t first, size_t count, const char *problem, struct error *err)
{
	struct buf shown = { 0 };

	for (size_t i = 0; i < first + MIN(count, MAX_SHOWN_LINES) && file.length > 0; i++) {
		struct span line = span_next_line(&file), text = trimmed(line);
		size_t length = (size_t)(text.text + text.length - line.text);
		size_t cut = utf8_cut(line.text, length, MAX_SHOWN_BYTES);

		if (i >= first)
			buf_printf(&shown, "\n%zu: %.*s%s", i + 1, (int)cut, line.text,
			    cut < length ? "…" : "");
	}
	error_set(err, ERR_FAILED, "%s. Copy it from the nearest lines, without their numbers:%s",
	    problem, buf_text(&shown));
	buf_free(&shown);
	return -1;
}

/* Shows the lines most like the quote. Its longest line, the most telling, is the anchor. */
static int
refuse_with_nearest(struct span file, struct span quote, const char *problem, struct error *err)
{
	struct span anchor = { quote.text, 0 }, rest = file;
	size_t anchor_index = 0, quote_lines = 0, best_index = 0;
	bool *pairs = xcalloc(PAIRS, sizeof(*pairs));
	double best = 0;

	for (; quote.length > 0; quote_lines++) {
		struct span line = trimmed(span_next_line(&quote));

		if (line.length > anchor.length) {
			anchor = line;
			anchor_index = quote_lines;
		}
	}
	for (size_t i = 0; i + 1 < anchor.length; i++)
		pairs[pair_at(anchor.text + i)] = true;
	for (size_t i = 0; rest.length > 0; i++) {
		double score = similarity(trimmed(span_next_line(&rest)), pairs, anchor.length);

		if (score > best) {
			best = score;
			best_index = i;
		}
	}
	free(pairs);
	if (best < MIN_SIMILARITY)
		return error_set(
		    err, ERR_FAILED, "%s. Read the file again, and copy the text from it", problem);
	size_t above = MIN(MIN(anchor_index + 1, MAX_SHOWN_LINES / 2), best_index);
	return refuse_with_lines(file, best_index - above, quote_lines + 2, problem, err);
}

static int
replace_from(struct edit *edit, struct attempt *attempt, const char *place, struct buf *out,
    struct error *err)
{
	struct normalize_cursor cursor = { .source = attempt->file, .options = attempt->options };
	const char *file = attempt->file.text, *copied = file;

	for (; place != NULL; place = find(attempt, place + attempt->needle.length)) {
		size_t at = (size_t)(place - attempt->haystack.data);
		size_t start = edit_normalize_seek(&cursor, at);
		struct span real = { file + start,
			edit_normalize_seek(&cursor, at + attempt->needle.length) - start };
		struct indent_shift shift = { 0 };

		if (!(attempt->options & NORMALIZE_INDENT))
			widen_over_indent(edit, attempt, &real, &shift);
		else if (!edit_indent_find_shift(attempt->old, real, &shift))
			return refuse_with_lines(attempt->file, count_newlines(file, start),
			    count_newlines(real.text, real.length) + 1,
			    "old_text is nested differently from the file", err);
		buf_append(out, copied, (size_t)(real.text - copied));
		append_replacement(out, attempt, real, &shift);
		copied = real.text + real.length;
		edit->replacements++;
		if (out->length > edit->max_bytes)
			break;
	}
	buf_append(out, copied, (size_t)(file + attempt->file.length - copied));
	if (out->length > edit->max_bytes)
		return error_set(err, ERR_FAILED,
		    "the edit would make the file larger than the limit of %zu MiB",
		    edit->max_bytes >> 20);
	return 0;
}

/* Leaves `edit->replacements` at 0 if the stage finds nothing. */
static int
try_stage(struct edit *edit, struct attempt *attempt, const struct stage *stage, struct buf *out,
    struct error *err)
{
	attempt->options = stage->options;
	buf_truncate(&attempt->haystack, 0);
	buf_truncate(&attempt->needle, 0);
	edit_normalize_append(&attempt->needle, attempt->old, stage->options);
	if (stage->options != 0 && strspn(attempt->needle.data, " \t\n") == attempt->needle.length)
		return 0;
	edit_normalize_append(&attempt->haystack, attempt->file, stage->options);
	if (stage->options != 0 && !ends_with_newline(attempt->file))
		buf_putc(&attempt->haystack, '\n');

	int status = 0;
	const char *place = find(attempt, attempt->haystack.data);
	edit->note = stage->note;
	if (place != NULL && !edit->replace_all && find(attempt, place + 1) != NULL)
		return refuse_ambiguous(attempt, place, err);
	if (place != NULL)
		status = replace_from(edit, attempt, place, out, err);
	if (attempt->compared_bytes > MAX_COMPARED_BYTES)
		return error_set(err, ERR_FAILED,
		    "the file is too repetitive to find old_text in; copy it exactly, with a line that is unique");
	return status;
}

/* A quote may end with the indentation of the line after it, which is no line to match. */
static void
drop_dangling_indent(struct span *old, struct span *new)
{
	struct span old_rest = *old, new_rest = *new;

	if (ends_with_newline(*old) || !span_is_blank(take_last_line(&old_rest)) ||
	    old_rest.length == 0)
		return;
	*old = old_rest;
	if (!ends_with_newline(*new) && span_is_blank(take_last_line(&new_rest)))
		*new = new_rest;
}

static int
try_stages(struct edit *edit, struct attempt *attempt, struct buf *out, struct error *err)
{
	struct span file = attempt->file, new = attempt->new;

	if (attempt->old.length == 0)
		return error_set(err, ERR_BAD_REQUEST,
		    "old_text is empty; quote the text to replace, or use agent_write_file to create or append");
	if (spans_equal(attempt->old, new))
		return error_set(err, ERR_BAD_REQUEST,
		    "old_text and new_text are the same, so there is nothing to change");
	for (size_t i = 0; i < COUNT_OF(stages); i++) {
		if (try_stage(edit, attempt, &stages[i], out, err) == -1)
			return -1;
		if (edit->replacements > 0)
			return 0;
		drop_dangling_indent(&attempt->old, &attempt->new);
	}
	buf_truncate(&attempt->haystack, 0);
	edit_normalize_append(&attempt->haystack, file, 0);
	bool is_done = !span_is_blank(new) &&
	    memmem(attempt->haystack.data, attempt->haystack.length, new.text, new.length) != NULL;
	return refuse_with_nearest(file, attempt->old,
	    is_done
		? "old_text was not found, but new_text is already there: the edit may have been made"
		: "old_text was not found",
	    err);
}

int
edit_apply(struct edit *edit, const struct buf *text, struct buf *out, struct error *err)
{
	struct buf old = { 0 }, new = { 0 };

	edit_normalize_append(&old, without_mark(edit->old_text, strlen(edit->old_text)), 0);
	edit_normalize_append(&new, without_mark(edit->new_text, strlen(edit->new_text)), 0);
	struct attempt attempt = {
		.file = without_mark(buf_text(text), text->length),
		.old = { buf_text(&old), old.length },
		.new = { buf_text(&new), new.length },
	};
	edit->replacements = 0;
	buf_append(out, buf_text(text), text->length - attempt.file.length);
	int status = try_stages(edit, &attempt, out, err);
	buf_free(&attempt.haystack);
	buf_free(&attempt.needle);
	buf_free(&old);
	buf_free(&new);
	return status;
}
