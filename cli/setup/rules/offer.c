#include "cli/setup/rules/offer.h"

#include "cli/ui/print.h"
#include "policy/shell/names.h"

json_t *
rules_offer(const struct invocation *invocation, const char *client, const char *title)
{
	if (!invocation->json && !name_in("cursor vscode", client))
		print_styled(stdout, STYLE_PLAIN,
		    "Commands now run through `signalbox exec`, so the deny and ask rules of %s no longer see them.\n",
		    title);
	return json_build("{s:o, s:s, s:[], s:b}", "policy",
	    json_text(invocation->user_policy_file), "yaml", "", "untranslated", "added", false);
}
