#include "cli/setup/hooks/install.h"

#include "cli/setup/hooks/line.h"
#include "cli/setup/hooks/own_files.h"
#include "cli/setup/hooks/settings.h"
#include "cli/setup/hooks/trust.h"

static struct draft *
open_file(const struct hooks_client *client, const char *name, const char *what,
    struct drafts *drafts, struct error *err)
{
	char *path = hooks_client_path(client, name);
	struct draft *file = drafts_open(drafts, path, what, err);

	free(path);
	return file;
}

static int
edit(const struct hooks_client *client, const struct invocation *invocation, const json_t *words,
    struct drafts *drafts, struct error *err)
{
	struct draft *file, *trust = NULL;

	if (client->shape != HOOKS_PLUGIN) {
		if ((file = open_file(client, client->file, "hooks", drafts, err)) == NULL)
			return -1;
		if (client->has_trust &&
		    (trust = open_file(
			 client, HOOKS_TRUST_FILE, "trust in the hooks", drafts, err)) == NULL)
			return -1;
		if (hooks_settings_edit(client, file, trust, words, err) == -1)
			return -1;
	}
	return hooks_own_file_edit(client, invocation, words, drafts, err);
}

int
hooks_install(const struct hooks_client *client, const struct invocation *invocation,
    struct drafts *drafts, struct error *err)
{
	json_t *words = hooks_words_new(invocation, client->name, err);
	int status = words != NULL ? edit(client, invocation, words, drafts, err) : -1;

	json_decref(words);
	return status;
}

int
hooks_uninstall(const struct hooks_client *client, struct drafts *drafts, struct error *err)
{
	return edit(client, NULL, NULL, drafts, err);
}
