#include "lib/format/diff.h"

#include <string.h>
#include <sys/param.h>

#include "lib/text.h"

#define CONTEXT 3
#define MAX_EDITS 2000
#define MAX_COMPARISONS 4000000

struct side {
	const char *text;
	int count;
	uint32_t *starts; /* of each line, and then the end of the text */
	bool *changed;
};

/* Lines [from, to) of each side. */
struct range {
	int old_from, old_to, new_from, new_to;
};

struct printer {
	struct buf *out;
	size_t limit;
	size_t left_out;
};

static struct side
side_split(const struct buf *text)
{
	struct side side = { .text = buf_text(text) };
	size_t lines = 1;

	for (size_t i = 0; i < text->length; i++)
		lines += side.text[i] == '\n';
	side.starts = xcalloc(lines + 1, sizeof(*side.starts));
	side.changed = xcalloc(lines + 1, sizeof(*side.changed));
	for (size_t i = 0; i < text->length; i++)
		if (side.text[i] == '\n' || i + 1 == text->length)
			side.starts[++side.count] = (uint32_t)i + 1;
	return side;
}

static size_t
line_length(const struct side *side, int line)
{
	return side->starts[line + 1] - side->starts[line];
}

static bool
same_line(const struct side *old, int x, const struct side *new, int y)
{
	return line_length(old, x) == line_length(new, y) &&
	    memcmp(old->text + old->starts[x], new->text + new->starts[y], line_length(old, x)) ==
	    0;
}

/*
 * Myers' algorithm. Row d of `reach` starts at d * d, and holds for each diagonal k from -d to d
 * how many old lines can be consumed with d edits.
 */
static int *
reach_at(int *reach, int d, int k)
{
	return &reach[d * d + d + k];
}

static bool
came_by_insertion(int *reach, int d, int k)
{
	return k == -d ||
	    (k != d && *reach_at(reach, d - 1, k - 1) < *reach_at(reach, d - 1, k + 1));
}

static void
mark_path(struct side *old, struct side *new, struct range range, int *reach, int d, int k)
{
	for (; d > 0; d--) {
		bool inserted = came_by_insertion(reach, d, k);

		k += inserted ? 1 : -1;
		int x = *reach_at(reach, d - 1, k);
		if (inserted)
			new->changed[range.new_from + x - k] = true;
		else
			old->changed[range.old_from + x] = true;
	}
}

static bool
mark_fewest(struct side *old, struct side *new, struct range range)
{
	int n = range.old_to - range.old_from, m = range.new_to - range.new_from;
	int max_edits = MIN(n + m, MAX_EDITS);
	int *reach = xcalloc((size_t)(max_edits + 1) * (size_t)(max_edits + 1), sizeof(*reach));
	long budget = MAX_COMPARISONS + n;
	bool found = false;

	for (int d = 0; d <= max_edits && !found && budget > 0; d++)
		for (int k = -d; k <= d && !found && budget > 0; k += 2) {
			int x = 0;

			if (d > 0)
				x = came_by_insertion(reach, d, k)
				    ? *reach_at(reach, d - 1, k + 1)
				    : *reach_at(reach, d - 1, k - 1) + 1;
			for (; x < n && x - k < m &&
			     same_line(old, range.old_from + x, new, range.new_from + x - k);
			     budget--)
				x++;
			*reach_at(reach, d, k) = x;
			found = x == n && x - k == m;
			if (found)
				mark_path(old, new, range, reach, d, k);
		}
	free(reach);
	return found;
}

static void
mark_changes(struct side *old, struct side *new)
{
	struct range range = { 0, old->count, 0, new->count };

	while (range.old_from < range.old_to && range.new_from < range.new_to &&
	    same_line(old, range.old_from, new, range.new_from)) {
		range.old_from++;
		range.new_from++;
	}
	while (range.old_from < range.old_to && range.new_from < range.new_to &&
	    same_line(old, range.old_to - 1, new, range.new_to - 1)) {
		range.old_to--;
		range.new_to--;
	}
	if (range.old_from < range.old_to && range.new_from < range.new_to &&
	    mark_fewest(old, new, range))
		return;
	memset(old->changed + range.old_from, true, (size_t)(range.old_to - range.old_from));
	memset(new->changed + range.new_from, true, (size_t)(range.new_to - range.new_from));
}

static void
print_line(struct printer *printer, char sign, const struct side *side, int line)
{
	const char *text = side->text + side->starts[line];
	size_t length = line_length(side, line);

	if (printer->out->length >= printer->limit) {
		printer->left_out++;
		return;
	}
	size_t shown = utf8_cut(text, length, printer->limit - printer->out->length);
	buf_putc(printer->out, sign);
	buf_append(printer->out, text, shown);
	if (shown < length)
		buf_printf(printer->out, "[… %zu more bytes on this line]\n", length - shown);
	else if (text[length - 1] != '\n')
		buf_puts(printer->out, "\n\\ No newline at end of file\n");
}

static void
print_hunk(
    struct printer *printer, const struct side *old, const struct side *new, struct range hunk)
{
	int x = hunk.old_from, y = hunk.new_from;
	int old_count = hunk.old_to - x, new_count = hunk.new_to - y;

	if (printer->out->length < printer->limit)
		buf_printf(printer->out, "@@ -%d,%d +%d,%d @@\n", x + (old_count > 0), old_count,
		    y + (new_count > 0), new_count);
	while (x < hunk.old_to || y < hunk.new_to) {
		if (old->changed[x]) {
			print_line(printer, '-', old, x++);
		} else if (new->changed[y]) {
			print_line(printer, '+', new, y++);
		} else {
			print_line(printer, ' ', old, x++);
			y++;
		}
	}
}

/* From a change at (x, y) to the end of the last one that is near enough to share its hunk. */
static struct range
find_hunk(const struct side *old, const struct side *new, int x, int y)
{
	int before = MIN(CONTEXT, MIN(x, y)), unchanged = 0;
	struct range hunk = { .old_from = x - before, .new_from = y - before };

	while (unchanged <= 2 * CONTEXT && (x < old->count || y < new->count)) {
		bool removed = old->changed[x], added = new->changed[y];

		unchanged = removed || added ? 0 : unchanged + 1;
		x += removed || !added;
		y += !removed;
	}
	hunk.old_to = x - MAX(unchanged - CONTEXT, 0);
	hunk.new_to = y - MAX(unchanged - CONTEXT, 0);
	return hunk;
}

void
diff_unified(struct buf *out, const struct buf *before, const struct buf *after, size_t max)
{
	struct side old = side_split(before), new = side_split(after);
	struct printer printer = { .out = out, .limit = out->length + max };

	mark_changes(&old, &new);
	for (int x = 0, y = 0; x < old.count || y < new.count;) {
		if (!old.changed[x] && !new.changed[y]) {
			x++;
			y++;
			continue;
		}
		struct range hunk = find_hunk(&old, &new, x, y);
		print_hunk(&printer, &old, &new, hunk);
		x = hunk.old_to;
		y = hunk.new_to;
	}
	if (printer.left_out > 0)
		buf_printf(out, "[… %zu more lines of the diff are left out]\n", printer.left_out);
	free(old.starts);
	free(old.changed);
	free(new.starts);
	free(new.changed);
}
