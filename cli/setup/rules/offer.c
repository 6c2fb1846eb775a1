#include "cli/setup/rules/offer.h"

#include <string.h>

#include "cli/client/client.h"
#include "cli/policy/draft.h"
#include "cli/setup/edit/drafts.h"
#include "cli/setup/rules/compare.h"
#include "cli/setup/rules/sources.h"
#include "cli/ui/ask.h"
#include "cli/ui/print.h"
#include "lib/os/misnamed.h"
#include "lib/text.h"

#define HUB_TIMEOUT_S 2

struct offer {
	const struct invocation *invocation;
	const char *client, *title;
	struct client_rules theirs;
	json_t *translated;
	json_t *hub_status;  /* NULL if no hub answered */
	const char *path;    /* of the person's policy */
	bool is_new;         /* there is no such file yet */
	struct drafts files; /* opened first, so that an edit made meanwhile is not lost */
	struct draft *file;
	struct policy_draft draft;
	struct buf yaml; /* the rules that it lacks */
	size_t missing;
	struct policy *result; /* with them; NULL if that does not load, and then see `err` */
	struct error err;
};

static json_t *
ask_hub_status(const struct invocation *invocation)
{
	struct client_probe probe = { .target = xstrdup("/api/status") };
	struct client client;

	client_open(&client, invocation);
	client_probe_run(&client, &probe, 1, HUB_TIMEOUT_S);
	json_t *status = json_incref(probe.reply);

	client_probe_clear(&probe);
	client_close(&client);
	return status;
}

static void
draft_missing_rules(struct offer *offer)
{
	struct policy *present = NULL;
	struct stat status;
	json_t *item;
	size_t index;

	offer->is_new = lstat(offer->path, &status) == -1;
	offer->file = drafts_open(&offer->files, offer->path, "rules", &offer->err);
	if (offer->file != NULL &&
	    draft_open(&offer->draft, offer->is_new ? NULL : offer->path, &offer->err) == 0 &&
	    (!offer->is_new || misnamed_check(offer->path, NULL, &offer->err) == 0))
		present = draft_load(&offer->draft, "", &offer->err);
	json_t *outline = present != NULL ? policy_outline(present) : NULL;

	json_array_foreach(offer->translated, index, item) {
		if (compare_has_rule(outline, item))
			continue;
		draft_add_rule(&offer->draft, &offer->yaml, json_object_get(item, "rule"), false);
		offer->missing++;
	}
	if (present != NULL)
		offer->result = draft_load(&offer->draft, buf_text(&offer->yaml), &offer->err);
	json_decref(outline);
	policy_free(present);
}

/* An earlier rule of the person's may hide one that was added before. */
static void
note_gaps(struct offer *offer)
{
	json_t *item;
	size_t index;

	json_array_foreach(offer->translated, index, item) {
		char *gap = compare_find_gap(offer->result, NULL, COMPARE_ANY_ROOT, item);

		offer->theirs.file = json_get_text(item, "file");
		if (gap != NULL)
			client_rules_skip(&offer->theirs, json_get_or_empty(item, "text"),
			    arena_printf(&offer->theirs.arena,
				"even with its rule the policy %s; see `signalbox policy explain --client %s`",
				gap, offer->client));
		free(gap);
	}
}

static void
print_lines(const char *text)
{
	for (size_t length; *text != '\0'; text += length + (text[length] != '\0')) {
		length = strcspn(text, "\n");
		print_styled(stdout, STYLE_PLAIN, "%.*s\n", (int)length, text);
	}
}

static void
print_remarks(const struct offer *offer)
{
	json_t *sentence, *item;
	size_t index;

	json_array_foreach(offer->theirs.untranslated, index, sentence)
		print_styled(
		    stdout, STYLE_AMBER, "Not carried over: %s\n", json_string_value(sentence));
	json_array_foreach(offer->translated, index, item) {
		bool denies =
		    text_equal(json_get_text(json_object_get(item, "rule"), "action"), "deny");

		if (json_get_bool(item, "is_for_all", false))
			print_styled(stdout, STYLE_AMBER,
			    "%s, in %s, matches `signalbox exec` too, so %s may %s every command. Once the policy has that rule, remove it there.\n",
			    json_get_or_empty(item, "text"), json_get_or_empty(item, "file"),
			    offer->title, denies ? "refuse" : "ask again about");
	}
	if (text_equal(offer->client, "copilot"))
		puts(
		    "Its --deny-tool flags cannot be seen from here. For each shell(…) that you pass it,\n"
		    "add a deny rule to your policy; `signalbox policy init` starts one.");
}

