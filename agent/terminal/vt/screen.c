#include "agent/terminal/vt/screen.h"

#include <locale.h>
#include <string.h>
#include <wchar.h>

#include "agent/terminal/vt/parser.h"
#include "lib/text.h"

#define TAB_WIDTH 8
#define WIDE_TAIL UINT32_MAX /* the right half of a wide character */

struct cell {
	uint32_t codepoint; /* 0: blank */
	uint32_t accent;    /* a combining character, or 0 */
};

/* Cells from `length` on are blank whatever they hold, so that erasing costs nothing. */
struct row {
	struct cell *cells; /* allocated on first use */
	int length;
};

struct cursor {
	int x, y; /* x is `columns` after the last column has been written, until the line wraps */
};

struct screen {
	struct vt_parser parser;
	int columns, rows;
	struct row grids[2][SCREEN_MAX_ROWS];
	bool alternate; /* which grid shows */
	struct cursor cursor, saved[2];
	int top, bottom; /* the rows that scroll; `bottom` is one past them */
	bool no_wrap, inserting, application_keys, line_drawing;
	uint32_t last_printed;
};

static int
clamp(int value, int low, int high)
{
	return value < low ? low : value > high ? high : value;
}

static int
character_width(uint32_t codepoint)
{
	static locale_t unicode;

	if (codepoint < 0x300)
		return 1;
	if (unicode == (locale_t)0)
		unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	locale_t before = uselocale(unicode);
	int width = wcwidth((wchar_t)codepoint);
	uselocale(before);
	return width < 0 ? 1 : width;
}

static struct row *
row_at(struct screen *screen, int y)
{
	return &screen->grids[screen->alternate][y];
}

/* The cursor's row, with real cells up to `length`. */
static struct row *
current_row(struct screen *screen, int length)
{
	struct row *row = row_at(screen, screen->cursor.y);

	if (row->cells == NULL)
		row->cells = xcalloc((size_t)screen->columns, sizeof(struct cell));
	for (; row->length < length; row->length++)
		row->cells[row->length] = (struct cell){ 0 };
	return row;
}

static void
move_to(struct screen *screen, int x, int y)
{
	screen->cursor.x = clamp(x, 0, screen->columns - 1);
	screen->cursor.y = clamp(y, 0, screen->rows - 1);
}

static void
erase_rows(struct screen *screen, int from, int to)
{
	for (int y = from; y < to; y++)
		row_at(screen, y)->length = 0;
}

static void
erase_cells(struct screen *screen, int from, int to)
{
	struct row *row = row_at(screen, screen->cursor.y);

	if (from >= row->length)
		return;
	if (to >= row->length)
		row->length = from;
	else
		memset(row->cells + from, 0, (size_t)(to - from) * sizeof(struct cell));
}

/* Moves the rows from `top` to the region's bottom up by `count`, or down if it is negative. */
static void
scroll(struct screen *screen, int top, int count)
{
	struct row moved[SCREEN_MAX_ROWS], *rows = row_at(screen, top);
	int height = screen->bottom - top;

	if (top < screen->top || height <= 0)
		return;
	count = clamp(count, -height, height);
	int first = count > 0 ? count : height + count;
	memcpy(moved, rows, (size_t)first * sizeof(*rows));
	memmove(rows, rows + first, (size_t)(height - first) * sizeof(*rows));
	memcpy(rows + height - first, moved, (size_t)first * sizeof(*rows));
	if (count > 0)
		erase_rows(screen, screen->bottom - count, screen->bottom);
	else
		erase_rows(screen, top, top - count);
}

/* Moves the cells from the cursor on right by `count`, or left if it is negative. */
static void
shift_cells(struct screen *screen, int count)
{
	int x = screen->cursor.x, room = screen->columns - x;
	int gap = clamp(abs(count), 0, room);
	struct cell *cells = current_row(screen, screen->columns)->cells + x;
	size_t kept = (size_t)(room - gap) * sizeof(*cells);

	if (count > 0)
		memmove(cells + gap, cells, kept);
	else
		memmove(cells, cells + gap, kept);
	memset(count > 0 ? cells : cells + room - gap, 0, (size_t)gap * sizeof(*cells));
}

static void
line_feed(struct screen *screen)
{
	if (screen->cursor.y == screen->bottom - 1)
		scroll(screen, screen->top, 1);
	else
		move_to(screen, screen->cursor.x, screen->cursor.y + 1);
}

static uint32_t
line_drawing_character(uint32_t codepoint)
{
	static const uint16_t j_to_x[] = { 0x2518, 0x2510, 0x250c, 0x2514, 0x253c, 0x23ba, 0x23bb,
		0x2500, 0x23bc, 0x23bd, 0x251c, 0x2524, 0x2534, 0x252c, 0x2502 };

	return codepoint >= 'j' && codepoint <= 'x' ? j_to_x[codepoint - 'j'] : codepoint;
}

