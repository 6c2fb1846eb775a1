#include "lib/spelling.h"

#include <ctype.h>
#include <stddef.h>
#include <sys/param.h>

#define MAX_LETTERS 64
#define LONG_NAME_LETTERS 8
#define FAR MAX_LETTERS

/* Returns how many there are, which is MAX_LETTERS if they did not all fit. */
static size_t
letters_of(const char *name, char *letters)
{
	size_t count = 0;

	for (; *name != '\0' && count < MAX_LETTERS; name++)
		if (*name != '_' && *name != '-')
			letters[count++] = (char)tolower((unsigned char)*name);
	return count;
}

/* The Damerau-Levenshtein distance if that is small, and else FAR. */
static int
distance(const char *word, const char *name)
{
	char a[MAX_LETTERS], b[MAX_LETTERS];
	size_t a_count = letters_of(word, a), b_count = letters_of(name, b);
	int edits[MAX_LETTERS + 1][MAX_LETTERS + 1];

	for (size_t i = 0; i <= a_count; i++) {
		for (size_t k = 0; k <= b_count; k++) {
			if (i == 0 || k == 0) {
				edits[i][k] = (int)(i + k);
				continue;
			}
			edits[i][k] = MIN(MIN(edits[i - 1][k], edits[i][k - 1]) + 1,
			    edits[i - 1][k - 1] + (a[i - 1] != b[k - 1]));
			if (i > 1 && k > 1 && a[i - 1] == b[k - 2] && a[i - 2] == b[k - 1])
				edits[i][k] = MIN(edits[i][k], edits[i - 2][k - 2] + 1);
		}
	}
	int found = edits[a_count][b_count];

	return a_count < MAX_LETTERS && found <= (b_count >= LONG_NAME_LETTERS ? 2 : 1) ? found
											: FAR;
}

bool
spelling_is_near(const char *word, const char *name)
{
	return distance(word, name) != FAR;
}

const char *
spelling_nearest(const char *word, const char *const *names)
{
	const char *nearest = NULL;

	for (int least = FAR; *names != NULL; names++) {
		int edits = distance(word, *names);

		if (edits < least) {
			least = edits;
			nearest = *names;
		}
	}
	return nearest;
}
