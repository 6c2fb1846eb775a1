#include "agent/tools/web/html.h"

#include <string.h>

#include "lib/text.h"

#define SPACES " \t\r\n\f"

static bool
is_element(const GumboNode *node)
{
	return node != NULL && node->type == GUMBO_NODE_ELEMENT;
}

const char *
html_attribute(const GumboNode *node, const char *name)
{
	const GumboAttribute *attribute =
	    is_element(node) ? gumbo_get_attribute(&node->v.element.attributes, name) : NULL;

	return attribute != NULL ? attribute->value : NULL;
}

static bool
has_word(const char *list, const char *word, size_t length)
{
	for (size_t size; list != NULL && *(list += strspn(list, SPACES)) != '\0'; list += size) {
		size = strcspn(list, SPACES);
		if (size == length && memcmp(list, word, length) == 0)
			return true;
	}
	return false;
}

static bool
matches_one(const GumboNode *node, const char *selector)
{
	size_t tag_length = strcspn(selector, ".#[,");
	const char *rest = selector + tag_length;

	if (tag_length > 0 &&
	    !has_word(gumbo_normalized_tagname(node->v.element.tag), selector, tag_length))
		return false;
	if (*rest == '.' || *rest == '#')
		return has_word(html_attribute(node, *rest == '.' ? "class" : "id"), rest + 1,
		    strcspn(rest + 1, ","));
	if (*rest != '[')
		return true;
	char *name = xstrndup(rest + 1, strcspn(rest + 1, "]"));
	bool found = html_attribute(node, name) != NULL;
	free(name);
	return found;
}

bool
html_matches(const GumboNode *node, const char *selector)
{
	while (is_element(node) && selector != NULL) {
		if (matches_one(node, selector))
			return true;
		selector = strchr(selector, ',');
		selector = selector != NULL ? selector + 1 : NULL;
	}
	return false;
}

static const GumboNode *
next_node(const GumboNode *top, const GumboNode *node, bool descend)
{
	if (descend && is_element(node) && node->v.element.children.length > 0)
		return node->v.element.children.data[0];
	for (; node != top; node = node->parent) {
		const GumboVector *siblings = &node->parent->v.element.children;

		if (node->index_within_parent + 1 < siblings->length)
			return siblings->data[node->index_within_parent + 1];
	}
	return NULL;
}

const GumboNode *
html_find(const GumboNode *top, const GumboNode *after, const char *selector)
{
	const GumboNode *node = after != NULL ? after : top;

	while (node != NULL && (node = next_node(top, node, true)) != NULL)
		if (html_matches(node, selector))
			return node;
	return NULL;
}

const GumboNode *
html_closest(const GumboNode *node, const char *selector)
{
	for (; is_element(node); node = node->parent)
		if (html_matches(node, selector))
			return node;
	return NULL;
}

static void
append_space(struct buf *out)
{
	if (out->length > 0 && out->data[out->length - 1] != ' ')
		buf_putc(out, ' ');
}

static void
append_text(struct buf *out, const char *text)
{
	for (size_t left = strlen(text), width; left > 0; text += width, left -= width) {
		uint32_t codepoint = ' ';

		width = utf8_decode(text, left, &codepoint);
		if (width == 0 || codepoint == ' ' || codepoint == 0xa0 ||
		    unicode_is_control(codepoint))
			append_space(out);
		else if (!unicode_is_deceptive(codepoint))
			buf_append(out, text, width);
		width += width == 0;
	}
}

char *
html_text(const GumboNode *top, const char *unwanted)
{
	struct buf out = { 0 };

	for (const GumboNode *node = top; node != NULL;) {
		if (node->type == GUMBO_NODE_TEXT || node->type == GUMBO_NODE_WHITESPACE)
			append_text(&out, node->v.text.text);
		else if (html_matches(node, "br,div,p"))
			append_space(&out);
		node = next_node(top, node,
		    !html_matches(node, "script,style") && !html_matches(node, unwanted));
	}
	if (out.length > 0 && out.data[out.length - 1] == ' ')
		buf_truncate(&out, out.length - 1);
	return buf_take(&out);
}
