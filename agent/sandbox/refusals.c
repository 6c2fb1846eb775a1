#include "agent/sandbox/refusals.h"

#include <fnmatch.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "lib/buf.h"
#include "lib/text.h"

#define KINDS (REFUSAL_UNREACHED + 1)
#define MAX_NAMED 3
#define PHRASE_MAX_BYTES 400
#define DENIAL_MAX_BYTES 3000 /* it may quote the operator's reason */

/* Of each kind, the latest: the one that stopped a program tends to come last. */
struct refusals {
	pthread_mutex_t lock;
	char *phrases[KINDS][MAX_NAMED];
	bool more[KINDS];
};

static const char *const incidental[] = { "*/__pycache__", "*/__pycache__/*", "*/.*_history*",
	"*/.history", "*/.lesshs*", "*/.viminf*", "*/.wget-hsts", "*/.rnd", "/proc/*", "/sys/*",
	"/var/cache/*", "*/.cache/fontconfig*", "*/fonts/*.uuid*", "*/.config/go",
	"*/.config/go/telemetry*",
	/* git renews the time of an object that it has already, also in another repository. */
	"*/objects/pack/pack-*.pack", "*/objects/[0-9a-f][0-9a-f]/*" };

bool
refusals_is_written_in_passing(const char *path)
{
	for (size_t i = 0; i < COUNT_OF(incidental); i++)
		if (fnmatch(incidental[i], path, 0) == 0)
			return true;
	return false;
}

struct refusals *
refusals_new(void)
{
	struct refusals *refusals = xmalloc(sizeof(*refusals));

	*refusals = (struct refusals){ .lock = PTHREAD_MUTEX_INITIALIZER };
	return refusals;
}

void
refusals_free(struct refusals *refusals)
{
	if (refusals != NULL)
		free(refusals_take(refusals, false));
	free(refusals);
}

void
refusals_add(struct refusals *refusals, enum refusal_kind kind, const char *format, ...)
{
	char phrase[DENIAL_MAX_BYTES], **kept = refusals->phrases[kind];
	size_t at = 0;
	va_list args;

	va_start(args, format);
	vsnprintf(phrase, kind == REFUSAL_DENIED ? sizeof(phrase) : PHRASE_MAX_BYTES, format, args);
	va_end(args);
	pthread_mutex_lock(&refusals->lock);
	while (at < MAX_NAMED && kept[at] != NULL && strcmp(kept[at], phrase) != 0)
		at++;
	if (at == MAX_NAMED) {
		free(kept[0]);
		memmove(kept, kept + 1, (MAX_NAMED - 1) * sizeof(*kept));
		kept[--at] = NULL;
		refusals->more[kind] = true;
	}
	if (kept[at] == NULL)
		kept[at] = xstrdup(phrase);
	pthread_mutex_unlock(&refusals->lock);
}

static const char *
way_out(const bool *named)
{
	if (named[REFUSAL_DENIED])
		return "do not work around that: ask the user, who can allow it or approve the command with contained: false";
	if (named[REFUSAL_SANDBOXED])
		return "if that is needed, run it with sandbox: false, which asks the user (contained: false is not enough)";
	return "if that is needed, run it with contained: false, which asks the user";
}

static bool
list_kind(const struct refusals *refusals, enum refusal_kind kind, struct buf *list)
{
	for (size_t i = 0; i < MAX_NAMED && refusals->phrases[kind][i] != NULL; i++) {
		const char *phrase = refusals->phrases[kind][i];

		buf_puts(list, list->length > 0 ? ", " : "");
		/* The command chose the names in it. */
		text_escape(list, phrase, strlen(phrase));
	}
	if (refusals->more[kind])
		buf_puts(list, " and more");
	return refusals->phrases[kind][0] != NULL;
}

static char *
compose(const struct refusals *refusals, bool failed)
{
	struct buf list = { 0 };
	bool named[KINDS];
	char *note = NULL;

	for (enum refusal_kind kind = 0; kind < REFUSAL_IN_PASSING; kind++)
		named[kind] = list_kind(refusals, kind, &list);
	if (list.length == 0 && list_kind(refusals, REFUSAL_UNREACHED, &list))
		note = xasprintf("the sandbox's proxy could not connect to %s", buf_text(&list));
	else if (list.length > 0 || (failed && list_kind(refusals, REFUSAL_IN_PASSING, &list)))
		note = xasprintf("the sandbox refused %s; %s", buf_text(&list), way_out(named));
	buf_free(&list);
	return note;
}

char *
refusals_peek(struct refusals *refusals)
{
	pthread_mutex_lock(&refusals->lock);
	char *note = compose(refusals, false);
	pthread_mutex_unlock(&refusals->lock);
	return note;
}

char *
refusals_take(struct refusals *refusals, bool failed)
{
	pthread_mutex_lock(&refusals->lock);
	char *note = compose(refusals, failed);
	for (size_t kind = 0; kind < KINDS; kind++) {
		for (size_t i = 0; i < MAX_NAMED; i++) {
			free(refusals->phrases[kind][i]);
			refusals->phrases[kind][i] = NULL;
		}
		refusals->more[kind] = false;
	}
	pthread_mutex_unlock(&refusals->lock);
	return note;
}
