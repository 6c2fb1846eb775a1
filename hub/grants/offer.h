/* The ways in which a card's question can be answered with "always". See docs/api.md. */
#ifndef HUB_GRANTS_OFFER_H
#define HUB_GRANTS_OFFER_H

#include "policy/judge.h"

/* How an answer remembers a part. The card and the store both go by this. */
enum grant_form {
	FORM_NONE,
	FORM_EXACT,
	FORM_PREFIX,
	FORM_SCOPES,
	FORM_COUNT,
};

/* `prefix` may be NULL. */
enum grant_form offer_form(const struct judged_part *part, const char *prefix, bool proposed);

/* A new array of {prefix, covers, more, whole}: the exact one first, whose `prefix` is null. */
json_t *offer_choices(const struct judgement *judgement);

/* A new {covers, more, whole, wider}, or null if nothing can be remembered. */
json_t *offer_proposal(const struct judgement *judgement);

/* What a grant for a prefix covers, as a new string. */
char *offer_describe_prefix(const char *prefix);

/* At most `max` bytes of such a text. The end stays, since it names the folder. */
json_t *offer_clipped(const char *text, size_t max);

#endif
