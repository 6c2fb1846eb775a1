/*
 * Left out on purpose: what opens a browser or an editor, names a host, deletes, downloads, changes
 * the checkout, or takes a URL as an option's value.
 */
#include "policy/programs/services/forge_commands.h"

#include "lib/text.h"
#include "policy/shell/names.h"

/* clang-format off */
/* NOLINTBEGIN(bugprone-suspicious-missing-comma): long lists of options are split over lines. */
#define FORMAT "-q -t --jq --json --template"
#define LIST FORMAT " -L --limit"
#define FILTERS LIST " -a -A -l -s -S --app --assignee --author --label --search --state"
#define SEARCH LIST " --owner --language --match --order --sort --visibility"
#define SEARCH_ISSUES SEARCH " --app --assignee --author --closed --commenter --comments --created " \
	"--involves --label --mentions --milestone --state --updated"
#define BODY "-b --body"
#define BODY_FILE "-F --body-file"
#define CREATE BODY " -a -l -m -p -t --assignee --label --milestone --project --title"
#define EDIT BODY " -m -t --add-assignee --add-label --add-project --milestone --remove-assignee " \
	"--remove-label --remove-project --title"
#define RELEASE "-n -t --notes --target --title"
#define API (FORGE_IS_API | FORGE_NO_REPO)
#define SEARCHES (FORGE_READS | FORGE_TAKES_TEXT)

static const struct forge_command gh_commands[] = {
	{ "pr", "view", FORGE_READS, "-c --comments", FORMAT },
	{ "pr", "list", FORGE_READS, "-d --draft", FILTERS " -B -H --base --head" },
	{ "pr", "diff", FORGE_READS, "--name-only --patch", "-e --color --exclude" },
	{ "pr", "checks", FORGE_READS, "--fail-fast --required --watch", FORMAT " -i --interval" },
	{ "pr", "status", FORGE_READS, "-c --conflict-status", FORMAT },
	{ "issue", "view", FORGE_READS, "-c --comments", FORMAT },
	{ "issue", "list", FORGE_READS, NULL, FILTERS " -m --mention --milestone --type" },
	{ "issue", "status", FORGE_READS, NULL, FORMAT },
	{ "run", "list", FORGE_READS, "-a --all",
	  LIST " -b -c -e -s -u -w --branch --commit --created --event --status --user --workflow" },
	{ "run", "view", FORGE_READS, "-v --exit-status --log --log-failed --verbose",
	  FORMAT " -a -j --attempt --job" },
	{ "run", "watch", FORGE_READS, "--compact --exit-status", "-i --interval" },
	{ "workflow", "list", FORGE_READS, "-a --all", LIST },
	{ "workflow", "view", FORGE_READS, "-y --yaml", "-r --ref" },
	{ "release", "list", FORGE_READS, "--exclude-drafts --exclude-pre-releases", LIST " -O --order" },
	{ "release", "view", FORGE_READS, NULL, FORMAT },
	{ "repo", "view", FORGE_READS | FORGE_NO_REPO | FORGE_NAMES_REPO, NULL, FORMAT " -b --branch" },
	{ "repo", "list", FORGE_READS | FORGE_NO_REPO, "--archived --fork --no-archived --source",
	  LIST " -l --language --topic --visibility" },
	{ "label", "list", FORGE_READS, NULL, LIST " -S --order --search --sort" },
	{ "search", "code", SEARCHES, NULL, LIST " --extension --filename --language --match --owner --size" },
	{ "search", "commits", SEARCHES, "--merge", LIST " --author --author-date --committer "
	  "--committer-date --hash --order --owner --sort --visibility" },
	{ "search", "issues", SEARCHES, "--archived --include-prs --locked --no-assignee --no-label",
	  SEARCH_ISSUES },
	{ "search", "prs", SEARCHES, "--archived --draft --locked --merged --no-assignee --no-label",
	  SEARCH_ISSUES " -B -H --base --checks --head --merged-at --review --review-requested --reviewed-by" },
	{ "search", "repos", SEARCHES | FORGE_NO_REPO, "--archived",
	  SEARCH " --created --forks --include-forks --license --size --stars --topic --updated" },
	{ "auth", "status", FORGE_READS | FORGE_NO_REPO | FORGE_NO_ACTION },
	{ "api", NULL, API, "-i --include --paginate --silent --slurp",
	  "-f -H -q -t -X --header --jq --method --raw-field --template", "--input", "-F --field" },

	{ "pr", "create", 0, "-d -f --draft --dry-run --fill --fill-first --fill-verbose --no-maintainer-edit",
	  CREATE " -B -H -r --base --head --reviewer", BODY_FILE },
	{ "pr", "edit", 0, "--remove-milestone", EDIT " -B --add-reviewer --base --remove-reviewer", BODY_FILE },
	{ "pr", "comment", 0, "--create-if-none --edit-last", BODY, BODY_FILE },
	{ "pr", "review", 0, "-a -c -r --approve --comment --request-changes", BODY, BODY_FILE },
	{ "pr", "merge", 0, "-m -r -s --auto --disable-auto --merge --rebase --squash",
	  BODY " -t --match-head-commit --subject", BODY_FILE },
	{ "pr", "close reopen", 0, NULL, "-c --comment" },
	{ "pr", "ready", 0, "--undo" },
	{ "pr", "update-branch", 0 },
	{ "issue", "create", 0, NULL, CREATE " --type", BODY_FILE },
	{ "issue", "edit", 0, "--remove-milestone", EDIT " --type", BODY_FILE },
	{ "issue", "comment", 0, "--create-if-none --edit-last", BODY, BODY_FILE },
	{ "issue", "close", 0, NULL, "-c -r --comment --reason" },
	{ "issue", "reopen", 0, NULL, "-c --comment" },
	{ "run", "rerun", 0, "-d --debug --failed", "-j --job" },
	{ "run", "cancel", 0 },
	{ "workflow", "run", 0, NULL, "-f -r --raw-field --ref", NULL, "-F --field" },
	{ "label", "create", 0, "-f --force", "-c -d --color --description" },
	{ "label", "edit", 0, NULL, "-c -d -n --color --description --name" },
	{ "release", "create", FORGE_UPLOADS, "-d -p --draft --generate-notes --latest --latest=false "
	  "--notes-from-tag --prerelease --verify-tag", RELEASE " --notes-start-tag", "-F --notes-file" },
	{ "release", "edit", 0, "--draft --draft=false --latest --prerelease", RELEASE, "-F --notes-file" },
	{ "release", "upload", FORGE_UPLOADS },
};

