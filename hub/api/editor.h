/* The operator's routes that an editor's window needs. agent/editor/editor.h has their answers. */
#ifndef HUB_API_EDITOR_H
#define HUB_API_EDITOR_H

#include "hub/api/router.h"

extern const struct route editor_routes[];

#endif
