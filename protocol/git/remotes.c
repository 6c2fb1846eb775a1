#include "protocol/git/remotes.h"

#include <fts.h>
#include <string.h>
#include <unistd.h>

#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/git/repository.h"

#define MAX_SETTINGS 256 /* of remotes' URLs, and of rewrites */
#define MAX_NAME_BYTES 200
#define MAX_LOCAL_ENTRIES 2000 /* in all the remotes on this machine */
#define OBJECT_ID_BYTES 40
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./"

/* Of the settings that choose a remote for a command that names none, the last that is set wins. */
enum choice {
	BRANCH_REMOTE,
	PUSH_DEFAULT,
	BRANCH_PUSH_REMOTE,
	CHOICE_COUNT
};

struct survey {
	struct git_reader reader;
	const char *root;
	struct git_repository repository;
	char *top;
	char *branch;                /* "" if HEAD is detached; NULL if it cannot be told */
	char *choices[CHOICE_COUNT]; /* "" if it cannot be told */
	json_t *urls, *rewrites;     /* arrays of [name, URL], and of [start, replacement] */
	json_t *seen, *names, *addresses, *steered, *forcing; /* sets: objects with null values */
	bool runs_workspace_file;
	int local_entries;
};

/* Settings that name a program which a fetch may run. */
static const char *const command_keys[] = { "core.alternaterefscommand", "core.askpass",
	"core.gitproxy", "core.sshcommand", "credential.helper", "credential.*.helper",
	"remote.*.uploadpack" };

/* git passes over a git directory that fails this, and takes one further up. */
static bool
is_intact(struct git_reader *reader, const struct git_repository *repository)
{
	char *head = git_read_file(reader, repository->directory, "HEAD");
	bool intact = head != NULL &&
	    (text_starts_with(head, "ref: refs/") ||
		strspn(head, "0123456789abcdef") >= OBJECT_ID_BYTES) &&
	    git_has_entry(repository->common, "objects/.") &&
	    git_has_entry(repository->common, "refs/.");

	free(head);
	return intact;
}

/* The top of the work tree that holds the real path `folder`, as a new string, or NULL. */
static char *
find_top(struct git_reader *reader, const char *folder, struct git_repository *repository)
{
	char *top = xstrdup(folder);

	/* A bare repository on the way would be taken first. */
	while (!git_has_entry(top, ".git") && !git_has_entry(top, "HEAD")) {
		char *parent = strcmp(top, "/") != 0 ? path_parent(top) : NULL;

		free(top);
		if ((top = parent) == NULL)
			return NULL;
	}
	reader->unknown |= !git_has_entry(top, ".git") ||
	    !git_repository_open(reader, top, repository) || !is_intact(reader, repository);
	return top;
}

/* Above the workspace, contained commands can make a repository only in a temporary folder. */
static bool
may_be_planted(const char *root, const char *top)
{
	const char *const temporary[] = { "/tmp", "/var/tmp", "/dev/shm", getenv("TMPDIR") };

	if (strcmp(top, root) == 0 || path_is_within(top, path_home()))
		return false;
	for (size_t i = 0; i < COUNT_OF(temporary); i++)
		if (text_starts_with(temporary[i], "/") && path_is_within(top, temporary[i]))
			return true;
	return false;
}

static bool
is_same_folder(const char *a, const char *b)
{
	char *real_a = path_resolve(a), *real_b = path_resolve(b);
	bool same = text_equal(real_a, real_b);

	free(real_a);
	free(real_b);
	return same;
}

/* Whether `directory` is in the workspace's own repository, or like the workspace in none. */
static bool
find_own_repository(struct survey *survey, const char *directory)
{
	struct git_repository own = { 0 };
	char *real = path_resolve(directory),
	     *own_top = find_top(&survey->reader, survey->root, &own);

	survey->top = real != NULL ? find_top(&survey->reader, real, &survey->repository) : NULL;

	bool is_own = real != NULL && !survey->reader.unknown &&
	    (own_top == NULL || survey->top == NULL ? own_top == survey->top
						    : !may_be_planted(survey->root, own_top) &&
			is_same_folder(own.common, survey->repository.common));
	git_repository_clear(&own);
	free(own_top);
	free(real);
	return is_own;
}

