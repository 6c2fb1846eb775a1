#include "agent/servers/caches.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "agent/contain/reach/own_caches.h"
#include "agent/spawn/spawn.h"
#include "lib/os/folder.h"
#include "lib/os/path.h"
#include "lib/text.h"

#define MAX_BROWSERS 64

struct cache_sweep {
	char *all, *own;
	pthread_t thread;
	atomic_bool stop;
};

static const struct {
	const char *variable, *folder;
	/* Where the person has too much to fetch again, that is used in place. */
	const char *base_variable, *base, *persons;
} steered[] = {
	/* Also for uv, pip, pnpm, Deno, Corepack, node-gyp, Go's builds and Playwright. */
	{ "XDG_CACHE_HOME", "xdg" },
	{ "npm_config_cache", "npm" },
	{ "NODE_COMPILE_CACHE", "node" },
	{ "PNPM_HOME", "pnpm" },
	{ "YARN_GLOBAL_FOLDER", "yarn" },
	{ "BUN_INSTALL_CACHE_DIR", "bun" },
	{ "UV_CACHE_DIR", "xdg/uv" },
	{ "UV_TOOL_DIR", "uv-tools" },
	{ "PIPX_HOME", "pipx" },
	{ "GOMODCACHE", "go" },
	{ "NUGET_PACKAGES", "nuget" },
	{ "UV_PYTHON_INSTALL_DIR", "uv-python", "XDG_DATA_HOME", ".local/share", "uv/python" },
	{ "PUPPETEER_CACHE_DIR", "puppeteer", NULL, ".cache", "puppeteer" },
	{ "HF_HOME", "huggingface", "XDG_CACHE_HOME", ".cache", "huggingface" },
};

static char *
locate_all(const struct agent *agent)
{
	char *state = path_follow("/", agent->options->state_dir, NULL, NULL);
	char *all = path_join(state, "servers");

	free(state);
	return all;
}

static char *
locate_persons(const struct agent *agent, const char *variable, const char *base, const char *below)
{
	const char *moved = variable != NULL ? getenv(variable) : NULL;

	return text_starts_with(moved, "/") ? path_join(moved, below)
					    : xasprintf("%s/%s/%s", agent->home, base, below);
}

/* Playwright keeps browsers beside profiles, so those that the person has installed are linked. */
static void
link_browsers(const struct agent *agent, const char *folder)
{
	const struct helper_search search = spawn_helper_search(agent);
	char *persons = locate_persons(agent, "XDG_CACHE_HOME", ".cache", "ms-playwright");
	char *own = path_join(folder, "xdg/ms-playwright");
	DIR *listing = helper_trusts(&search, persons) ? opendir(persons) : NULL;
	int fd = listing != NULL ? folder_open_nofollow(own, strlen(own), true) : -1;
	const struct dirent *entry;

	for (int i = 0; fd != -1 && i < MAX_BROWSERS && (entry = readdir(listing)) != NULL; i++) {
		if (entry->d_name[0] == '.' || text_starts_with(entry->d_name, "mcp-") ||
		    strchr(entry->d_name, '-') == NULL)
			continue;
		char *browser = path_join(persons, entry->d_name);
		int status UNUSED = symlinkat(browser, fd, entry->d_name);

		free(browser);
	}
	if (fd != -1)
		close(fd);
	if (listing != NULL)
		closedir(listing);
	free(own);
	free(persons);
}

char *
server_caches_prepare(const struct agent *agent, const char *name, bool of_user, struct error *err)
{
	char *all = locate_all(agent), *own = own_caches_locate(all, agent->root);
	/* A repository's server must leave nothing for one of the person's that takes its name. */
	char *folder =
	    xasprintf("%s/" OWN_CACHES_FILES "/%s-%s", own, of_user ? "user" : "repository", name);
	int fd = own_caches_use(own, agent->root)
	    ? folder_open_nofollow(folder, strlen(folder), true)
	    : -1;

	if (fd != -1) {
		close(fd);
		link_browsers(agent, folder);
	} else {
		error_set(err, ERR_FAILED, "cannot make %s: %s", folder, strerror(errno));
		free(folder);
		folder = NULL;
	}
	free(own);
	free(all);
	return folder;
}

void
server_caches_add_variables(const struct agent *agent, const char *folder, json_t *variables)
{
	for (size_t i = 0; i < COUNT_OF(steered); i++) {
		char *path = steered[i].persons != NULL
		    ? locate_persons(
			  agent, steered[i].base_variable, steered[i].base, steered[i].persons)
		    : NULL;

		if (path == NULL || !path_is_folder(path)) {
			free(path);
			path = path_join(folder, steered[i].folder);
		}
		json_object_set_new(variables, steered[i].variable, json_string_nocheck(path));
		free(path);
	}
}

static void *
sweep_all(void *arg)
{
	struct cache_sweep *sweep = arg;

	own_caches_remove_unused(sweep->all, sweep->own, &sweep->stop);
	return NULL;
}

static void
sweep_free(struct cache_sweep *sweep)
{
	free(sweep->all);
	free(sweep->own);
	free(sweep);
}

struct cache_sweep *
cache_sweep_start(const struct agent *agent)
{
	struct cache_sweep *sweep = xcalloc(1, sizeof(*sweep));

	sweep->all = locate_all(agent);
	sweep->own = own_caches_locate(sweep->all, agent->root);
	if (path_is_folder(sweep->all) &&
	    pthread_create(&sweep->thread, NULL, sweep_all, sweep) == 0)
		return sweep;
	sweep_free(sweep);
	return NULL;
}

void
cache_sweep_stop(struct cache_sweep *sweep)
{
	if (sweep == NULL)
		return;
	atomic_store(&sweep->stop, true);
	pthread_join(sweep->thread, NULL);
	sweep_free(sweep);
}
