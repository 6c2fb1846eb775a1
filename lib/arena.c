#include "lib/arena.h"

#include <stdalign.h>
#include <string.h>

/* With a block for each allocation, the sanitizers see where each one ends. */
#if defined(__SANITIZE_ADDRESS__) || defined(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
#define BLOCK_BYTES 0
#else
#define BLOCK_BYTES KIB(16)
#endif

struct arena_block {
	struct arena_block *next;
	alignas(void *) char bytes[];
};

void *
arena_alloc(struct arena *arena, size_t size)
{
	size = size == 0 ? sizeof(void *) : (size + sizeof(void *) - 1) & ~(sizeof(void *) - 1);
	if (size > arena->left) {
		size_t room = size > BLOCK_BYTES ? size : BLOCK_BYTES;
		struct arena_block *block = xmalloc(sizeof(*block) + room);

		block->next = arena->blocks;
		*arena = (struct arena){ .blocks = block, .next = block->bytes, .left = room };
	}
	void *memory = arena->next;
	arena->next += size;
	arena->left -= size;
	return memset(memory, 0, size);
}

char *
arena_copy(struct arena *arena, const char *text, size_t length)
{
	return memcpy(arena_alloc(arena, length + 1), text, length);
}

char *
arena_printf(struct arena *arena, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = xvasprintf(format, args);
	va_end(args);

	char *copy = arena_copy(arena, text, strlen(text));
	free(text);
	return copy;
}

char *
arena_take(struct arena *arena, struct buf *buf)
{
	char *copy = arena_copy(arena, buf_text(buf), buf->length);

	buf_free(buf);
	return copy;
}

void
arena_free(struct arena *arena)
{
	while (arena->blocks != NULL) {
		struct arena_block *block = arena->blocks;
		arena->blocks = block->next;
		free(block);
	}
	*arena = (struct arena){ 0 };
}
