#include "protocol/search/searched.h"

#include <string.h>
#include <sys/queue.h>
#include <sys/stat.h>

#include "lib/clock.h"
#include "lib/os/path.h"
#include "lib/regex.h"
#include "lib/text.h"
#include "protocol/facts.h"
#include "protocol/search/client_glob.h"
#include "protocol/search/ignore_rules.h"
#include "protocol/search/listings.h"
#include "protocol/secrets/secrets.h"

struct folder {
	STAILQ_ENTRY(folder) link;
	char *path;
	struct ignore_rules rules; /* its parent's */
	bool is_package;
};

/* One search. */
struct walk {
	const char *root, *top;
	json_t *search, *found;
	struct client_glob *glob;
	bool reads_ignored, is_cut;
	struct regex **patterns;
	size_t pattern_count;
	double deadline_s;
	bool names_home; /* some pattern has a ~ */
	STAILQ_HEAD(, folder) queue;
	struct buf rules, path;
};

struct searched {
	const char *root;
	json_t *assumed, *fact;
	void *at; /* the search in `assumed` whose turn it is */
	struct walk *walk;
	double deadline_s;
};

static void
enqueue(struct walk *walk, const char *path, struct ignore_rules rules, bool is_package)
{
	struct folder *folder = xmalloc(sizeof(*folder));

	*folder =
	    (struct folder){ .path = xstrdup(path), .rules = rules, .is_package = is_package };
	STAILQ_INSERT_TAIL(&walk->queue, folder, link);
}

static void
dequeue(struct walk *walk)
{
	struct folder *folder = STAILQ_FIRST(&walk->queue);

	STAILQ_REMOVE_HEAD(&walk->queue, link);
	free(folder->path);
	free(folder);
}

static void
add_found(struct walk *walk, const char *path)
{
	if (json_array_size(walk->found) < FACT_SECRETS_MAX_FILES && utf8_valid(path, strlen(path)))
		json_array_append_new(walk->found, json_string(path));
	else
		walk->is_cut = true;
}

static bool
is_found_in(const struct walk *walk, const char *name)
{
	size_t length = strlen(name);

	for (size_t i = 0; i < walk->pattern_count; i++)
		if (regex_search(walk->patterns[i], name, length) != REGEX_NO_MATCH)
			return true;
	return false;
}

/* By each name that a rule may know it by. */
static bool
is_named_by_rule(const struct walk *walk, const char *path)
{
	const char *from_home = walk->names_home ? listings_name(path_home(), path) : path;
	bool is_named = is_found_in(walk, listings_name(walk->root, path)) ||
	    (walk->top != NULL && is_found_in(walk, listings_name(walk->top, path)));

	if (!is_named && from_home != path) {
		char *name = path_join("~", from_home);

		is_named = is_found_in(walk, name);
		free(name);
	}
	return is_named;
}

static bool
is_reached(
    const struct walk *walk, const struct ignore_rules *rules, const char *path, bool is_folder)
{
	bool is_ignored = !walk->reads_ignored && ignore_rules_match(rules, path, is_folder);

	if (is_folder && !is_ignored)
		return true;
	enum selection selection = client_glob_select(walk->glob, path);

	return selection == SELECTION_SELECTED || (selection == SELECTION_OPEN && !is_ignored);
}

/* The path of the name after the one at `*at`, or NULL. It lasts until the next call. */
static const char *
next_path(struct walk *walk, const char *folder, const struct buf *names, size_t *at)
{
	if (*at >= names->length)
		return NULL;
	/* A slow regex can use up all the time in one folder. */
	if (walk->pattern_count > 0 && clock_steady_s() > walk->deadline_s) {
		walk->is_cut = true;
		return NULL;
	}
	const char *name = names->data + *at;

	*at += strlen(name) + 1;
	buf_truncate(&walk->path, 0);
	buf_puts(&walk->path, folder[1] != '\0' ? folder : "");
	buf_putc(&walk->path, '/');
	buf_puts(&walk->path, name);
	return buf_text(&walk->path);
}

/* A folder that we cannot list, the client cannot either. */
static void
visit(struct walk *walk, const struct folder *folder)
{
	const struct listing *listing = listings_get(walk->root, folder->path);
	const char *path;

	if (listing == NULL)
		return;
	struct ignore_rules rules = walk->reads_ignored
	    ? folder->rules
	    : ignore_rules_enter(folder->rules, folder->path, listing->marks, &walk->rules);

	walk->is_cut |= listing->is_cut;
	for (size_t at = 0; (path = next_path(walk, folder->path, &listing->secrets, &at));)
		if ((!folder->is_package || is_named_by_rule(walk, path)) &&
		    is_reached(walk, &rules, path, false))
			add_found(walk, path);
	for (size_t at = 0; walk->pattern_count > 0 &&
	     (path = next_path(walk, folder->path, &listing->files, &at));)
		if (is_named_by_rule(walk, path) && is_reached(walk, &rules, path, false))
			add_found(walk, path);
	for (size_t at = 0; (path = next_path(walk, folder->path, &listing->folders, &at));) {
		bool is_package =
		    folder->is_package || secrets_skips_folder(strrchr(path, '/') + 1);

		if ((!is_package || walk->pattern_count > 0) &&
		    is_reached(walk, &rules, path, true))
			enqueue(walk, path, rules, is_package);
	}
}

