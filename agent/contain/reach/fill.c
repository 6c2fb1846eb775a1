#include "agent/contain/reach/fill.h"

#include <ctype.h>
#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "agent/contain/reach/mirror.h"
#include "lib/base64.h"
#include "lib/text.h"

#define MAX_INDEX_BYTES MIB(16)
#define BASE64 "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
#define SHA1_BYTES 20

/* One cache, and the file in it that is wanted. */
struct wanted {
	const struct reach *reach;
	const char *persons, *own, *name;
};

static void
bring_take(const struct wanted *wanted, char *name)
{
	char *from = path_join(wanted->persons, name), *to = path_join(wanted->own, name);

	mirror_file(wanted->reach, from, to);
	free(to);
	free(from);
	free(name);
}

static void
read_wanted(const struct wanted *wanted, struct buf *out)
{
	char *path = path_join(wanted->persons, wanted->name);

	mirror_read(wanted->reach, path, MAX_INDEX_BYTES, out);
	free(path);
}

/* Tells in hexadecimal each hash that the file names as `"ALGORITHM-BASE64"`. */
static void
each_hash(const struct wanted *wanted, const char *algorithm,
    void (*visit)(const struct wanted *wanted, const char *algorithm, const char *hex))
{
	char *label = xasprintf("%s-", algorithm);
	struct buf text = { 0 };

	read_wanted(wanted, &text);
	for (const char *at = buf_text(&text); (at = strstr(at, label)) != NULL;) {
		struct buf hash = { 0 }, hex = { 0 };

		at += strlen(label);
		base64_decode(&hash, at, strspn(at, BASE64));
		for (size_t i = 0; i < hash.length; i++)
			buf_printf(&hex, "%02x", (unsigned char)hash.data[i]);
		if (hash.length >= SHA1_BYTES)
			visit(wanted, algorithm, hex.data);
		buf_free(&hex);
		buf_free(&hash);
	}
	buf_free(&text);
	free(label);
}

static void
bring_npm_content(const struct wanted *wanted, const char *algorithm, const char *hex)
{
	bring_take(
	    wanted, xasprintf("content-v2/%s/%.2s/%.2s/%s", algorithm, hex, hex + 2, hex + 4));
}

static void
bring_for_npm(const struct wanted *wanted)
{
	if (!text_starts_with(wanted->name, "index-v5/"))
		return;
	each_hash(wanted, "sha512", bring_npm_content);
	each_hash(wanted, "sha1", bring_npm_content);
}

static void
bring_pnpm_file(const struct wanted *wanted, const char *algorithm UNUSED, const char *hex)
{
	int version = (int)strcspn(wanted->name, "/");

	bring_take(wanted, xasprintf("%.*s/files/%.2s/%s", version, wanted->name, hex, hex + 2));
	bring_take(
	    wanted, xasprintf("%.*s/files/%.2s/%s-exec", version, wanted->name, hex, hex + 2));
}

static void
bring_for_pnpm(const struct wanted *wanted)
{
	if (text_ends_with(wanted->name, ".json"))
		each_hash(wanted, "sha512", bring_pnpm_file);
}

/* Offline, cargo chooses among the versions that are there. index/REGISTRY/.cache/…/CRATE */
static void
bring_for_cargo(const struct wanted *wanted)
{
	const char *registry = strchr(wanted->name, '/'), *end = strstr(wanted->name, "/.cache/");

	if (!text_starts_with(wanted->name, "index/") || end == NULL)
		return;
	const char *crate = strrchr(end, '/') + 1;
	char *crates = xasprintf("cache%.*s", (int)(end - registry), registry);
	char *folder = path_join(wanted->persons, crates);
	DIR *listing = opendir(folder);
	size_t length = strlen(crate);

	for (const struct dirent *entry; listing != NULL && (entry = readdir(listing)) != NULL;)
		if (strncasecmp(entry->d_name, crate, length) == 0 &&
		    entry->d_name[length] == '-' &&
		    isdigit((unsigned char)entry->d_name[length + 1]))
			bring_take(wanted, path_join(crates, entry->d_name));
	if (listing != NULL)
		closedir(listing);
	free(folder);
	free(crates);
}