static char *
current_branch(struct survey *survey)
{
	char *head = git_read_file(&survey->reader, survey->repository.directory, "HEAD");
	char *branch = NULL;

	if (text_starts_with(head, "ref: refs/heads/")) {
		char *ref = text_trimmed(head + strlen("ref: "));
		char *target = git_read_file(&survey->reader, survey->repository.common, ref);

		/* One branch may stand for another. With reftable, HEAD is only a placeholder. */
		if (!text_starts_with(target, "ref:") && strcmp(ref, "refs/heads/.invalid") != 0)
			branch = xstrdup(ref + strlen("refs/heads/"));
		free(target);
		free(ref);
	} else if (!text_starts_with(head, "ref:")) {
		branch = xstrdup("");
	}
	free(head);
	return branch;
}

static bool
is_plain_name(const char *name)
{
	size_t length = strspn(name, NAME_CHARACTERS);

	return length > 0 && length <= MAX_NAME_BYTES && name[length] == '\0';
}

/* Any other name may be a URL with a password. */
static void
add_name(json_t *set, const char *name)
{
	json_object_set_new(set, is_plain_name(name) ? name : "?", json_null());
}

static void
add_pair(struct survey *survey, json_t *pairs, const char *first, const char *second)
{
	survey->reader.unknown |= json_array_size(pairs) == MAX_SETTINGS;
	json_array_append_new(
	    pairs, json_build("[o,o]", json_string_nocheck(first), json_string_nocheck(second)));
}

static const char *
pair_text(const json_t *pairs, size_t index, size_t member)
{
	return json_string_value(json_array_get(json_array_get(pairs, index), member));
}

static bool
names_workspace_file(const struct survey *survey, const char *command)
{
	char *words = xstrdup(command), *rest = words;
	bool found = false;

	for (char *word; !found && (word = strsep(&rest, " \t\n\"'!=;&|()")) != NULL;) {
		char *path = word[0] != '\0' ? path_absolute(word, survey->top, path_home()) : NULL;
		char *real = path != NULL ? path_resolve(path) : NULL;

		found = real != NULL && word[0] != '$' &&
		    (path_is_within(real, survey->root) || path_is_within(real, survey->top)) &&
		    (strchr(word, '/') != NULL ||
			(access(real, F_OK) == 0 && !path_is_folder(real)));
		free(real);
		free(path);
	}
	free(words);
	return found;
}

static void
choose(struct survey *survey, enum choice choice, const char *name, bool is_certain)
{
	free(survey->choices[choice]);
	survey->choices[choice] = xstrdup(is_certain ? name : "");
}

static void
read_remote(
    struct survey *survey, const char *name, const struct git_setting *setting, bool is_certain)
{
	const char *key = strrchr(setting->key, '.') + 1, *value = setting->value;

	add_name(survey->seen, name);
	if (strcmp(key, "url") == 0 && value != NULL) {
		add_pair(survey, survey->urls, name, value);
		if (is_certain && is_plain_name(name))
			add_name(survey->names, name);
	}
	if (strcmp(key, "vcs") == 0)
		add_name(survey->steered, name);
	if (strcmp(key, "mirror") == 0 ||
	    (strcmp(key, "push") == 0 &&
		(text_starts_with(value, "+") || text_starts_with(value, ":"))))
		add_name(survey->forcing, name);
}