static void
on_print(void *arg, uint32_t codepoint)
{
	struct screen *screen = arg;
	struct cursor *cursor = &screen->cursor;
	int width = character_width(codepoint);

	if (width == 0) {
		if (cursor->x > 0)
			current_row(screen, cursor->x)->cells[cursor->x - 1].accent = codepoint;
		return;
	}
	if (cursor->x + width > screen->columns) {
		cursor->x = screen->no_wrap ? screen->columns - width : 0;
		if (!screen->no_wrap)
			line_feed(screen);
	}
	if (screen->inserting)
		shift_cells(screen, width);
	struct cell *cell = current_row(screen, cursor->x + width)->cells + cursor->x;
	*cell =
	    (struct cell){ screen->line_drawing ? line_drawing_character(codepoint) : codepoint };
	if (width == 2)
		cell[1] = (struct cell){ WIDE_TAIL };
	cursor->x += width;
	screen->last_printed = codepoint;
}

static void
on_control(void *arg, char byte)
{
	struct screen *screen = arg;
	struct cursor at = screen->cursor;

	if (byte == '\n' || byte == '\v' || byte == '\f')
		line_feed(screen);
	else if (byte == '\r')
		screen->cursor.x = 0;
	else if (byte == '\b')
		move_to(screen, clamp(at.x, 0, screen->columns - 1) - 1, at.y);
	else if (byte == '\t')
		move_to(screen, at.x + TAB_WIDTH - at.x % TAB_WIDTH, at.y);
}

static void
restore_cursor(struct screen *screen)
{
	struct cursor saved = screen->saved[screen->alternate];

	move_to(screen, saved.x, saved.y);
}

static void
set_alternate(struct screen *screen, bool alternate)
{
	if (alternate == screen->alternate)
		return;
	screen->saved[screen->alternate] = screen->cursor;
	screen->alternate = alternate;
	if (alternate)
		erase_rows(screen, 0, screen->rows);
	else
		restore_cursor(screen);
}

static void
set_modes(struct screen *screen, const struct vt_sequence *sequence, bool on)
{
	for (int i = 0; i < sequence->count; i++) {
		int mode = sequence->params[i];

		if (sequence->prefix != '?')
			screen->inserting = mode == 4 ? on : screen->inserting;
		else if (mode == 1)
			screen->application_keys = on;
		else if (mode == 7)
			screen->no_wrap = !on;
		else if (mode == 47 || mode == 1047 || mode == 1049)
			set_alternate(screen, on);
	}
}

static void
set_region(struct screen *screen, int top, int bottom)
{
	if (bottom == 0 || bottom > screen->rows)
		bottom = screen->rows;
	if (top + 1 >= bottom)
		return;
	screen->top = top;
	screen->bottom = bottom;
	move_to(screen, 0, 0);
}

static void
reset(struct screen *screen)
{
	set_alternate(screen, false);
	set_region(screen, 0, 0);
	erase_rows(screen, 0, screen->rows);
	screen->no_wrap = screen->inserting = screen->application_keys = false;
	screen->line_drawing = false;
}

static void
run_escape(struct screen *screen, const struct vt_sequence *sequence)
{
	char final = sequence->final;

	if (sequence->intermediate == '(')
		screen->line_drawing = final == '0';
	if (sequence->intermediate != 0)
		return;
	if (final == 'E')
		screen->cursor.x = 0;
	if (final == 'D' || final == 'E')
		line_feed(screen);
	else if (final == 'M' && screen->cursor.y == screen->top)
		scroll(screen, screen->top, -1);
	else if (final == 'M')
		move_to(screen, screen->cursor.x, screen->cursor.y - 1);
	else if (final == '7')
		screen->saved[screen->alternate] = screen->cursor;
	else if (final == '8')
		restore_cursor(screen);
	else if (final == 'c')
		reset(screen);
}

/* `part` is 0 for after the cursor, 1 for before it, and 2 for both. */
static void
erase(struct screen *screen, int part, bool whole_screen)
{
	struct cursor at = screen->cursor;

	if (part > 2)
		return;
	erase_cells(screen, part == 0 ? at.x : 0, part == 1 ? at.x + 1 : screen->columns);
	if (whole_screen && part != 0)
		erase_rows(screen, 0, at.y);
	if (whole_screen && part != 1)
		erase_rows(screen, at.y + 1, screen->rows);
}

