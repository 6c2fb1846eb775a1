/* Brace expansion, on text in which a backslash protects the next byte. */
#ifndef POLICY_SHELL_BRACES_H
#define POLICY_SHELL_BRACES_H

#include "policy/shell/ast.h"

#define BRACES_MAX_WORDS 256

struct brace_words {
	const char *items[BRACES_MAX_WORDS];
	size_t count;
};

/*
 * Appends the words. `typed` is the word in the line. False if there are too many, or if the
 * braces are so unusual that bash might read them differently.
 */
bool braces_expand(
    struct arena *arena, const char *text, const struct span *typed, struct brace_words *out);

/* Whether the word is nothing but a range of integers. */
bool braces_are_numbers(const struct word *word);

#endif