static void
on_setting(void *arg, const struct git_setting *setting, bool is_certain)
{
	struct survey *survey = arg;
	const char *key = setting->key, *value = setting->value != NULL ? setting->value : "";
	const char *first = strchr(key, '.'), *last = strrchr(key, '.');
	char *middle =
	    first != last ? xstrndup(first + 1, (size_t)(last - first - 1)) : xstrdup("");
	bool is_current = text_equal(middle, survey->branch);

	survey->reader.unknown |= strcmp(key, GIT_CLONED_CONTAINED_KEY) == 0;
	for (size_t i = 0; i < COUNT_OF(command_keys); i++)
		if (git_key_is(key, command_keys[i]))
			survey->runs_workspace_file |= names_workspace_file(survey, value);
	if (git_key_is(key, "remote.*.*"))
		read_remote(survey, middle, setting, is_certain);
	else if (git_key_is(key, "url.*.insteadof"))
		add_pair(survey, survey->rewrites, value, middle);
	else if (text_starts_with(key, "remotes.")) /* a group, whose members may be folders */
		add_name(survey->steered, key + strlen("remotes."));
	else if (strcmp(key, "remote.pushdefault") == 0)
		choose(survey, PUSH_DEFAULT, value, is_certain);
	else if (is_current && git_key_is(key, "branch.*.remote"))
		choose(survey, BRANCH_REMOTE, value, is_certain);
	else if (is_current && git_key_is(key, "branch.*.pushremote"))
		choose(survey, BRANCH_PUSH_REMOTE, value, is_certain);
	free(middle);
}

/* The longest insteadOf that fits is applied. */
static char *
rewritten(const struct survey *survey, const char *url)
{
	const char *replacement = NULL;
	size_t longest = 0;

	for (size_t i = 0; i < json_array_size(survey->rewrites); i++) {
		const char *start = pair_text(survey->rewrites, i, 0);

		if (text_starts_with(url, start) &&
		    (replacement == NULL || strlen(start) > longest)) {
			replacement = pair_text(survey->rewrites, i, 1);
			longest = strlen(start);
		}
	}
	return xasprintf("%s%s", replacement != NULL ? replacement : "", url + longest);
}

/* Where the host starts; NULL for another scheme, or HELPER::ADDRESS, which name a program. */
static const char *
authority_of(const char *url)
{
	static const char *const schemes[] = { "https://", "http://", "ssh://", "git://",
		"git+ssh://" };
	const char *colon = strchr(url, ':');

	for (size_t i = 0; i < COUNT_OF(schemes); i++)
		if (text_starts_with(url, schemes[i]))
			return url + strlen(schemes[i]);
	return text_starts_with(colon, "://") || text_starts_with(colon, "::") ? NULL : url;
}

static void
add_address(struct survey *survey, const char *authority, bool has_scheme)
{
	const char *end = authority + strcspn(authority, has_scheme ? "/" : ":");
	const char *at = memrchr(authority, '@', (size_t)(end - authority));
	const char *host = at != NULL ? at + 1 : authority, *path = end + strspn(end, ":/");

	/* A password that holds a slash would be taken for the host and the path. */
	if (strchr(path, '@') != NULL)
		return;

	char *address =
	    xasprintf("%.*s/%s", (int)strcspn(host, ":/"), host, is_plain_name(path) ? path : "");
	size_t length = strlen(address);

	text_to_lower(address);
	address[length -= address[length - 1] == '/'] = '\0';
	if (text_ends_with(address, ".git") && strchr(address, '/') != NULL)
		address[length - strlen(".git")] = '\0';
	if (is_plain_name(address))
		add_name(survey->addresses, address);
	free(address);
}

/* With these, a repository takes its objects from elsewhere. */
static void
on_local_setting(void *arg, const struct git_setting *setting, bool is_certain UNUSED)
{
	*(bool *)arg |= git_key_is(setting->key, "remote.*.promisor") ||
	    git_key_is(setting->key, "remote.*.partialclonefilter") ||
	    strcmp(setting->key, "extensions.partialclone") == 0;
}

