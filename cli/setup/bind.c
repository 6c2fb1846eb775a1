#include "cli/setup/bind.h"

#include <string.h>
#include <unistd.h>

#include "cli/setup/file.h"
#include "cli/setup/hooks/install.h"
#include "cli/setup/hooks/status.h"
#include "cli/setup/rules/offer.h"
#include "cli/setup/switches.h"
#include "cli/ui/print.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/clients/settings.h"
#include "protocol/state_dir.h"

/* What holds for a client whatever its settings are. */
static const struct {
	const char *client, *text;
} remarks[] = {
	{ "gemini",
	    "Gemini CLI runs hooks only in folders that you have told it to trust. It still asks "
	    "its own question before a write, a fetch or an MCP tool." },
	{ "cursor", "Cursor's commands are judged, but run in no sandbox of signalbox's." },
	{ "vscode", "VS Code's commands are judged, but run in no sandbox of signalbox's." },
};

/* Why hooks that are in place may still not hold. */
static json_t *
find_warnings(const struct setup_client *target)
{
	json_t *warnings = json_build("[]"), *switches = switches_find(target, NULL), *found;
	struct hooks_status status;
	size_t index;

	hooks_status_read(target->name, &status);
	if (status.ignored_because != NULL)
		json_append_printf(warnings, "Nothing is bound yet: %s ignores %s, because %s; %s.",
		    target->title, status.file, status.ignored_because, status.ignored_fix);
	json_array_foreach(switches, index, found)
		json_append_printf(warnings, "%s: %s; %s.",
		    json_get_bool(found, "is_certain", false) ? "This will not work yet"
							      : "This may not work",
		    json_get_or_empty(found, "detail"), json_get_or_empty(found, "fix"));
	if (status.other_hooks > 0)
		json_append_printf(warnings,
		    "%s has %d other before-tool hook%s of yours. If one rewrites a command, that may run "
		    "in place of what signalbox judged, outside its sandbox.",
		    target->title, status.other_hooks, text_plural(status.other_hooks));
	for (size_t i = 0; i < COUNT_OF(remarks); i++)
		if (text_equal(remarks[i].client, target->name))
			json_append_printf(warnings, "%s", remarks[i].text);
	hooks_status_clear(&status);
	json_decref(switches);
	return warnings;
}

static bool
is_any_pending(const struct drafts *drafts)
{
	for (size_t i = 0; i < drafts->count; i++)
		if (draft_is_pending(&drafts->files[i]))
			return true;
	return false;
}

static json_t *
describe(const struct setup_client *target, const struct drafts *drafts)
{
	json_t *files = json_build("[]");

	for (size_t i = 0; i < drafts->count; i++) {
		const struct draft *file = &drafts->files[i];

		json_array_append_new(files,
		    json_build("{s:o, s:s, s:o*}", "file", json_text(file->path), "change",
			draft_outcome(file), "text",
			drafts->is_sample ? json_text(buf_text(&file->text)) : NULL));
	}
	return json_build("{s:s, s:b, s:o}", "client", target->name, "changed",
	    !drafts->is_sample && is_any_pending(drafts), "files", files);
}

static void
print_sample(const struct drafts *drafts)
{
	for (size_t i = 0; i < drafts->count; i++) {
		if (drafts->count > 1) {
			fputs(i > 0 ? "\n" : "", stdout);
			print_styled(stdout, STYLE_BOLD, "==> %s <==\n", drafts->files[i].path);
		}
		fputs(buf_text(&drafts->files[i].text), stdout);
	}
}

static void
print_bound(const struct setup_client *target, const struct drafts *drafts, bool was_bound,
    const json_t *warnings)
{
	json_t *warning;
	size_t index;

	for (size_t i = 0; i < drafts->count; i++) {
		const struct draft *file = &drafts->files[i];

		if (!draft_is_pending(file))
			print_styled(stdout, STYLE_PLAIN, "%s already has signalbox's %s\n",
			    file->path, file->what);
		else
			print_styled(stdout, STYLE_PLAIN, "%s signalbox's %s %s %s\n",
			    was_bound ? "Updated" : "Added", file->what, was_bound ? "in" : "to",
			    file->path);
	}
	if (is_any_pending(drafts))
		printf(
		    "Restart %s to use them. To undo this: signalbox setup %s --hooks --remove\n",
		    target->title, target->name);
	json_array_foreach(warnings, index, warning)
		print_styled(stdout, STYLE_AMBER, "%s\n", json_string_value(warning));
}

