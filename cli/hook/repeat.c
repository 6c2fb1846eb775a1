#include "cli/hook/repeat.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "cli/hook/notes.h"
#include "lib/clock.h"
#include "lib/os/file.h"
#include "lib/secret.h"
#include "protocol/tools/tool.h"

/* The person's other hooks may run between two of ours. */
#define FRESH_MS 30000
#define KEPT_S 3600
#define NOTE_MAX_BYTES MIB(1)

struct repeat {
	int fd; /* locked; closed on exec, and by launch_daemon() */
	const char *named;
	json_t *note; /* {at, hooks: {CLIENT: true}, outcome}, if it is about this use */
};

/* Two forms of one client's payload share an id, but need not share a key that we made. */
static struct digest
digest_of(const struct hook_event *event)
{
	json_t *use =
	    json_build("[s, s?, s?, o, O]", hook_client_name(event->client), event->session,
		event->has_id ? event->key : NULL, json_text(event->project), event->calls);
	char *text = json_format_sorted(use);
	struct digest digest = secret_digest(text);

	free(text);
	json_decref(use);
	return digest;
}

static json_t *
read_note(const struct repeat *repeat)
{
	struct buf text = { 0 };
	struct error ignored;
	json_t *note = file_read_open(repeat->fd, NOTE_MAX_BYTES, &text) == 0 && text.length > 0
	    ? json_parse(text.data, text.length, &ignored)
	    : NULL;
	int64_t age_ms = clock_wall_ms() - json_get_integer(note, "at", 0);
	const json_t *hooks = json_object_get(note, "hooks");

	buf_free(&text);
	if (age_ms >= 0 && age_ms <= FRESH_MS && json_is_object(hooks) &&
	    json_object_get(hooks, repeat->named) == NULL)
		return note;
	json_decref(note);
	return NULL;
}

struct repeat *
repeat_begin(const char *state_dir, const struct hook_client *named, const struct hook_event *event)
{
	if (!tool_names_include(
		NAMES("copilot", "cursor", "vscode"), hook_client_name(event->client)))
		return NULL;
	struct digest digest = digest_of(event);
	char *path = notes_path(state_dir, "uses/%.32s", digest.text);
	int fd = notes_open(path), status = -1;

	free(path);
	while (fd != -1 && (status = flock(fd, LOCK_EX)) == -1 && errno == EINTR)
		continue;
	if (status == -1) {
		if (fd != -1)
			close(fd);
		return NULL;
	}
	/* At one use in sixteen, which keeps the folder small and costs the rest nothing. */
	if (digest.text[0] == '0')
		notes_prune(state_dir, "uses", KEPT_S);
	struct repeat *repeat = xmalloc(sizeof(*repeat));

	*repeat = (struct repeat){ fd, hook_client_name(named) };
	repeat->note = read_note(repeat);
	/* An earlier use's outcome must not outlast a hook that is killed now. */
	notes_write(fd, "", 0);
	return repeat;
}

const json_t *
repeat_outcome(const struct repeat *repeat)
{
	return repeat != NULL ? json_object_get(repeat->note, "outcome") : NULL;
}

void
repeat_end(struct repeat *repeat, json_t *outcome)
{
	if (repeat == NULL)
		return;
	if (repeat->note == NULL)
		repeat->note = json_build("{s:I, s:{}, s:O}", "at", (json_int_t)clock_wall_ms(),
		    "hooks", "outcome", outcome);
	json_object_set_new(json_object_get(repeat->note, "hooks"), repeat->named, json_true());
	char *text = json_format(repeat->note);

	notes_write(repeat->fd, text, strlen(text));
	close(repeat->fd);
	free(text);
	json_decref(repeat->note);
	free(repeat);
}
