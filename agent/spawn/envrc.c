#include "agent/spawn/envrc.h"

#include <string.h>
#include <sys/stat.h>

#include "agent/mask/masks.h"
#include "agent/spawn/envrc_load.h"
#include "agent/spawn/spawn.h"
#include "agent/spawn/variables.h"
#include "lib/clock.h"
#include "lib/os/path.h"
#include "lib/text.h"

#define MAX_FILES 16
#define RETRY_AFTER_S 60

struct envrc {
	struct agent *agent;
	char *file; /* NULL: the place is free */
	struct envrc_load *load;
	struct environment_waiters waiters;
	struct envrc_outcome outcome;
	char *stamp, *watched_stamp;
	double loaded_s, used_s;
	bool told;
};

struct envrcs {
	struct agent *agent;
	struct envrc files[MAX_FILES];
};

struct envrcs *
envrcs_new(struct agent *agent)
{
	struct envrcs *envrcs = xcalloc(1, sizeof(*envrcs));

	envrcs->agent = agent;
	return envrcs;
}

static void
clear(struct envrc *envrc)
{
	if (envrc->load != NULL)
		envrc_load_cancel(envrc->load);
	json_decref(envrc->outcome.changes);
	json_decref(envrc->outcome.watched);
	free(envrc->outcome.note);
	free(envrc->file);
	free(envrc->stamp);
	free(envrc->watched_stamp);
	*envrc = (struct envrc){ 0 };
}

void
envrcs_free(struct envrcs *envrcs)
{
	for (size_t i = 0; i < MAX_FILES; i++)
		clear(&envrcs->files[i]);
	free(envrcs);
}

/* The nearest one in the folder or above it, as a new string; or NULL. */
static char *
find_file(const char *folder)
{
	char *real = path_follow("/", folder, NULL, NULL), *file = NULL;

	for (const char *end = real + strlen(real); end != NULL && file == NULL;
	     end = memrchr(real, '/', (size_t)(end - real))) {
		struct stat status;

		file = xasprintf("%.*s/.envrc", (int)(end - real), real);
		if (stat(file, &status) == -1 || !S_ISREG(status.st_mode)) {
			free(file);
			file = NULL;
		}
	}
	free(real);
	return file;
}

static struct envrc *
find_known(struct envrcs *envrcs, const char *file)
{
	for (size_t i = 0; i < MAX_FILES; i++)
		if (text_equal(envrcs->files[i].file, file))
			return &envrcs->files[i];
	return NULL;
}

static struct envrc *
known_for(struct envrcs *envrcs, const char *folder)
{
	char *file = find_file(folder);
	struct envrc *envrc = find_known(envrcs, file);

	free(file);
	return envrc;
}

static void
add_stamp(struct buf *stamp, const char *folder, const char *name)
{
	char *file = path_absolute(name, folder, folder);
	struct stat status;

	if (stat(file, &status) == 0)
		buf_printf(stamp, "%ju %jd %jd.%ld", (uintmax_t)status.st_ino,
		    (intmax_t)status.st_size, (intmax_t)status.st_ctim.tv_sec,
		    status.st_ctim.tv_nsec);
	buf_putc(stamp, '\n');
	free(file);
}

/* It changes with the file, with any allowance, and with direnv's settings. */
static char *
stamp_of(const struct agent *agent, const char *file)
{
	static const char *const settings[] = { "direnv.toml", "config.toml", "direnvrc", "lib" };
	char *config = envrc_config_folder(agent), *data = envrc_data_folder(agent);
	struct buf stamp = { 0 };

	add_stamp(&stamp, "/", file);
	add_stamp(&stamp, data, "allow");
	add_stamp(&stamp, data, "deny");
	add_stamp(&stamp, agent->home, ".direnvrc");
	for (size_t i = 0; i < COUNT_OF(settings); i++)
		add_stamp(&stamp, config, settings[i]);
	free(config);
	free(data);
	return buf_take(&stamp);
}

