#include "agent/tools/files/edit_hint.h"

#include <sys/param.h>

#include "lib/text.h"

#define MAX_SHOWN_LINES 10
#define MAX_SHOWN_BYTES 150
#define MIN_SIMILARITY 0.5
#define PAIRS (1 << 16)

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

int
edit_hint_fail_at(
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

/* The quote's longest line is the anchor, as it is the least likely to look like many. */
int
edit_hint_fail(struct span file, struct span quote, const char *problem, struct error *err)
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
	return edit_hint_fail_at(file, best_index - above, quote_lines + 2, problem, err);
}
