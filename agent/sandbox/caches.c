#include "agent/sandbox/caches.h"

#include <string.h>
#include <unistd.h>

#include "lib/os/file.h"

struct cache {
	const char *program;  /* NULL: never created, only granted if it is there */
	const char *variable; /* replaces `base` */
	const char *base;     /* below the home folder */
	const char *below;
};

#define XDG_CACHE "XDG_CACHE_HOME", ".cache"
#define XDG_DATA "XDG_DATA_HOME", ".local/share"
#define CARGO "CARGO_HOME", ".cargo"
#define GRADLE "GRADLE_USER_HOME", ".gradle"

/* Never a tool's whole folder, or all of ~/.cache: those hold programs and start-up files too. */
static const struct cache caches[] = {
	{ "npm", "npm_config_cache", ".npm", "." },
	{ NULL, "NPM_CONFIG_CACHE", ".npm", "." },
	{ "npm", XDG_CACHE, "node-gyp" },
	{ "corepack", XDG_CACHE, "node/corepack" },
	{ "yarn", XDG_CACHE, "yarn" },
	{ "yarn", NULL, ".yarn", "berry" },
	{ NULL, "YARN_CACHE_FOLDER", ".cache/yarn", "." },
	{ "pnpm", XDG_CACHE, "pnpm" },
	{ "pnpm", XDG_DATA, "pnpm/store" },
	{ "bun", "BUN_INSTALL", ".bun", "install/cache" },
	{ "deno", XDG_CACHE, "deno" },
	{ "python3", XDG_CACHE, "pip" },
	{ NULL, "PIP_CACHE_DIR", ".cache/pip", "." },
	{ "uv", XDG_CACHE, "uv" },
	{ NULL, "UV_CACHE_DIR", ".cache/uv", "." },
	{ "poetry", XDG_CACHE, "pypoetry" },
	{ "pdm", XDG_CACHE, "pdm" },
	{ "cargo", CARGO, "registry" },
	{ "cargo", CARGO, "git" },
	{ NULL, CARGO, ".package-cache" },
	{ NULL, CARGO, ".package-cache-mutate" },
	{ "go", "GOPATH", "go", "pkg" },
	{ NULL, "GOMODCACHE", "go/pkg/mod", "." },
	{ "go", XDG_CACHE, "go-build" },
	{ NULL, "GOCACHE", ".cache/go-build", "." },
	{ "golangci-lint", XDG_CACHE, "golangci-lint" },
	{ "java", NULL, ".m2", "repository" },
	{ "java", NULL, ".m2", "wrapper" },
	{ "java", GRADLE, "caches" },
	{ "java", GRADLE, "daemon" },
	{ "java", GRADLE, "native" },
	{ "java", GRADLE, "notifications" },
	{ "java", GRADLE, "workers" },
	{ "java", GRADLE, "wrapper" },
	{ "java", GRADLE, ".tmp" },
	{ "sbt", NULL, ".ivy2", "cache" },
	{ "sbt", XDG_CACHE, "coursier" },
	{ "dotnet", "NUGET_PACKAGES", ".nuget/packages", "." },
	{ "dotnet", XDG_DATA, "NuGet" },
	{ "composer", XDG_CACHE, "composer" },
	{ "bundle", NULL, ".bundle", "cache" },
	{ "gem", XDG_CACHE, "gem" },
	{ "mix", "HEX_HOME", ".hex", "packages" },
	{ "dart", "PUB_CACHE", ".pub-cache", "hosted" },
	{ "zig", XDG_CACHE, "zig" },
	{ "ccache", XDG_CACHE, "ccache" },
	{ NULL, "CCACHE_DIR", ".ccache", "." },
	{ "sccache", XDG_CACHE, "sccache" },
};

static void
add_path_folders(struct path_set *out)
{
	char *list = xstrdup(path_search_list()), *rest = NULL;

	for (char *folder = strtok_r(list, ":", &rest); folder != NULL;
	     folder = strtok_r(NULL, ":", &rest)) {
		char *real = path_follow("/", folder, NULL, NULL);

		path_set_add(out, real);
		free(real);
	}
	free(list);
}

static bool
is_installed(const char *program)
{
	char *path = program != NULL ? path_find_program(program) : NULL;
	bool found = path != NULL;

	free(path);
	return found;
}

static char *
locate(const struct plan *plan, const struct cache *cache)
{
	const char *moved = cache->variable == NULL ? NULL : getenv(cache->variable);
	char *path = moved != NULL && moved[0] == '/'
	    ? xasprintf("%.*s/%s", (int)strcspn(moved, ":"), moved, cache->below)
	    : xasprintf("%s/%s/%s", plan->home, cache->base, cache->below);
	char *real = plan_follow_trusted(plan, path);

	free(path);
	return real;
}

void
caches_allow(struct plan *plan)
{
	struct path_set path_folders = { 0 };
	bool has_home = access(plan->home, W_OK) == 0;
	struct error ignored;

	add_path_folders(&path_folders);
	for (size_t i = 0; i < COUNT_OF(caches); i++) {
		char *folder = locate(plan, &caches[i]);

		if (folder != NULL && !path_is_within(plan->home, folder) &&
		    path_set_first_within(&path_folders, folder) == NULL) {
			if (has_home && is_installed(caches[i].program))
				file_make_folders(folder, 0700, &ignored);
			if (access(folder, F_OK) == 0)
				path_set_add(&plan->writable, folder);
		}
		free(folder);
	}
	path_set_clear(&path_folders);
}
