#include "hub/auth/caller.h"

#include <fnmatch.h>
#include <string.h>

struct caller_id
caller_id(const struct caller *who)
{
	struct caller_id id;
	char *end = stpcpy(id.text, who->name);

	if (who->serial[0] != '\0')
		stpcpy(stpcpy(end, CALLER_SERIAL_MARK), who->serial);
	return id;
}

bool
caller_sees_workspace(const struct caller *who, const char *name)
{
	return who->workspaces[0] == '\0' || fnmatch(who->workspaces, name, 0) == 0;
}

bool
caller_is_scoped(const struct caller *who)
{
	return who->workspaces[strspn(who->workspaces, "*")] != '\0';
}

bool
caller_equal(const struct caller *a, const struct caller *b)
{
	return strcmp(a->name, b->name) == 0 && strcmp(a->serial, b->serial) == 0 &&
	    strcmp(a->client, b->client) == 0 && a->mode == b->mode && a->read_only == b->read_only;
}

bool
caller_is_the_user(const char *name)
{
	return strcmp(name, CALLER_LOCAL) == 0 || strcmp(name, CALLER_OPERATOR) == 0;
}

bool
caller_is_plain_name(const char *name)
{
	static const char allowed[] =
	    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._@-";

	return name != NULL && *name != '\0' && strlen(name) <= CALLER_NAME_MAX_BYTES &&
	    name[strspn(name, allowed)] == '\0';
}
