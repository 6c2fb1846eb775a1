/* Well-known package registries. One "always" covers all the hosts of one, in every workspace. */
#ifndef POLICY_GRANTS_REGISTRIES_H
#define POLICY_GRANTS_REGISTRIES_H

struct registry {
	const char *name;  /* grants are stored under it, so it must never change */
	const char *hosts; /* with one space between them */
};

/* The registry that NAME:443 or NAME:80 belongs to, or NULL. */
const struct registry *registries_find(const char *host);

#endif
