#include "agent/contain/reach/places.h"

#include <string.h>

#include "lib/os/path.h"
#include "lib/text.h"

static const struct {
	const char *variable, *place;
} defaults[] = {
	{ "XDG_CACHE_HOME", ".cache" },
	{ "XDG_CONFIG_HOME", ".config" },
	{ "XDG_DATA_HOME", ".local/share" },
	{ "XDG_STATE_HOME", ".local/state" },
	{ "ZDOTDIR", "." },
	{ "BUN_INSTALL", ".bun" },
	{ "CARGO_HOME", ".cargo" },
	{ "COREPACK_HOME", "$XDG_CACHE_HOME/node/corepack" },
	{ "DENO_DIR", "$XDG_CACHE_HOME/deno" },
	{ "GOCACHE", "$XDG_CACHE_HOME/go-build" },
	{ "GOENV", "$XDG_CONFIG_HOME/go/env" },
	{ "GOMODCACHE", "$GOPATH/pkg/mod" },
	{ "GOPATH", "go" },
	{ "GRADLE_USER_HOME", ".gradle" },
	{ "HEX_HOME", ".hex" },
	{ "npm_config_cache", "$NPM_CONFIG_CACHE" },
	{ "NPM_CONFIG_CACHE", ".npm" },
	{ "NUGET_PACKAGES", ".nuget/packages" },
	{ "PIP_CACHE_DIR", "$XDG_CACHE_HOME/pip" },
	{ "PNPM_HOME", "$XDG_DATA_HOME/pnpm" },
	{ "PUB_CACHE", ".pub-cache" },
	{ "RUSTUP_HOME", ".rustup" },
	{ "UV_CACHE_DIR", "$XDG_CACHE_HOME/uv" },
};

const char *
places_variable(const struct places *places, const char *name)
{
	const char *value = json_get_text(places->variables, name);

	if (value == NULL)
		value = getenv(name);
	return value != NULL && *value != '\0' ? value : NULL;
}

static char *
locate_variable(const struct places *places, const char *name)
{
	const char *value = places_variable(places, name);

	if (text_starts_with(value, "/"))
		return xstrndup(value, strcspn(value, ":"));
	for (size_t i = 0; i < COUNT_OF(defaults); i++)
		if (strcmp(defaults[i].variable, name) == 0)
			return places_locate(places, defaults[i].place);
	return NULL;
}

char *
places_locate(const struct places *places, const char *place)
{
	if (place[0] != '$')
		return path_absolute(place, places->home, places->home);
	const char *rest = place + strcspn(place, "/");
	char *name = xstrndup(place + 1, (size_t)(rest - place - 1));
	char *base = locate_variable(places, name);
	char *path = base != NULL ? xasprintf("%s%s", base, rest) : NULL;

	free(base);
	free(name);
	return path;
}

char *
places_next(const char **list, const char *separators)
{
	const char *word = *list + strspn(*list, separators);

	*list = word + strcspn(word, separators);
	return *list > word ? xstrndup(word, (size_t)(*list - word)) : NULL;
}

bool
places_include(const char *list, const char *word)
{
	size_t wanted = strlen(word);

	for (size_t length; *(list += strspn(list, " ")) != '\0'; list += length) {
		length = strcspn(list, " ");
		if (length == wanted && memcmp(list, word, length) == 0)
			return true;
	}
	return false;
}