static bool
may_hold_link(struct survey *survey, const char *folder)
{
	FTS *walk =
	    xcheck(fts_open((char *[]){ (char *)folder, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL));
	const FTSENT *entry;

	do
		entry = fts_read(walk);
	while (entry != NULL && ++survey->local_entries <= MAX_LOCAL_ENTRIES &&
	    (entry->fts_info == FTS_F || entry->fts_info == FTS_D || entry->fts_info == FTS_DP));
	bool found = entry != NULL;

	fts_close(walk);
	return found;
}

static void
count_link(const char *link UNUSED, void *count)
{
	++*(int *)count;
}

/* A folder that commands can write could be made to hand out any repository of the person's. */
static bool
is_self_contained(struct survey *survey, const char *written)
{
	char *path = written[0] == '/' ? xstrdup(written) : path_join(survey->top, written);
	char *real = path_resolve(path);
	struct git_repository remote = { 0 };
	int links = 0;

	free(path_follow("/", path, count_link, &links));

	bool borrows = real == NULL || links > 0 || strpbrk(written, "~%") != NULL ||
	    path_is_within(real, survey->root) || path_is_within(real, survey->top) ||
	    !git_repository_open(&survey->reader, real, &remote) ||
	    (git_has_entry(real, ".git") && !git_has_entry(real, ".git/HEAD")) ||
	    !is_intact(&survey->reader, &remote) || git_has_entry(remote.directory, "commondir") ||
	    git_has_entry(remote.directory, ".git") ||
	    git_has_entry(remote.directory, "objects/info/alternates") ||
	    may_hold_link(survey, remote.directory);
	if (!borrows)
		git_repository_read(&survey->reader, &remote, on_local_setting, &borrows);
	git_repository_clear(&remote);
	free(real);
	free(path);
	return !borrows;
}

static void
follow_url(struct survey *survey, const char *name, const char *written)
{
	char *url = rewritten(survey, written);
	const char *folder = git_local_path(url),
		   *authority = folder == NULL ? authority_of(url) : NULL;

	if (authority != NULL)
		add_address(survey, authority, authority != url);
	else if (folder == NULL || !is_self_contained(survey, folder))
		add_name(survey->steered, name);
	free(url);
}

static void
read_remotes(struct survey *survey)
{
	const char *name;
	json_t *value;

	survey->branch = current_branch(survey);
	git_repository_read(&survey->reader, &survey->repository, on_setting, survey);
	for (size_t i = 0; i < json_array_size(survey->urls); i++)
		follow_url(survey, pair_text(survey->urls, i, 0), pair_text(survey->urls, i, 1));
	/* git takes the name of a remote without a URL for a folder. */
	json_object_foreach(survey->seen, name, value)
		if (survey->runs_workspace_file || json_object_get(survey->names, name) == NULL)
			add_name(survey->steered, name);
	survey->reader.unknown |= json_object_size(survey->steered) > MAX_SETTINGS;
}

/* Going by the choices up to `last`. */
static const char *
chosen_remote(const struct survey *survey, enum choice last)
{
	const char *name = "origin";

	for (size_t i = 0; i <= last; i++)
		name = survey->choices[i] != NULL ? survey->choices[i] : name;
	return survey->branch != NULL && json_object_get(survey->names, name) != NULL ? name : NULL;
}

static json_t *
list_of(json_t *set)
{
	json_t *list = xcheck(json_array()), *value;
	const char *name;

	json_object_foreach(set, name, value)
		json_array_append_new(list, json_string(name));
	return list;
}

static void
survey_clear(struct survey *survey)
{
	json_t *values[] = { survey->urls, survey->rewrites, survey->seen, survey->names,
		survey->addresses, survey->steered, survey->forcing };

	for (size_t i = 0; i < COUNT_OF(values); i++)
		json_decref(values[i]);
	for (size_t i = 0; i < CHOICE_COUNT; i++)
		free(survey->choices[i]);
	git_repository_clear(&survey->repository);
	free(survey->branch);
	free(survey->top);
}

json_t *
git_remotes_observe(const char *root, const char *directory)
{
	struct survey survey = { .root = root,
		.urls = json_array(),
		.rewrites = json_array(),
		.seen = json_object(),
		.names = json_object(),
		.addresses = json_object(),
		.steered = json_object(),
		.forcing = json_object() };
	bool is_own = find_own_repository(&survey, directory);

	if (is_own && survey.top != NULL)
		read_remotes(&survey);

	json_t *remotes = !is_own || survey.reader.unknown
	    ? json_null()
	    : json_build("{s:o, s:o, s:o, s:o, s:s*, s:s*}", "names", list_of(survey.names),
		  "addresses", list_of(survey.addresses), "steered", list_of(survey.steered),
		  "forcing", list_of(survey.forcing), "fetch",
		  chosen_remote(&survey, BRANCH_REMOTE), "push",
		  chosen_remote(&survey, BRANCH_PUSH_REMOTE));
	survey_clear(&survey);
	return remotes;
}
