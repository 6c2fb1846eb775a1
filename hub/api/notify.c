#include "hub/api/notify.h"

#include "hub/audit/redact.h"
#include "hub/core/events.h"
#include "hub/core/watchers.h"
#include "hub/workspace/registry.h"
#include "lib/loop.h"
#include "lib/os/process.h"
#include "lib/shell_words.h"
#include "lib/text.h"
#include "protocol/helper.h"

#define TIMEOUT_S 5
#define GAP_S 0.5
#define MAX_SHOWN_BYTES 300

struct notifier {
	struct hub *hub;
	struct process *process;
	struct timer *timer;
	bool busy;
	bool has_shown;          /* the last one, as its program's status says */
	struct watcher *watcher; /* from a question until a notification fails */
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

/* Only trying tells whether there is a desktop. */
static void
set_watching(struct notifier *notifier, bool is_watcher)
{
	if (is_watcher && notifier->watcher == NULL) {
		notifier->watcher = watcher_new(notifier->hub, NULL);
	} else if (!is_watcher) {
		watcher_free(notifier->watcher);
		notifier->watcher = NULL;
	}
}

static void
on_exited(void *arg, int exit_code)
{
	struct notifier *notifier = arg;

	notifier->has_shown = exit_code == 0;
	if (notifier->next == NULL)
		set_watching(notifier, notifier->has_shown);
	timer_start(notifier->timer, GAP_S);
}

static json_t *
local_root(const struct workspace *workspace)
{
	return workspace->is_local && workspace->root != NULL ? json_text(workspace->root) : NULL;
}

/* Not every workspace's program lists its folder in our state folder. */
static void
start_program(struct notifier *notifier, const char *title, const char *body)
{
	struct hub *hub = notifier->hub;
	json_t *roots =
	    registry_list(hub->registry, &(struct caller){ .role = ROLE_OPERATOR }, local_root);
	const struct helper_search search = { .state_dir = hub->options->state_dir,
		.writable = roots };
	struct error ignored;
	char *program = helper_find(&search, "notify-send", &ignored);

	if (program != NULL) {
		char **env = helper_environment(&search, NULL);
		const char *argv[] = { program, "--app-name=signalbox", "--", title, body, NULL };

		notifier->process = process_start(hub->base,
		    &(struct process_options){ .argv = argv,
			.env = (const char *const *)env,
			.cwd = "/",
			.exited = on_exited,
			.arg = notifier },
		    &ignored);
		shell_words_free(env);
	}
	free(program);
	json_decref(roots);
}

static void
show_next(struct notifier *notifier)
{
	const json_t *card = notifier->next, *command = json_object_get(card, "command");
	json_t *masked = redact_secrets(json_string_value(command), json_string_length(command));
	char *workspace = text_escaped(json_get_or_empty(card, "workspace"), MAX_SHOWN_BYTES);
	const char *client = json_get_text(card, "client");
	char *title = xasprintf(
	    "%s asks in %s", client != NULL ? client : json_get_text(card, "caller"), workspace);
	struct buf body = { 0 };

	if (json_get_text(card, "host") != NULL) {
		buf_puts(&body, "A connection to ");
		append_as_text(&body, json_get_text(card, "host"));
		buf_puts(
		    &body, json_get_bool(card, "runs_in_client", false) ? ", for:\n" : ", by:\n");
	}
	append_as_text(&body, json_string_value(masked));
	if (json_get_text(card, "secret_file") != NULL)
		buf_puts(&body, "\nCommands can read this workspace's secret files.");
	if (!json_get_bool(card, "sandbox", true) &&
	    json_array_size(json_object_get(card, "always")) == 0)
		buf_puts(&body, "\nIt runs with no sandbox, so it asks every time.");
	else if (json_get_text(card, "level_note") != NULL)
		buf_printf(&body, "\n%s", json_get_text(card, "level_note"));
	buf_printf(&body, "\nsignalbox approve %s", json_get_text(card, "id"));
	if (notifier->waiting > 1)
		buf_printf(&body, "\nand %zu more: signalbox approvals", notifier->waiting - 1);
	start_program(notifier, title, body.data);
	notifier->busy = notifier->process != NULL;
	notifier->has_shown = false;
	if (notifier->busy)
		timer_start(notifier->timer, TIMEOUT_S);
	set_watching(notifier, notifier->busy);
	json_decref(notifier->next);
	notifier->next = NULL;
	notifier->waiting = 0;
	buf_free(&body);
	json_decref(masked);
	free(title);
	free(workspace);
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
	else
		set_watching(notifier, notifier->has_shown);
}

static void
on_asked(const struct hub_event *event, void *arg)
{
	struct notifier *notifier = arg;

	json_decref(notifier->next);
	notifier->next = json_incref(event->data);
	notifier->waiting++;
	if (notifier->busy)
		set_watching(notifier, true);
	else
		show_next(notifier);
}

struct notifier *
notifier_new(struct hub *hub)
{
	struct notifier *notifier = xmalloc(sizeof(*notifier));

	*notifier =
	    (struct notifier){ .hub = hub, .timer = timer_new(hub->base, on_timer, notifier) };
	events_subscribe(hub, EVENT_APPROVAL_ASKED, on_asked, notifier);
	return notifier;
}

void
notifier_free(struct notifier *notifier)
{
	if (notifier == NULL)
		return;
	process_free(notifier->process);
	watcher_free(notifier->watcher);
	timer_free(notifier->timer);
	json_decref(notifier->next);
	free(notifier);
}