/* Private modules do not come through a proxy. */
static void
bring_for_go_module(const struct wanted *wanted)
{
	if (!text_ends_with(wanted->name, ".mod"))
		return;
	int stem = (int)(strlen(wanted->name) - strlen(".mod"));

	bring_take(wanted, xasprintf("%.*s.zip", stem, wanted->name));
	bring_take(wanted, xasprintf("%.*s.ziphash", stem, wanted->name));
}

/* An action's entry is "v1 ACTION OUTPUT SIZE TIME". */
static void
bring_for_go_build(const struct wanted *wanted)
{
	struct buf text = { 0 };
	char output[65];

	if (text_ends_with(wanted->name, "-a"))
		read_wanted(wanted, &text);
	if (sscanf(buf_text(&text), "v1 %*64[0-9a-f] %64[0-9a-f]", output) == 1)
		bring_take(wanted, xasprintf("%.2s/%s-d", output, output));
	buf_free(&text);
}

/* Beside a wheel's NAME.http, the link NAME leads to where it is unpacked. */
static void
bring_for_uv(const struct wanted *wanted)
{
	if (!text_starts_with(wanted->name, "wheels-") || !text_ends_with(wanted->name, ".http"))
		return;
	char *link = xstrndup(wanted->name, strlen(wanted->name) - strlen(".http"));
	char *archive = path_follow(wanted->persons, link, NULL, NULL);

	if (path_is_within(archive, wanted->persons) && path_is_folder(archive)) {
		char *copy = xasprintf("%s%s", wanted->own, archive + strlen(wanted->persons));
		char *own_link = path_join(wanted->own, link);

		mirror_tree(wanted->reach, archive, copy, MIRROR_COPY_ALL);
		mirror_link(copy, own_link);
		free(own_link);
		free(copy);
	}
	free(archive);
	free(link);
}

/* `with` brings what the tool will expect to find once it has read that file. */
static const struct {
	const char *own, *persons;
	void (*with)(const struct wanted *wanted);
} on_demand[] = {
	{ "npm/_cacache", "$npm_config_cache/_cacache", bring_for_npm },
	{ "pnpm/store", "$PNPM_HOME/store", bring_for_pnpm },
	{ "xdg/pnpm", "$XDG_CACHE_HOME/pnpm" },
	{ "xdg/pip", "$PIP_CACHE_DIR" },
	{ "xdg/uv", "$UV_CACHE_DIR", bring_for_uv },
	{ "cargo/registry", "$CARGO_HOME/registry", bring_for_cargo },
	{ "go-proxy", "$GOMODCACHE/cache/download" },
	{ "go/pkg/mod/cache/download", "$GOMODCACHE/cache/download", bring_for_go_module },
	{ "go/pkg/sumdb", "$GOPATH/pkg/sumdb" },
	{ "xdg/go-build", "$GOCACHE", bring_for_go_build },
};

/* Go would take the person's list for all of a module's versions. The other says "unpacked". */
static bool
would_mislead(const char *path)
{
	return text_ends_with(path, "/@v/list") || text_ends_with(path, "/.cargo-ok");
}

static char *
locate(const struct reach *reach, const char *place)
{
	char *path = places_locate(&reach->places, place);
	char *real = path_follow("/", path, NULL, NULL);

	free(path);
	return real;
}

void
fill_missing(const struct reach *reach, const char *path)
{
	if (reach->caches == NULL || !path_is_within(path, reach->caches) || would_mislead(path))
		return;
	for (size_t i = 0; i < COUNT_OF(on_demand); i++) {
		char *own = path_join(reach->caches, on_demand[i].own);

		if (path_is_within(path, own) && strcmp(path, own) != 0) {
			char *persons = locate(reach, on_demand[i].persons);
			struct wanted wanted = { reach, persons, own, path + strlen(own) + 1 };

			if (on_demand[i].with != NULL)
				on_demand[i].with(&wanted);
			bring_take(&wanted, xstrdup(wanted.name));
			free(persons);
		}
		free(own);
	}
}

