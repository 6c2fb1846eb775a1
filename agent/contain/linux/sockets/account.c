#include "agent/contain/linux/sockets/account.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/text.h"

#define NSCD_VERSION 2
#define NSCD_USER_BY_NAME 0
#define NSCD_USER_BY_ID 1
#define KEY_MAX_BYTES 256

/* The key follows, as a string. */
struct request {
	uint32_t version, type, key_size;
};

/* The strings follow. */
struct reply {
	uint32_t version, found, name_size, password_size, user, group, gecos_size, home_size,
	    shell_size;
};

static bool
matches(const struct passwd *entry, uint32_t type, const char *key)
{
	char id[16];

	snprintf(id, sizeof(id), "%u", entry->pw_uid);
	return text_equal(type == NSCD_USER_BY_ID ? id : entry->pw_name, key);
}

static bool
find_in_file(uint32_t type, const char *key, struct account *out)
{
	FILE *file = fopen("/etc/passwd", "re");
	struct passwd *entry;
	bool found = false;

	if (file == NULL)
		return false;
	while (!found &&
	    fgetpwent_r(file, &out->entry, out->strings, sizeof(out->strings), &entry) == 0)
		found = matches(entry, type, key);
	fclose(file);
	return found;
}

struct account *
account_find(void)
{
	struct account *own = xmalloc(sizeof(*own)), listed;
	struct passwd *entry = NULL;

	getpwuid_r(geteuid(), &own->entry, own->strings, sizeof(own->strings), &entry);
	if (entry != NULL && !find_in_file(NSCD_USER_BY_NAME, entry->pw_name, &listed))
		return own;
	free(own);
	return NULL;
}

static void
describe(const struct passwd *entry, struct buf *answer)
{
	const char *strings[] = { entry->pw_name, "x", entry->pw_gecos, entry->pw_dir,
		entry->pw_shell };
	uint32_t sizes[COUNT_OF(strings)];

	for (size_t i = 0; i < COUNT_OF(strings); i++) {
		strings[i] = strings[i] != NULL ? strings[i] : "";
		sizes[i] = (uint32_t)strlen(strings[i]) + 1;
	}
	struct reply reply = { NSCD_VERSION, true, sizes[0], sizes[1], entry->pw_uid, entry->pw_gid,
		sizes[2], sizes[3], sizes[4] };

	buf_append(answer, &reply, sizeof(reply));
	for (size_t i = 0; i < COUNT_OF(strings); i++)
		buf_append(answer, strings[i], sizes[i]);
}

bool
account_answer(const struct account *own, const void *request, size_t length, struct buf *answer)
{
	struct request head;
	struct account listed;
	char key[KEY_MAX_BYTES + 1] = "";

	if (length < sizeof(head))
		return false;
	memcpy(&head, request, sizeof(head));
	if (head.version != NSCD_VERSION || head.type > NSCD_USER_BY_ID ||
	    head.key_size > KEY_MAX_BYTES)
		return true;
	if (length < sizeof(head) + head.key_size)
		return false;
	memcpy(key, (const char *)request + sizeof(head), head.key_size);
	/* After a request without an answer, glibc would not ask about the next hundred users. */
	if (matches(&own->entry, head.type, key))
		describe(&own->entry, answer);
	else if (find_in_file(head.type, key, &listed))
		describe(&listed.entry, answer);
	else
		buf_append(answer, &(struct reply){ NSCD_VERSION }, sizeof(struct reply));
	return true;
}
