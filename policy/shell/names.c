#include "policy/shell/names.h"

static bool
find_name(const char *list, const char *name, size_t length, bool whole)
{
	if (list == NULL || length == 0)
		return false;
	for (const char *at = strchr(list, name[0]); at != NULL; at = strchr(at + 1, name[0])) {
		if (at != list && at[-1] != ' ')
			continue;
		size_t same = 0;
		while (same < length && at[same] == name[same] && at[same] != ' ')
			same++;
		if (same == length && whole == (at[same] == ' ' || at[same] == '\0'))
			return true;
	}
	return false;
}

bool
name_in(const char *list, const char *name)
{
	return name != NULL && find_name(list, name, strlen(name), true);
}

bool
name_in_n(const char *list, const char *name, size_t length)
{
	return find_name(list, name, length, true);
}

bool
name_abbreviates(const char *list, const char *name, size_t length)
{
	return find_name(list, name, length, false);
}

size_t
name_length(const char *text)
{
	size_t length = 0;

	while (is_name_char(text[length]))
		length++;
	return is_digit(text[0]) ? 0 : length;
}

const char *
name_after_slash(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash != NULL ? slash + 1 : path;
}

const char *
name_of_system_program(const char *word)
{
	const char *slash = strrchr(word, '/');

	if (slash == NULL)
		return word;
	return name_in_n("/bin /usr/bin /sbin /usr/sbin", word, (size_t)(slash - word)) ? slash + 1
											: NULL;
}

bool
is_integer(const char *text)
{
	text += *text == '-';
	return *text != '\0' && text[strspn(text, DIGITS)] == '\0';
}
