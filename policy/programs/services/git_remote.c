#include "policy/programs/services/git_remote.h"

#include "lib/text.h"
#include "policy/programs/services/options.h"
#include "policy/programs/services/remotes.h"
#include "policy/shell/names.h"

#define OTHERS_THAT_REACH "clone send-email send-pack fetch-pack imap-send lfs subtree svn"
#define REF_CHARACTERS LOWER UPPER DIGITS "-_./@#~^=,+"
#define OUTPUT_FLAGS "-q -v --quiet --verbose --progress --no-progress "
#define FETCH_FLAGS  \
	OUTPUT_FLAGS \
	"-p -t --all --prune --no-prune --tags --no-tags --unshallow --dry-run --no-recurse-submodules "
#define FETCH_VALUES "--depth --deepen --shallow-since"

enum transfer {
	LIST,
	FETCH,
	PULL,
	PUSH
};

/* clang-format off */
static const struct subcommand {
	const char *name, *verb;
	enum transfer transfer;
	const char *flags, *valued;
} subcommands[] = {
	{ "ls-remote", NULL, LIST, "-q -h -b -t --quiet --heads --branches --tags --refs --symref --exit-code", "--sort" },
	{ "remote", "show", LIST, "-n" },
	{ "fetch", NULL, FETCH, FETCH_FLAGS "-n", FETCH_VALUES },
	{ "pull", NULL, PULL, FETCH_FLAGS "-r --rebase --rebase=true --rebase=false --rebase=merges --no-rebase "
	  "--ff --no-ff --ff-only --no-edit --autostash --no-autostash --stat --no-stat", FETCH_VALUES },
	{ "push", NULL, PUSH, OUTPUT_FLAGS "-u -n --set-upstream --dry-run --porcelain --atomic --no-verify "
	  "--force-with-lease --force-if-includes" },
};
/* clang-format on */

/* What the arguments ask for. */
struct request {
	const char *remote; /* NULL if none is named */
	bool all, with_lease;
	bool stores;   /* a refspec names where to */
	bool is_plain; /* none forces or deletes, or is a pattern */
};

static bool
is_ref_name(const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (!is_one_of(text[i], REF_CHARACTERS) && (text[i] & 0x80) == 0)
			return false;
	return length > 0 && !is_one_of(text[0], "+-^");
}

static bool
is_plain_refspec(const char *text)
{
	size_t length = strcspn(text, ":");

	return is_ref_name(text, length) &&
	    (text[length] == '\0' || is_ref_name(text + length + 1, strlen(text + length + 1)));
}

static struct request
read_request(const struct subcommand *subcommand, const struct option_use *uses)
{
	struct request request = { .is_plain = true };

	for (const struct option_use *use = uses; use != NULL; use = use->next) {
		if (use->name != NULL) {
			request.all |= text_equal(use->name, "--all");
			request.with_lease |= text_equal(use->name, "--force-with-lease");
		} else if (request.remote == NULL) {
			request.remote = use->value;
		} else if (subcommand->transfer == LIST) {
			/* ls-remote takes patterns here, but `remote show` further remotes. */
			request.is_plain &= subcommand->verb == NULL;
		} else {
			request.is_plain &= is_plain_refspec(use->value);
			request.stores |= strchr(use->value, ':') != NULL;
		}
	}
	return request;
}

static void
note_action(struct eval *eval, struct findings *findings, const struct subcommand *subcommand,
    const struct request *request, const char *remote)
{
	bool pushes = subcommand->transfer == PUSH;
	const char *verb = pushes ? (request->with_lease ? "push --force-with-lease to" : "push to")
	    : subcommand->transfer == PULL ? "pull from"
					   : "fetch from";
	const char *key = arena_printf(&eval->arena, "git %s %s", verb, remote);

	remotes_note_action(eval, findings, key,
	    pushes && !request->with_lease ? "any branch, without force" : "any branch");
}

static void
judge_request(struct eval *eval, struct findings *findings, const struct subcommand *subcommand,
    const struct request *request, const json_t *remotes)
{
	enum transfer transfer = subcommand->transfer;
	const char *remote = request->remote != NULL
	    ? request->remote
	    : json_get_text(remotes, transfer == PUSH ? "push" : "fetch");
	bool is_configured = remotes_list(remotes, "names", remote);
	/* With the setting fetch.all, a fetch that names no remote reaches them all too. */
	bool is_steered = request->remote == NULL || request->all
	    ? json_array_size(json_object_get(remotes, "steered")) > 0
	    : remotes_list(remotes, "steered", remote);

	if (is_configured && !request->all)
		findings->destination = eval_quote(eval, remote);
	if (!request->is_plain || (!is_configured && (!request->all || request->remote != NULL)))
		return;
	if (transfer <= FETCH && !request->stores && !is_steered)
		remotes_note_read(eval, findings);
	if (!request->all && (transfer != PUSH || !remotes_list(remotes, "forcing", remote)))
		note_action(eval, findings, subcommand, request, remote);
}

static const struct subcommand *
find_subcommand(const char *name, const char *verb)
{
	for (size_t i = 0; i < COUNT_OF(subcommands); i++)
		if (text_equal(subcommands[i].name, name) &&
		    (subcommands[i].verb == NULL || text_equal(subcommands[i].verb, verb)))
			return &subcommands[i];
	return NULL;
}

/* For a command that is not understood, such as a forced push: only to say where it goes. */
static void
guess_destination(struct eval *eval, struct findings *findings, const struct subcommand *subcommand,
    const json_t *remotes, const struct arg *args, size_t count)
{
	const char *remote =
	    json_get_text(remotes, subcommand->transfer == PUSH ? "push" : "fetch");
	size_t i = 0;

	while (i < count &&
	    (name_in(subcommand->flags, args[i].text) ||
		name_in("-f -d --force --delete --tags --follow-tags --all --mirror --prune",
		    args[i].text)))
		i++;
	remote = i < count ? args[i].text : remote;
	if (remotes_list(remotes, "names", remote))
		findings->destination = eval_quote(eval, remote);
}

bool
git_remote_analyze(struct eval *eval, struct findings *findings, const struct workdir *dir,
    const struct arg *args, size_t count)
{
	const char *name = options_literal(eval, &args[0]);
	const char *verb = count > 1 ? options_literal(eval, &args[1]) : NULL;
	const struct subcommand *subcommand = find_subcommand(name, verb);
	struct option_use *uses;

	findings->knows_action = subcommand != NULL || name_in(OTHERS_THAT_REACH, name) ||
	    (name_in("remote submodule", name) && name_in("update prune", verb)) ||
	    (text_equal(name, "submodule") && text_equal(verb, "add"));
	const json_t *remotes = subcommand != NULL && dir != NULL ? remotes_at(eval, dir) : NULL;
	if (remotes == NULL)
		return false;

	size_t taken = 1 + (subcommand->verb != NULL);
	if (!options_read(
		eval, subcommand->flags, subcommand->valued, args + taken, count - taken, &uses)) {
		guess_destination(eval, findings, subcommand, remotes, args + taken, count - taken);
		return false;
	}

	struct request request = read_request(subcommand, uses);
	judge_request(eval, findings, subcommand, &request, remotes);
	return findings->reads_service;
}
