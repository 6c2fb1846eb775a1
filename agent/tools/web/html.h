/* Reading a page that gumbo has parsed. Every function takes NULL for a node, and finds nothing. */
#ifndef AGENT_TOOLS_WEB_HTML_H
#define AGENT_TOOLS_WEB_HTML_H

#include <gumbo.h>
#include <stdbool.h>

#include "lib/alloc.h"

/* Selectors are TAG, .CLASS, #ID, [ATTRIBUTE], or a TAG with one of those; "a,b" means either. */
bool html_matches(const GumboNode *node, const char *selector);

/* The first match below `top` that comes after `after` (NULL: from the start), in page order. */
const GumboNode *html_find(const GumboNode *top, const GumboNode *after, const char *selector);

/* The node itself or the nearest one around it that matches. */
const GumboNode *html_closest(const GumboNode *node, const char *selector);

const char *html_attribute(const GumboNode *node, const char *name);

/* Its text as one new line, without scripts, styles and what matches `unwanted` (may be NULL). */
char *html_text(const GumboNode *top, const char *unwanted) NEVER_NULL;

#endif
