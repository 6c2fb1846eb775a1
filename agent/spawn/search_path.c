#include "agent/spawn/search_path.h"

#include <string.h>

#include "lib/buf.h"

#define SYSTEM_FOLDERS "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

/* A stretch of a list. Here each entry, the last too, is followed by a colon. */
struct span {
	const char *start, *end;
};

static struct span
span_of(const char *list)
{
	return (struct span){ list, list + strlen(list) };
}

static const char *
next_entry(const char *entry)
{
	return strchr(entry, ':') + 1;
}

static bool
holds(struct span span, const char *entry)
{
	for (const char *at = span.start; at < span.end; at = next_entry(at))
		if (strncmp(at, entry, (size_t)(next_entry(entry) - entry)) == 0)
			return true;
	return false;
}

static struct span
lead_of(const char *list)
{
	const char *at = list;

	while (*at != '\0' && !holds(span_of(SYSTEM_FOLDERS ":"), at))
		at = next_entry(at);
	return (struct span){ list, at };
}

char *
search_path_lead(const char *path)
{
	char *list = xasprintf("%s:", path);
	struct span lead = lead_of(list);

	list[lead.end > list ? lead.end - list - 1 : 0] = '\0';
	return list;
}

/* The absolute entries of `from` that are in neither of two other spans, each once. */
static void
append_new(struct buf *out, struct span from, struct span known, struct span also_known)
{
	for (const char *at = from.start; at < from.end; at = next_entry(at))
		if (*at == '/' && !holds(known, at) && !holds(also_known, at) &&
		    !holds((struct span){ from.start, at }, at))
			buf_append(out, at, (size_t)(next_entry(at) - at));
}

static void
append_span(struct buf *out, const char *start, const char *end)
{
	buf_append(out, start, (size_t)(end - start));
}

static const char *
end_of_projects(struct span lead, const struct search_paths *paths)
{
	const char *end = lead.start;

	for (const char *at = lead.start; at < lead.end; at = next_entry(at)) {
		char *entry = xstrndup(at, strcspn(at, ":"));

		if (paths->is_projects(entry, paths->arg))
			end = next_entry(at);
		free(entry);
	}
	return end;
}

char *
search_path_join(const struct search_paths *paths)
{
	char *own = xasprintf("%s:", paths->own), *given = xasprintf("%s:", paths->given),
	     *returned = xasprintf("%s:", paths->returned);
	struct span lead = lead_of(own), tail = span_of(lead.end);
	struct span returned_lead = lead_of(returned), returned_tail = span_of(returned_lead.end);
	struct buf joined = { 0 }, added = { 0 }, added_late = { 0 };

	append_new(&added, returned_lead, lead, lead_of(given));
	const char *split = added.length > 0 ? end_of_projects(lead, paths) : own;
	append_span(&joined, own, split);
	buf_puts(&joined, buf_text(&added));
	append_span(&joined, split, lead.end);

	append_new(&added_late, returned_tail, span_of(own), span_of(given));
	if (added_late.length > 0) {
		buf_truncate(&added_late, 0);
		append_new(&added_late, returned_tail, span_of(buf_text(&joined)), lead_of(given));
		buf_puts(&joined, buf_text(&added_late));
	}
	for (const char *at = tail.start; at < tail.end; at = next_entry(at))
		if (!holds(span_of(buf_text(&added_late)), at))
			append_span(&joined, at, next_entry(at));
	buf_truncate(&joined, joined.length - 1);
	buf_free(&added);
	buf_free(&added_late);
	free(own);
	free(given);
	free(returned);
	return buf_take(&joined);
}

char *
search_path_rebase(const char *changed, const char *base, const char *onto)
{
	char *after = xasprintf("%s:", changed), *before = xasprintf("%s:", base);
	struct buf path = { 0 };

	append_new(&path, span_of(after), span_of(before), span_of(""));
	buf_puts(&path, onto);
	free(after);
	free(before);
	return buf_take(&path);
}
