#include "hub/auth/caller.h"

#include <fnmatch.h>
#include <string.h>

bool
caller_sees_workspace(const struct caller *who, const char *name)
{
	return who->workspaces[0] == '\0' || fnmatch(who->workspaces, name, 0) == 0;
}

bool
caller_equal(const struct caller *a, const struct caller *b)
{
	return strcmp(a->name, b->name) == 0 && a->mode == b->mode && a->read_only == b->read_only;
}

bool
caller_is_plain_name(const char *name)
{
	static const char allowed[] =
	    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._@-";

	return name != NULL && *name != '\0' && strlen(name) <= CALLER_NAME_MAX_BYTES &&
	    name[strspn(name, allowed)] == '\0';
}
