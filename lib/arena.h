/* Memory that is freed all at once. Start from `struct arena a = { 0 }`. */
#ifndef LIB_ARENA_H
#define LIB_ARENA_H

#include "lib/buf.h"

struct arena {
	struct arena_block *blocks;
	char *next;
	size_t left;
};

/* Zeroed. */
void *arena_alloc(struct arena *arena, size_t size) NEVER_NULL;
#define ARENA_NEW(arena, type) ((type *)arena_alloc(arena, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))

char *arena_copy(struct arena *arena, const char *text, size_t length) NEVER_NULL;
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3) NEVER_NULL;

/* Moves a buffer's text into the arena, and frees the buffer. */
char *arena_take(struct arena *arena, struct buf *buf) NEVER_NULL;

void arena_free(struct arena *arena);

#endif