/* In place of a number of levels: the thing itself is linked, and so read as the person's is. */
#define LINK 0

#define MAVEN "mvn mvnw mvnd"
#define GRADLE "gradle gradlew"
#define SCRIPTS "node bun python python3"

static const struct {
	const char *programs, *own, *persons;
	int levels;
} in_advance[] = {
	{ "cargo", "cargo/config.toml", "$CARGO_HOME/config.toml", LINK },
	{ "cargo", "cargo/config", "$CARGO_HOME/config", LINK },
	{ "cargo", "cargo/git/db", "$CARGO_HOME/git/db", MIRROR_LINK_LARGE },
	{ "go", "go/bin", "$GOPATH/bin", 1 },
	{ MAVEN, "m2/repository", ".m2/repository", MIRROR_LINK_LARGE },
	{ MAVEN, "m2/wrapper", ".m2/wrapper", 4 },
	{ GRADLE, "gradle/gradle.properties", "$GRADLE_USER_HOME/gradle.properties", LINK },
	{ GRADLE, "gradle/wrapper", "$GRADLE_USER_HOME/wrapper", 4 },
	{ GRADLE, "gradle/jdks", "$GRADLE_USER_HOME/jdks", 1 },
	{ "pnpm pnpx yarn corepack", "xdg/node/corepack", "$COREPACK_HOME", 3 },
	{ "pnpm pnpx", "pnpm/.tools", "$PNPM_HOME/.tools", 2 },
	{ "yarn", "yarn/cache", ".yarn/berry/cache", 1 },
	{ "yarn", "xdg/yarn/v6", "$XDG_CACHE_HOME/yarn/v6", 1 },
	{ "node", "xdg/node-gyp", "$XDG_CACHE_HOME/node-gyp", 1 },
	{ "node", "xdg/puppeteer", "$XDG_CACHE_HOME/puppeteer", 2 },
	{ "node", "xdg/Cypress", "$XDG_CACHE_HOME/Cypress", 1 },
	{ SCRIPTS, "xdg/ms-playwright", "$XDG_CACHE_HOME/ms-playwright", 1 },
	{ SCRIPTS, "xdg/huggingface/hub", "$XDG_CACHE_HOME/huggingface/hub", MIRROR_LINK_LARGE },
	{ "dotnet", "nuget", "$NUGET_PACKAGES", 2 },
	{ "dotnet", "dotnet/.nuget/NuGet/NuGet.Config", ".nuget/NuGet/NuGet.Config", LINK },
	{ "mix", "hex/packages", "$HEX_HOME/packages", MIRROR_LINK_LARGE },
	{ "zig", "xdg/zig/p", "$XDG_CACHE_HOME/zig/p", 1 },
};

void
fill_for_program(const struct reach *reach, const char *name, uint64_t *done)
{
	_Static_assert(COUNT_OF(in_advance) <= 64, "each needs a bit of `done`");

	for (size_t i = 0; i < COUNT_OF(in_advance) && reach->caches != NULL; i++) {
		if ((*done >> i & 1) || !places_include(in_advance[i].programs, name))
			continue;
		char *persons = locate(reach, in_advance[i].persons);
		char *own = path_join(reach->caches, in_advance[i].own);

		*done |= UINT64_C(1) << i;
		if (in_advance[i].levels != LINK)
			mirror_tree(reach, persons, own, in_advance[i].levels);
		else if (access(persons, F_OK) == 0)
			mirror_link(persons, own);
		free(own);
		free(persons);
	}
}

bool
fill_repeats_settings(const struct reach *reach, const char *asked, const char *cwd)
{
	if (reach->caches == NULL || !path_is_within(asked, reach->caches) ||
	    !text_starts_with(asked + strlen(reach->caches), "/cargo/config"))
		return false;
	char *home = places_locate(&reach->places, "$CARGO_HOME"), *parent = path_parent(home);
	char *above = path_follow("/", parent, NULL, NULL);
	bool repeats = text_ends_with(home, "/.cargo") && path_is_within(cwd, above);

	free(above);
	free(parent);
	free(home);
	return repeats;
}