static void
reload_hub(const struct offer *offer)
{
	const json_t *in_force = json_array_get(json_object_get(offer->hub_status, "policies"), 0);
	const char *path = json_get_text(in_force, "path");
	struct client client;
	struct error err;

	if (!text_equal(path != NULL ? path : offer->invocation->user_policy_file, offer->path) ||
	    in_force == NULL) {
		puts("If a hub is running with that file, run `signalbox policy reload`.");
		return;
	}
	client_open(&client, offer->invocation);
	json_t *reply = client_request(&client, &err, "POST", json_object(), "/api/policy/reload");

	client_close(&client);
	if (reply != NULL)
		puts("The hub has reloaded it.");
	else
		print_styled(stdout, STYLE_AMBER,
		    "The hub has not reloaded it: %s. Run `signalbox policy reload`.\n",
		    err.message);
	json_decref(reply);
}

static int
save(struct offer *offer)
{
	char *text = draft_text(&offer->draft, buf_text(&offer->yaml));

	buf_truncate(&offer->file->text, 0);
	buf_puts(&offer->file->text, text);
	free(text);
	return drafts_save(&offer->files, &offer->err);
}

/* Returns whether they were added. */
static bool
present_rules(struct offer *offer)
{
	bool can_save =
	    offer->result != NULL && (offer->is_new || draft_is_in_place(&offer->draft));

	puts("As rules of signalbox they are:\n");
	print_lines(buf_text(&offer->yaml));
	putchar('\n');
	print_remarks(offer);
	if (can_save &&
	    ask_yes_or_no(
		"Add %s to %s?", offer->missing == 1 ? "this rule" : "these rules", offer->path)) {
		if (save(offer) == 0) {
			print_styled(stdout, STYLE_PLAIN, "Added %zu rule%s to %s.\n",
			    offer->missing, text_plural((long long)offer->missing), offer->path);
			reload_hub(offer);
			return true;
		}
		print_styled(stdout, STYLE_AMBER, "%s\n", offer->err.message);
	} else if (offer->result == NULL) {
		print_styled(
		    stdout, STYLE_AMBER, "Correct the policy first: %s\n", offer->err.message);
	}
	print_styled(stdout, STYLE_PLAIN,
	    "They are not in force. To add them, %spaste them at the top of `rules:` in %s, and run `signalbox policy reload` if a hub is running.\n",
	    offer->is_new ? "run `signalbox policy init`, " : "", offer->path);
	if (can_save)
		print_styled(stdout, STYLE_PLAIN,
		    "Or run `signalbox setup %s --hooks` on a terminal, and answer y.\n",
		    offer->client);
	return false;
}

static bool
present(struct offer *offer)
{
	size_t count = json_array_size(offer->translated);

	print_styled(stdout, STYLE_PLAIN,
	    "Commands now run through `signalbox exec`, so %s's own deny and ask rules no longer see them.\n",
	    offer->title);
	if (offer->missing > 0)
		return present_rules(offer);
	if (count > 0)
		print_styled(stdout, STYLE_PLAIN, "%s has them already: %zu rule%s.\n", offer->path,
		    count, text_plural((long long)count));
	else if (offer->theirs.untranslated == NULL)
		puts("Your settings have none; `signalbox doctor` names those of a project.");
	print_remarks(offer);
	return false;
}

json_t *
rules_offer(const struct invocation *invocation, const char *client, const char *title)
{
	struct offer offer = { .invocation = invocation,
		.client = client,
		.title = title,
		.draft = { .indent = DRAFT_USUAL_INDENT } };

	sources_read_own(&offer.theirs, client);
	offer.translated = client_rules_translate(&offer.theirs, client, title);
	if (json_array_size(offer.translated) > 0)
		offer.hub_status = ask_hub_status(invocation);
	offer.path = compare_policy_path(invocation, offer.hub_status);
	if (json_array_size(offer.translated) > 0)
		draft_missing_rules(&offer);
	if (offer.result != NULL)
		note_gaps(&offer);

	bool added = !invocation->json && sources_are_hidden(client) && present(&offer);
	json_t *untranslated = json_incref(offer.theirs.untranslated);
	json_t *report = json_build("{s:o, s:o, s:o, s:b}", "policy", json_text(offer.path), "yaml",
	    json_take_buf(&offer.yaml), "untranslated",
	    untranslated != NULL ? untranslated : json_array(), "added", added);

	policy_free(offer.result);
	draft_clear(&offer.draft);
	drafts_clear(&offer.files);
	json_decref(offer.hub_status);
	json_decref(offer.translated);
	client_rules_clear(&offer.theirs);
	return report;
}
