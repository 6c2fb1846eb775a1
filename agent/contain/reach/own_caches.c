#include "agent/contain/reach/own_caches.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "agent/contain/reach/settings.h"
#include "lib/os/file.h"
#include "lib/os/folder.h"
#include "lib/os/path.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/secrets/secrets.h"

#define ID_LENGTH 16
#define STAMP "workspace"
#define STAMP_INTERVAL_S 3600
#define DAY_S 86400
#define MAX_DEPTH 128
#define DEFAULT_GOPROXY "https://proxy.golang.org,direct"

static const struct {
	const char *variable, *folder;
	bool only_if_set; /* the tool follows one of the others by itself */
} steered[] = {
	{ "XDG_CACHE_HOME", "xdg" },
	{ "XDG_STATE_HOME", "state" },
	{ "npm_config_cache", "npm" },
	{ "NPM_CONFIG_CACHE", "npm", true },
	{ "PNPM_HOME", "pnpm" },
	{ "npm_config_store_dir", "pnpm/store", true },
	{ "pnpm_config_store_dir", "pnpm/store", true },
	{ "COREPACK_HOME", "xdg/node/corepack", true },
	{ "YARN_GLOBAL_FOLDER", "yarn" },
	{ "YARN_CACHE_FOLDER", "xdg/yarn", true },
	{ "BUN_INSTALL_CACHE_DIR", "bun" },
	{ "DENO_DIR", "xdg/deno", true },
	{ "PIP_CACHE_DIR", "xdg/pip", true },
	{ "UV_CACHE_DIR", "xdg/uv", true },
	{ "UV_TOOL_DIR", "uv-tools" },
	{ "POETRY_CACHE_DIR", "xdg/pypoetry", true },
	{ "PDM_CACHE_DIR", "xdg/pdm", true },
	{ "CARGO_HOME", "cargo" },
	{ "GOPATH", "go" },
	{ "GOMODCACHE", "go/pkg/mod" },
	{ "GOCACHE", "xdg/go-build" },
	/* Go has no other way to move the counters that each of its commands writes. */
	{ "TEST_TELEMETRY_DIR", "go-telemetry" },
	{ "GOLANGCI_LINT_CACHE", "xdg/golangci-lint", true },
	{ "MAVEN_USER_HOME", "m2" },
	{ "GRADLE_USER_HOME", "gradle" },
	{ "COURSIER_CACHE", "xdg/coursier", true },
	{ "DOTNET_CLI_HOME", "dotnet" },
	{ "NUGET_PACKAGES", "nuget" },
	{ "NUGET_HTTP_CACHE_PATH", "nuget-http" },
	{ "COMPOSER_CACHE_DIR", "xdg/composer" },
	{ "BUNDLE_USER_CACHE", "bundle" },
	{ "GEM_SPEC_CACHE", "xdg/gem/specs" },
	{ "HEX_HOME", "hex" },
	{ "PUB_CACHE", "pub" },
	{ "ZIG_GLOBAL_CACHE_DIR", "xdg/zig", true },
	{ "CCACHE_DIR", "xdg/ccache" },
	{ "SCCACHE_DIR", "xdg/sccache" },
};

char *
own_caches_locate(const char *all, const char *root)
{
	return xasprintf("%s/%.*s", all, ID_LENGTH, secret_digest(root).text);
}

bool
own_caches_use(const char *folder, const char *root)
{
	char *stamp = path_join(folder, STAMP), *files = path_join(folder, OWN_CACHES_FILES);
	struct stat info;
	struct error ignored;
	bool ready = path_is_folder(files) || file_make_folders(files, 0700, &ignored) == 0;

	if (ready && (stat(stamp, &info) == -1 || time(NULL) - info.st_mtime > STAMP_INTERVAL_S)) {
		int fd =
		    open(stamp, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);

		ready = fd != -1 && file_write_all(fd, root, strlen(root)) == 0;
		if (fd != -1)
			close(fd);
	}
	free(files);
	free(stamp);
	return ready;
}

static void
set_take(json_t *variables, const char *name, char *value)
{
	json_object_set_new(variables, name, json_string_nocheck(value));
	free(value);
}

/* As a new string without credentials: from the variable, or from what `go env -w` stored. */
static char *
persons_go_proxy(const struct places *places)
{
	static const char label[] = "\nGOPROXY=";
	const char *value = places_variable(places, "GOPROXY");
	char *file = places_locate(places, "$GOENV");
	struct buf text = { 0 }, harmless = { 0 };
	struct stat info;
	struct error ignored;

	if (value != NULL)
		buf_printf(&text, "GOPROXY=%s", value);
	else if (stat(file, &info) == 0 && S_ISREG(info.st_mode))
		file_read(file, SETTINGS_MAX_BYTES, &text, &ignored);
	buf_putc(&harmless, '\n');
	settings_filter(&harmless, file, buf_text(&text));
	value = strstr(harmless.data, label);
	value = value != NULL ? value + strlen(label) : DEFAULT_GOPROXY;
	char *proxy = xstrndup(value, strcspn(value, "\r\n"));

	buf_free(&harmless);
	buf_free(&text);
	free(file);
	return proxy;
}