/* For agents that run already. In a state folder that no hub has used, the first hook does this. */
static void
tell_agents_of_moved_settings(const char *state_dir)
{
	char *token = path_join(state_dir, STATE_TOKEN_FILE);

	if (access(token, F_OK) == 0)
		client_settings_record(state_dir);
	free(token);
}

int
setup_bind(const struct invocation *invocation, const struct setup_client *target)
{
	struct drafts drafts = { invocation->state_dir,
		.is_sample = json_get_bool(invocation->settings, "print", false) };
	bool was_bound = hooks_are_installed(target->name);
	struct error err;

	if (hooks_install(hooks_client_find(target->name), invocation, &drafts, &err) == -1 ||
	    (!drafts.is_sample && drafts_save(&drafts, &err) == -1)) {
		if (drafts.count > 0)
			error_set(&err, err.code,
			    "%s. No file was changed: fix it, or add by hand what --print shows",
			    err.message);
		drafts_clear(&drafts);
		return command_fail(&err);
	}
	json_t *result = describe(target, &drafts);
	if (!drafts.is_sample) {
		json_t *warnings = find_warnings(target);

		tell_agents_of_moved_settings(invocation->state_dir);
		if (!invocation->json)
			print_bound(target, &drafts, was_bound, warnings);
		json_object_set_new(result, "warnings", warnings);
		json_object_set_new(
		    result, "rules", rules_offer(invocation, target->name, target->title));
	}
	if (invocation->json)
		print_json(result);
	else if (drafts.is_sample)
		print_sample(&drafts);
	json_decref(result);
	drafts_clear(&drafts);
	return EXIT_SUCCESS;
}

static void
print_unbound(const struct setup_client *target, const struct drafts *drafts, bool only_hooks)
{
	for (size_t i = 0; i < drafts->count; i++) {
		const struct draft *file = &drafts->files[i];

		if (draft_is_pending(file))
			print_styled(stdout, STYLE_PLAIN, "%s %s\n",
			    text_equal(draft_outcome(file), "deleted") ? "Deleted"
								       : "Removed signalbox from",
			    file->path);
	}
	if (is_any_pending(drafts))
		printf("Restart %s for that to hold.\n", target->title);
	else
		printf("%s has no hooks%s of signalbox's; nothing was changed.\n", target->title,
		    only_hooks ? "" : " and no MCP entry");
}

int
setup_unbind(
    const struct invocation *invocation, const struct setup_client *target, bool only_hooks)
{
	const struct hooks_client *client = hooks_client_find(target->name);
	struct drafts drafts = { invocation->state_dir, .is_removal = true };
	struct hooks_status hooks = { 0 };
	struct error err;
	int status = EXIT_SUCCESS;

	if (json_get_bool(invocation->settings, "print", false))
		return command_misused(
		    invocation->command, "--print shows what would be added, so not with --remove");
	/* The hooks may have been given another state folder than this run. */
	if (client != NULL)
		hooks_status_read(client->name, &hooks);
	if (drafts_have_record(hooks.state_dir))
		drafts.state_dir = hooks.state_dir;
	if ((client != NULL && hooks_uninstall(client, &drafts, &err) == -1) ||
	    (!only_hooks && setup_file_remove(target, &drafts, &err) == -1) ||
	    drafts_save(&drafts, &err) == -1) {
		error_set(&err, err.code, "%s. No file was changed: fix it, and run this again",
		    err.message);
		status = command_fail(&err);
	} else if (invocation->json) {
		json_t *result = describe(target, &drafts);

		print_json(result);
		json_decref(result);
	} else {
		print_unbound(target, &drafts, only_hooks);
	}
	drafts_clear(&drafts);
	hooks_status_clear(&hooks);
	return status;
}