static void
run_movement(struct screen *screen, const struct vt_sequence *sequence)
{
	int count = vt_param_count(sequence, 0), x = screen->cursor.x, y = screen->cursor.y;

	switch (sequence->final) {
	case 'A':
	case 'F':
		move_to(screen, sequence->final == 'F' ? 0 : x, y - count);
		break;
	case 'B':
	case 'E':
		move_to(screen, sequence->final == 'E' ? 0 : x, y + count);
		break;
	case 'C':
		move_to(screen, x + count, y);
		break;
	case 'D':
		move_to(screen, x - count, y);
		break;
	case 'G':
	case '`':
		move_to(screen, count - 1, y);
		break;
	case 'H':
	case 'f':
		move_to(screen, vt_param_count(sequence, 1) - 1, count - 1);
		break;
	case 'Z':
		move_to(screen, ((x + TAB_WIDTH - 1) / TAB_WIDTH - count) * TAB_WIDTH, y);
		break;
	case 'd':
		move_to(screen, x, count - 1);
		break;
	case 'r':
		set_region(screen, count - 1, sequence->params[1]);
		break;
	case 's':
		screen->saved[screen->alternate] = screen->cursor;
		break;
	case 'u':
		restore_cursor(screen);
		break;
	default:
		break;
	}
}

static void
run_edit(struct screen *screen, const struct vt_sequence *sequence)
{
	int count = vt_param_count(sequence, 0), x = screen->cursor.x;
	char final = sequence->final;

	switch (final) {
	case 'J':
	case 'K':
		erase(screen, sequence->params[0], final == 'J');
		break;
	case 'X':
		erase_cells(screen, x, x + count);
		break;
	case '@':
	case 'P':
		shift_cells(screen, final == '@' ? count : -count);
		break;
	case 'L':
	case 'M':
		scroll(screen, screen->cursor.y, final == 'M' ? count : -count);
		screen->cursor.x = 0;
		break;
	case 'S':
	case 'T':
		scroll(screen, screen->top, final == 'S' ? count : -count);
		break;
	case 'b':
		for (int i = 0; i < count && x + i < screen->columns && screen->last_printed; i++)
			on_print(screen, screen->last_printed);
		break;
	default:
		run_movement(screen, sequence);
	}
}

static void
on_sequence(void *arg, const struct vt_sequence *sequence)
{
	struct screen *screen = arg;

	if (sequence->introducer == 0)
		run_escape(screen, sequence);
	else if (sequence->final == 'h' || sequence->final == 'l')
		set_modes(screen, sequence, sequence->final == 'h');
	else if (sequence->prefix == 0 && sequence->intermediate == 0)
		run_edit(screen, sequence);
}

void
screen_feed(struct screen *screen, const char *bytes, size_t length)
{
	static const struct vt_sink sink = { on_print, on_control, on_sequence };

	vt_parser_feed(&screen->parser, bytes, length, &sink, screen);
}

struct screen *
screen_new(int columns, int rows)
{
	struct screen *screen = xcalloc(1, sizeof(*screen));

	screen->columns = columns;
	screen->rows = screen->bottom = rows;
	return screen;
}

void
screen_resize(struct screen *screen, int columns, int rows)
{
	int hidden = screen->cursor.y + 1 - rows;

	screen->top = 0;
	screen->bottom = screen->rows;
	if (hidden > 0)
		scroll(screen, 0, hidden);
	for (int i = 0; i < 2 * SCREEN_MAX_ROWS; i++) {
		struct row *row = &screen->grids[i % 2][i / 2];

		if (row->cells != NULL)
			row->cells =
			    xreallocarray(row->cells, (size_t)columns, sizeof(struct cell));
		row->length = i / 2 < rows ? clamp(row->length, 0, columns) : 0;
	}
	screen->columns = columns;
	screen->rows = screen->bottom = rows;
	move_to(screen, screen->cursor.x, screen->cursor.y);
}

void
screen_free(struct screen *screen)
{
	for (int y = 0; y < SCREEN_MAX_ROWS; y++) {
		free(screen->grids[0][y].cells);
		free(screen->grids[1][y].cells);
	}
	free(screen);
}

static void
trim_end(struct buf *out, size_t floor, char byte)
{
	while (out->length > floor && out->data[out->length - 1] == byte)
		buf_truncate(out, out->length - 1);
}

void
screen_render(const struct screen *screen, struct buf *out)
{
	size_t floor = out->length;

	for (int y = 0; y < screen->rows; y++) {
		const struct row *row = &screen->grids[screen->alternate][y];

		for (int x = 0; x < row->length; x++) {
			struct cell cell = row->cells[x];

			if (cell.codepoint != WIDE_TAIL)
				utf8_append(out, cell.codepoint == 0 ? ' ' : cell.codepoint);
			if (cell.accent != 0)
				utf8_append(out, cell.accent);
		}
		trim_end(out, floor, ' ');
		buf_putc(out, '\n');
	}
	trim_end(out, floor, '\n');
}

bool
screen_at_line_start(const struct screen *screen)
{
	return screen->cursor.x == 0 &&
	    screen->grids[screen->alternate][screen->cursor.y].length == 0;
}

bool
screen_is_alternate(const struct screen *screen)
{
	return screen->alternate;
}

bool
screen_has_application_keys(const struct screen *screen)
{
	return screen->application_keys;
}