/* The rules in force in the parent of `folder`. */
static struct ignore_rules
rules_above(struct walk *walk, const char *folder)
{
	struct ignore_rules rules = { 0 };

	for (const char *slash = folder; slash != NULL && slash[1] != '\0' && !walk->reads_ignored;
	     slash = strchr(slash + 1, '/')) {
		char *parent = xstrndup(folder, slash > folder ? (size_t)(slash - folder) : 1);

		rules = ignore_rules_enter(rules, parent, listings_marks(parent), &walk->rules);
		free(parent);
	}
	return rules;
}

static void
compile_patterns(struct walk *walk, const json_t *patterns)
{
	struct error ignored;

	walk->patterns = xcalloc(json_array_size(patterns) + 1, sizeof(struct regex *));
	for (size_t i = 0; i < json_array_size(patterns); i++) {
		const char *text = json_string_value(json_array_get(patterns, i));
		struct regex *regex =
		    text != NULL ? regex_compile(text, REGEX_DOT_ALL, &ignored) : NULL;

		if (regex != NULL)
			walk->patterns[walk->pattern_count++] = regex;
		walk->names_home |= regex != NULL && strchr(text, '~') != NULL;
		walk->is_cut |= regex == NULL;
	}
}

static struct walk *
walk_new(const char *root, const char *key)
{
	struct walk *walk = xmalloc(sizeof(*walk));
	struct error ignored;
	struct stat info;
	json_t *search = json_parse(key, strlen(key), &ignored);
	const char *given = json_get_text(search, "start");
	char *start = text_starts_with(given, "/") ? path_resolve(given) : NULL;

	*walk = (struct walk){ root, json_get_text(search, "top"), search, json_array(),
		.reads_ignored = json_get_bool(search, "reads_ignored", false),
		.is_cut = start == NULL };
	STAILQ_INIT(&walk->queue);
	compile_patterns(walk, json_object_get(search, "paths"));
	if (start != NULL && lstat(start, &info) == 0 && !S_ISDIR(info.st_mode)) {
		add_found(walk, start);
	} else if (start != NULL) {
		walk->glob = client_glob_new(
		    json_get_text(search, "glob"), path_is_within(start, root) ? root : start);
		enqueue(walk, start, rules_above(walk, start), false);
	}
	free(start);
	return walk;
}

static void
walk_free(struct walk *walk)
{
	if (walk == NULL)
		return;
	while (!STAILQ_EMPTY(&walk->queue))
		dequeue(walk);
	for (size_t i = 0; i < walk->pattern_count; i++)
		regex_free(walk->patterns[i]);
	free(walk->patterns);
	client_glob_free(walk->glob);
	ignore_rules_free(&walk->rules);
	buf_free(&walk->path);
	json_decref(walk->search);
	json_decref(walk->found);
	free(walk);
}

struct searched *
searched_new(const char *root, const json_t *assumed)
{
	struct searched *searched = xmalloc(sizeof(*searched));

	*searched = (struct searched){ root, (json_t *)assumed, json_object(),
		json_object_iter((json_t *)assumed),
		.deadline_s = clock_steady_s() + SEARCHED_TIME_LIMIT_S };
	return searched;
}

void
searched_free(struct searched *searched)
{
	if (searched == NULL)
		return;
	walk_free(searched->walk);
	json_decref(searched->fact);
	free(searched);
}

static bool
is_cut(const json_t *files)
{
	return json_is_null(json_array_get(files, json_array_size(files) - 1));
}

static void
end_search(struct searched *searched, json_t *files)
{
	json_object_set(searched->fact, json_object_iter_key(searched->at), files);
	searched->at = json_object_iter_next(searched->assumed, searched->at);
	walk_free(searched->walk);
	searched->walk = NULL;
}

json_t *
searched_continue(struct searched *searched, double seconds)
{
	double until_s = clock_steady_s() + seconds;

	while (searched->at != NULL && clock_steady_s() <= until_s) {
		/* A second try would stop elsewhere, and so never confirm the first. */
		if (is_cut(json_object_iter_value(searched->at))) {
			end_search(searched, json_object_iter_value(searched->at));
			continue;
		}
		if (searched->walk == NULL)
			searched->walk =
			    walk_new(searched->root, json_object_iter_key(searched->at));

		struct walk *walk = searched->walk;

		walk->deadline_s = searched->deadline_s;
		if (!STAILQ_EMPTY(&walk->queue) && clock_steady_s() < searched->deadline_s) {
			visit(walk, STAILQ_FIRST(&walk->queue));
			dequeue(walk);
			continue;
		}
		if (walk->is_cut || !STAILQ_EMPTY(&walk->queue))
			json_array_append_new(walk->found, json_null());
		end_search(searched, walk->found);
	}
	return searched->at == NULL ? searched->fact : NULL;
}
