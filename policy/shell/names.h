/* Small tests on names, shared by the parser and the tables. */
#ifndef POLICY_SHELL_NAMES_H
#define POLICY_SHELL_NAMES_H

#include <stdbool.h>
#include <string.h>

#define DIGITS "0123456789"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Whether `name` is in a list of names with one space between them. A NULL list is empty. */
bool name_in(const char *list, const char *name);
bool name_in_n(const char *list, const char *name, size_t length);

/* Whether it is the start of a longer name in the list. */
bool name_abbreviates(const char *list, const char *name, size_t length);

/* The length of the variable's name that `text` starts with, or 0. */
size_t name_length(const char *text);

/* What follows the last slash, or all of it. */
const char *name_after_slash(const char *path);

/* The name of a program that is called bare or in a system folder such as /usr/bin; else NULL. */
const char *name_of_system_program(const char *word);

/* Whether it is a decimal integer, which may be negative. */
bool is_integer(const char *text);

/* These ignore the locale, and are false for NUL. */
static inline bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool
is_letter(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static inline bool
is_name_char(char c)
{
	return is_letter(c) || is_digit(c) || c == '_';
}

static inline bool
is_one_of(char c, const char *set)
{
	return c != '\0' && strchr(set, c) != NULL;
}

#endif