#define PAGES "-F -p -P --output --page --per-page"
#define GLAB_FILTERS PAGES " -a -l -m --assignee --author --label --milestone --search"

static const struct forge_command glab_commands[] = {
	{ "mr", "view", FORGE_READS, "-c --comments", PAGES },
	{ "mr", "list", FORGE_READS, "-A -c -d -M --all --closed --draft --merged",
	  GLAB_FILTERS " -r -s -t --reviewer --source-branch --target-branch" },
	{ "mr", "diff", FORGE_READS, "--raw", "--color" },
	{ "issue", "view", FORGE_READS, "-c --comments", PAGES },
	{ "issue", "list", FORGE_READS, "-A -c --all --closed", GLAB_FILTERS " -O" },
	{ "ci", "list", FORGE_READS, NULL, PAGES " -r -s --ref --status" },
	{ "release", "list", FORGE_READS, NULL, PAGES },
	{ "repo", "view", FORGE_READS | FORGE_NO_REPO | FORGE_NAMES_REPO, NULL, "-b -F --branch --output" },
	{ "api", NULL, API, "-i --include --paginate --silent", "-f -H -X --header --method --raw-field",
	  "--input", "-F --field" },

	/* With --fill it would push too. */
	{ "mr", "create", 0, "-y --draft --no-editor --yes", "-a -b -d -l -s -t --assignee --description "
	  "--label --reviewer --source-branch --target-branch --title" },
	{ "issue", "create", 0, "-y --no-editor --yes", "-a -d -l -t --assignee --description --label --title" },
	{ "mr", "note", FORGE_TAKES_NUMBER, NULL, "-m --message" },
	{ "issue", "note", FORGE_TAKES_NUMBER, NULL, "-m --message" },
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */
/* clang-format on */

const struct forge_command *
forge_command_find(const char *program, const char *group, const char *verb)
{
	bool is_gh = strcmp(program, "gh") == 0;
	const struct forge_command *commands = is_gh ? gh_commands : glab_commands;

	for (size_t i = 0; i < (is_gh ? COUNT_OF(gh_commands) : COUNT_OF(glab_commands)); i++)
		if (text_equal(commands[i].group, group) &&
		    (commands[i].verbs == NULL || name_in(commands[i].verbs, verb)))
			return &commands[i];
	return NULL;
}
