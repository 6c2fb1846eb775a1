#include "hub/api/notify.h"

#include "hub/audit/redact.h"
#include "hub/core/events.h"
#include "lib/loop.h"
#include "lib/os/process.h"
#include "lib/text.h"

#define TIMEOUT_S 5
#define GAP_S 0.5
#define MAX_SHOWN_BYTES 300

struct notifier {
	struct event_base *base;
	struct process *process;
	struct timer *timer;
	bool busy;
	json_t *next;
	size_t waiting;
};

/* notify-send reads backslash escapes in the body, and the desktop reads it as markup. */
static void
append_as_text(struct buf *body, const char *text)
{
	char *escaped = text_escaped(text, MAX_SHOWN_BYTES);

	for (const char *at = escaped; *at != '\0'; at++) {
		if (*at == '&' || *at == '<' || *at == '>')
			buf_puts(body, *at == '&' ? "&amp;" : *at == '<' ? "&lt;" : "&gt;");
		else if (*at == '\\')
			buf_puts(body, "\\\\");
		else
			buf_putc(body, *at);
	}
	free(escaped);
}

static void
on_exited(void *arg, int exit_code UNUSED)
{
	struct notifier *notifier = arg;

	timer_start(notifier->timer, GAP_S);
}

static void
show_next(struct notifier *notifier)
{
	const json_t *card = notifier->next, *command = json_object_get(card, "command");
	json_t *masked = redact_secrets(json_string_value(command), json_string_length(command));
	char *title = xasprintf(
	    "%s asks in %s", json_get_text(card, "caller"), json_get_text(card, "workspace"));
	struct buf body = { 0 };
	struct error ignored;

	append_as_text(&body, json_string_value(masked));
	buf_printf(&body, "\nsignalbox approve %s", json_get_text(card, "id"));
	if (notifier->waiting > 1)
		buf_printf(&body, "\nand %zu more: signalbox approvals", notifier->waiting - 1);
	notifier->process = process_start(notifier->base,
	    &(struct process_options){ .argv = (const char *[]){ "notify-send",
					   "--app-name=signalbox", "--", title, body.data, NULL },
		.exited = on_exited,
		.arg = notifier },
	    &ignored);
	notifier->busy = true;
	timer_start(notifier->timer, TIMEOUT_S);
	json_decref(notifier->next);
	notifier->next = NULL;
	notifier->waiting = 0;
	buf_free(&body);
	json_decref(masked);
	free(title);
}

static void
on_timer(void *arg)
{
	struct notifier *notifier = arg;

	process_free(notifier->process);
	notifier->process = NULL;
	notifier->busy = false;
	if (notifier->next != NULL)
		show_next(notifier);
}

static void
on_asked(const struct hub_event *event, void *arg)
{
	struct notifier *notifier = arg;

	json_decref(notifier->next);
	notifier->next = json_incref(event->data);
	notifier->waiting++;
	if (!notifier->busy)
		show_next(notifier);
}

struct notifier *
notifier_new(struct hub *hub)
{
	struct notifier *notifier = xmalloc(sizeof(*notifier));

	*notifier = (struct notifier){ .base = hub->base,
		.timer = timer_new(hub->base, on_timer, notifier) };
	events_subscribe(hub, EVENT_APPROVAL_ASKED, on_asked, notifier);
	return notifier;
}

void
notifier_free(struct notifier *notifier)
{
	if (notifier == NULL)
		return;
	process_free(notifier->process);
	timer_free(notifier->timer);
	json_decref(notifier->next);
	free(notifier);
}
