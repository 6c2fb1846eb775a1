/* What a person means by "always". Code outside policy/ gets this from policy/judge.h. */
#ifndef POLICY_RULES_GRANT_SCOPE_H
#define POLICY_RULES_GRANT_SCOPE_H

enum grant_scope_kind {
	SCOPE_ACTION, /* such as pushing to one remote; a grant for the same key covers it */
	SCOPE_FOLDER, /* reading a path; a grant for any folder that holds it covers it */
};

struct grant_scope {
	const struct grant_scope *next;
	enum grant_scope_kind kind;
	/* An action's name, which is stored, so its spelling must never change; or a real path. */
	const char *key;
	const char *folder; /* with SCOPE_FOLDER, the one to propose: `key` or a folder above it */
	const char
	    *covers; /* for people, as in "git push to origin  (any branch, without force)" */
};

#endif
