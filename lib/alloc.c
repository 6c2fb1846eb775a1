#include "lib/alloc.h"

#include <stdio.h>
#include <string.h>

void
out_of_memory(void)
{
	fputs("out of memory\n", stderr);
	abort();
}

void *
xcheck(void *pointer)
{
	if (pointer == NULL)
		out_of_memory();
	return pointer;
}

void *
xmalloc(size_t size)
{
	return xcheck(malloc(size > 0 ? size : 1));
}

void *
xcalloc(size_t count, size_t size)
{
	return xcheck(calloc(count > 0 ? count : 1, size));
}

void *
xreallocarray(void *pointer, size_t count, size_t size)
{
	return xcheck(reallocarray(pointer, count > 0 ? count : 1, size));
}

char *
xstrdup(const char *text)
{
	return xcheck(strdup(text));
}

char *
xstrdup_or_null(const char *text)
{
	return text == NULL ? NULL : xstrdup(text);
}

char *
xstrndup(const char *text, size_t length)
{
	return xcheck(strndup(text, length));
}

char *
xvasprintf(const char *format, va_list args)
{
	char *text;

	return xcheck(vasprintf(&text, format, args) == -1 ? NULL : text);
}

char *
xasprintf(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = xvasprintf(format, args);
	va_end(args);
	return text;
}
