/* Preloaded, this gives the process an account that /etc/passwd lacks, as LDAP would. */
#define getpwuid_r real_getpwuid_r /* the header names its parameters otherwise */
#include <pwd.h>
#undef getpwuid_r
#include <stddef.h>

int
getpwuid_r(uid_t user, struct passwd *entry, char *strings, size_t room, struct passwd **found)
{
	(void)strings;
	(void)room;
	*entry = (struct passwd){ "ada", "hash", user, 4321, "Ada", "/home/ada", "/bin/bash" };
	*found = entry;
	return 0;
}