/* The scripts that start these tools split the variable at blanks, and know no quotes. */
static void
add_java_option(const struct places *places, json_t *variables, const char *name,
    const char *property, const char *files, const char *folder)
{
	const char *others = places_variable(places, name);

	if (others == NULL || secrets_in_variable(name, others))
		others = "";
	if (strpbrk(files, " \t\n") == NULL)
		set_take(variables, name,
		    xasprintf(
			"%s%s-D%s=%s/%s", others, *others ? " " : "", property, files, folder));
}

void
own_caches_add_variables(const char *files, const struct places *places, json_t *variables)
{
	char *proxy = persons_go_proxy(places);
	char *gradle = places_locate(places, "$GRADLE_USER_HOME/caches/modules-2");

	for (size_t i = 0; i < COUNT_OF(steered); i++)
		if (!steered[i].only_if_set || places_variable(places, steered[i].variable) != NULL)
			set_take(
			    variables, steered[i].variable, path_join(files, steered[i].folder));
	if (strpbrk(files, ",|%?#") == NULL)
		set_take(variables, "GOPROXY", xasprintf("file://%s/go-proxy,%s", files, proxy));
	/*
	 * Cargo rebuilds a dependency whose source has moved. With this in the hash that names what
	 * it builds, the person's builds and these lie side by side in `target`.
	 */
	json_object_set_new(variables, "__CARGO_DEFAULT_LIB_METADATA", json_string("contained"));
	add_java_option(
	    places, variables, "MAVEN_OPTS", "maven.repo.local", files, "m2/repository");
	add_java_option(
	    places, variables, "MAVEN_ARGS", "maven.repo.local", files, "m2/repository");
	/* Maven passes this on too, and it outlasts a MAVEN_OPTS=-Xmx2g in a script or .mavenrc. */
	add_java_option(
	    places, variables, "MAVEN_DEBUG_OPTS", "maven.repo.local", files, "m2/repository");
	add_java_option(places, variables, "SBT_OPTS", "sbt.ivy.home", files, "ivy");
	if (path_is_folder(gradle))
		set_take(variables, "GRADLE_RO_DEP_CACHE", path_parent(gradle));
	free(gradle);
	free(proxy);
}

/* Commands made what is in there, so it follows no link. Go leaves its folders read-only. */
static void
remove_at(int parent, const char *name, int depth, const atomic_bool *stop)
{
	if (unlinkat(parent, name, 0) == 0 || depth == MAX_DEPTH)
		return;
	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	const struct dirent *entry;

	if (fd == -1)
		return;
	fchmod(fd, 0700);
	DIR *listing = xcheck(fdopendir(fd));
	while (!atomic_load(stop) && (entry = readdir(listing)) != NULL)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			remove_at(fd, entry->d_name, depth + 1, stop);
	closedir(listing);
	unlinkat(parent, name, AT_REMOVEDIR);
}

void
own_caches_remove(const char *folder, const atomic_bool *stop)
{
	const char *slash = strrchr(folder, '/');
	int parent = folder_open_nofollow(folder, (size_t)(slash - folder), false);

	if (parent == -1)
		return;
	remove_at(parent, slash + 1, 0, stop);
	close(parent);
}

/* One without a stamp is being made, or was half removed. */
static bool
is_unused(const char *folder)
{
	char *stamp = path_join(folder, STAMP);
	struct buf root = { 0 };
	struct stat info;
	struct error ignored;
	bool stamped = lstat(stamp, &info) == 0 && S_ISREG(info.st_mode), unused = false;

	if (stamped || lstat(folder, &info) == 0)
		unused = time(NULL) - info.st_mtime >
		    (stamped ? (time_t)OWN_CACHES_KEPT_DAYS * DAY_S : STAMP_INTERVAL_S);
	if (stamped && file_read(stamp, PATH_MAX, &root, &ignored) == 0 && root.length > 0)
		unused |= access(root.data, F_OK) == -1 && errno == ENOENT;
	buf_free(&root);
	free(stamp);
	return unused;
}

void
own_caches_remove_unused(const char *all, const char *own, const atomic_bool *stop)
{
	DIR *listing = opendir(all);
	const struct dirent *entry;

	if (listing == NULL)
		return;
	while (!atomic_load(stop) && (entry = readdir(listing)) != NULL) {
		char *folder = path_join(all, entry->d_name);

		if (strlen(entry->d_name) == ID_LENGTH &&
		    strspn(entry->d_name, "0123456789abcdef") == ID_LENGTH &&
		    strcmp(folder, own) != 0 && is_unused(folder))
			own_caches_remove(folder, stop);
		free(folder);
	}
	closedir(listing);
}