static char *
stamp_of_watched(const struct envrc *envrc)
{
	struct buf stamp = { 0 };
	const char *file;
	json_t *unused;

	json_object_foreach(envrc->outcome.watched, file, unused)
		add_stamp(&stamp, "/", file);
	return buf_take(&stamp);
}

static bool
still_holds(const struct envrc *envrc)
{
	char *stamp = stamp_of(envrc->agent, envrc->file), *watched = stamp_of_watched(envrc);
	bool holds = text_equal(stamp, envrc->stamp) && text_equal(watched, envrc->watched_stamp) &&
	    !(envrc->outcome.failed && clock_steady_s() > envrc->loaded_s + RETRY_AFTER_S);

	free(stamp);
	free(watched);
	return holds;
}

static void
on_loaded(void *arg, struct envrc_outcome outcome)
{
	struct envrc *envrc = arg;

	envrc->load = NULL;
	envrc->outcome = outcome;
	/* Only now, as an .envrc may itself write what it watches. */
	envrc->watched_stamp = stamp_of_watched(envrc);
	envrc->loaded_s = envrc->used_s = clock_steady_s();
	if (outcome.changes != NULL) {
		json_t *set = json_build("{}");

		variables_apply(set, outcome.changes);
		masks_add_environment(envrc->agent, set);
		json_decref(set);
	}
	environment_waiters_wake(&envrc->waiters);
}

/* The one that was used longest ago. It is still loading only if all are. */
static struct envrc *
find_place(struct envrcs *envrcs)
{
	struct envrc *place = envrcs->files;

	for (struct envrc *other = place; other < envrcs->files + MAX_FILES; other++)
		if (other->load == NULL && (place->load != NULL || other->used_s < place->used_s))
			place = other;
	return place;
}

/* NULL if the person has no direnv. */
static struct envrc *
begin_loading(struct envrcs *envrcs, const char *file, const json_t *call)
{
	struct agent *agent = envrcs->agent;
	struct helper_search search = spawn_helper_search(agent);
	struct error ignored;

	search.variables = login_shell_variables(agent);
	char *direnv = helper_find(&search, "direnv", &ignored);
	if (direnv == NULL)
		return NULL;
	struct envrc *envrc = find_place(envrcs);
	if (envrc->load == NULL) {
		clear(envrc);
		envrc->agent = agent;
		envrc->file = xstrdup(file);
		envrc->stamp = stamp_of(agent, file);
		envrc->load = envrc_load_start(
		    agent, &(struct envrc_load_options){ file, direnv, call, on_loaded, envrc });
	}
	free(direnv);
	return envrc;
}

bool
envrc_is_current(struct envrcs *envrcs, const char *folder, const json_t *call,
    struct environment_waiter *waiter)
{
	char *file = find_file(folder);
	struct envrc *envrc = find_known(envrcs, file);

	if (envrc != NULL && envrc->load == NULL && !still_holds(envrc)) {
		clear(envrc);
		envrc = NULL;
	}
	if (envrc == NULL && file != NULL)
		envrc = begin_loading(envrcs, file, call);
	free(file);
	if (envrc == NULL)
		return true;
	envrc->used_s = clock_steady_s();
	if (envrc->load != NULL)
		LIST_INSERT_HEAD(&envrc->waiters, waiter, link);
	return envrc->load == NULL;
}

void
envrc_apply(struct envrcs *envrcs, const char *folder, json_t *variables)
{
	const struct envrc *envrc = known_for(envrcs, folder);

	if (envrc != NULL)
		variables_apply(variables, envrc->outcome.changes);
}

char *
envrc_note(struct envrcs *envrcs, const char *folder, bool failed)
{
	struct envrc *envrc = known_for(envrcs, folder);

	if (envrc == NULL || envrc->outcome.note == NULL || (envrc->told && !failed))
		return NULL;
	envrc->told = true;
	return xstrdup(envrc->outcome.note);
}
