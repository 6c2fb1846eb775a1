/* Adding to a JSONC file in such a way that taking it out again gives back every byte. */
#ifndef CLI_SETUP_EDIT_JSON_H
#define CLI_SETUP_EDIT_JSON_H

#include "cli/setup/edit/drafts.h"

/* The file's value as it stands, or NULL. */
json_t *draft_json_parse(const struct draft *file, struct error *err);

/*
 * Both take `keys` as lib/format/jsonc_edit.h does, at most 7. The first `given` of them lead to
 * an object that setup never makes.
 */
int draft_json_set(struct draft *file, const char *const *keys, size_t given, const json_t *value,
    struct error *err);

/* What becomes empty goes too, up to the file itself, unless it was there before. */
void draft_json_remove(struct draft *file, const char *const *keys, size_t given);

#endif
