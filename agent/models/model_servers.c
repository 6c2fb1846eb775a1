#include "agent/models/model_servers.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "lib/http/url.h"
#include "lib/os/file.h"
#include "lib/text.h"

#define DEFAULT_URL "http://127.0.0.1:1234/v1"
#define KEY_VARIABLE "SIGNALBOX_MODEL_KEY"
#define FORMAT_VERSION 1
#define FILE_MAX_BYTES MIB(4)
#define MAX_SERVERS 64
#define NAME_MAX_BYTES 64
#define URL_MAX_BYTES 1024
#define KEY_MAX_BYTES 4096

/*
 * The file holds {servers: {NAME: URL}, keys: {"NAME URL": KEY}, efforts: {MODEL: LEVEL},
 * active: {"ROOT DEFAULT-URL": NAME}}. So a new --model-url beats an earlier choice.
 */
struct model_servers {
	char *path, *default_url, *workspace;
	json_t *unstored_keys;
};

static const char *const sections[] = { "servers", "keys", "efforts", "active" };

/* LM Studio shows its address without the /v1. */
char *
model_servers_base_url(const char *text)
{
	int length = (int)strlen(text);
	struct error ignored;
	struct url url;

	while (length > 0 && text[length - 1] == '/')
		length--;
	bool is_origin = url_parse(text, &url, &ignored) == 0 && url.is_origin;
	return xasprintf("%.*s%s", length, text, is_origin ? "/v1" : "");
}

static char *
key_slot(const char *name, const char *url)
{
	return xasprintf("%s %s", name, url);
}

struct model_servers *
model_servers_new(const struct agent *agent)
{
	const char *url = json_get_text(agent->options->settings, "model_url");
	const char *key = getenv(KEY_VARIABLE);
	struct model_servers *config = xmalloc(sizeof(*config));
	char *root = text_escaped(agent->root, SIZE_MAX);

	config->path = xasprintf("%s/model-servers.json", agent->options->state_dir);
	config->default_url = model_servers_base_url(url != NULL ? url : DEFAULT_URL);
	config->workspace = xasprintf("%s %s", root, config->default_url);
	config->unstored_keys = json_object();
	if (key != NULL && *key != '\0') {
		char *slot = key_slot(MODEL_SERVERS_DEFAULT, config->default_url);

		json_object_set_new(config->unstored_keys, slot, json_text(key));
		free(slot);
	}
	free(root);
	return config;
}

void
model_servers_free(struct model_servers *config)
{
	json_decref(config->unstored_keys);
	free(config->path);
	free(config->default_url);
	free(config->workspace);
	free(config);
}

static json_t *
load(const struct model_servers *config, struct error *err)
{
	struct buf text = { 0 };
	json_t *file = NULL;

	if (file_read(config->path, FILE_MAX_BYTES, &text, err) == 0) {
		file = json_parse(buf_text(&text), text.length, err);
		if (json_get_integer(file, "version", 0) != FORMAT_VERSION) {
			/* The parser's own message might quote a key. */
			error_set(err, ERR_CONFLICT,
			    "%s is damaged, or from a newer version; fix it, or remove it and add the servers again",
			    config->path);
			json_decref(file);
			file = NULL;
		}
	} else if (err->code == ERR_NOT_FOUND) {
		file = json_build("{s:i}", "version", FORMAT_VERSION);
	}
	for (size_t i = 0; file != NULL && i < COUNT_OF(sections); i++)
		if (!json_is_object(json_object_get(file, sections[i])))
			json_object_set_new(file, sections[i], json_object());
	buf_free(&text);
	return file;
}

static int
save(const struct model_servers *config, const json_t *file, struct error *err)
{
	char *text = json_format(file);
	int status = strlen(text) > FILE_MAX_BYTES
	    ? error_set(err, ERR_TOO_LARGE, "%s is full; remove some servers", config->path)
	    : file_replace(config->path, text, strlen(text), 0600, err);

	free(text);
	return status;
}

typedef int editor(
    struct model_servers *config, json_t *file, const json_t *changes, struct error *err);

/* The lock keeps two agents from losing each other's change. */
static int
update(struct model_servers *config, editor *edit, const json_t *changes, struct error *err)
{
	char *lock_path = xasprintf("%s.lock", config->path);
	int lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600), status = -1;
	json_t *file = NULL, *before = NULL;

	if (lock == -1 || flock(lock, LOCK_EX | LOCK_NB) == -1)
		error_set(err, ERR_BUSY, "%s: cannot lock it (%s); try again", lock_path,
		    strerror(errno));
	else if ((file = load(config, err)) != NULL && (before = json_deep_copy(file)) != NULL &&
	    edit(config, file, changes, err) == 0)
		status = json_equal(before, file) ? 0 : save(config, file, err);
	if (lock != -1)
		close(lock);
	json_decref(before);
	json_decref(file);
	free(lock_path);
	return status;
}

static const char *
url_of(const struct model_servers *config, const json_t *file, const char *name)
{
	return text_equal(name, MODEL_SERVERS_DEFAULT)
	    ? config->default_url
	    : json_get_text(json_object_get(file, "servers"), name);
}

static const char *
key_of(const struct model_servers *config, const json_t *file, const char *name)
{
	char *slot = key_slot(name, url_of(config, file, name));
	const char *key = json_get_text(config->unstored_keys, slot);

	if (key == NULL)
		key = json_get_text(json_object_get(file, "keys"), slot);
	free(slot);
	return key;
}

static const char *
active_name(const struct model_servers *config, const json_t *file)
{
	const char *name = json_get_text(json_object_get(file, "active"), config->workspace);

	return name != NULL && url_of(config, file, name) != NULL ? name : MODEL_SERVERS_DEFAULT;
}

json_t *
model_servers_active(const struct model_servers *config, struct error *err)
{
	json_t *file = load(config, err);

	if (file == NULL)
		return NULL;
	const char *name = active_name(config, file);
	json_t *server = json_build("{s:s, s:s, s:s*}", "name", name, "url",
	    url_of(config, file, name), "key", key_of(config, file, name));
	json_decref(file);
	return server;
}

static json_t *
describe_server(const struct model_servers *config, const json_t *file, const char *name)
{
	return json_build("{s:s, s:s, s:b, s:b}", "name", name, "url", url_of(config, file, name),
	    "has_key", key_of(config, file, name) != NULL, "active",
	    text_equal(name, active_name(config, file)));
}

json_t *
model_servers_describe(const struct model_servers *config, struct error *err)
{
	json_t *file = load(config, err), *url;
	const char *name;

	if (file == NULL)
		return NULL;
	json_t *servers = json_build("[o]", describe_server(config, file, MODEL_SERVERS_DEFAULT));
	json_object_foreach(json_object_get(file, "servers"), name, url)
		if (url_of(config, file, name) != NULL)
			json_array_append_new(servers, describe_server(config, file, name));
	json_decref(file);
	return json_build("{s:o}", "servers", servers);
}

static bool
is_plain_word(const char *text, size_t max)
{
	for (size_t i = 0; text != NULL && i <= max; i++)
		if (text[i] <= ' ' || text[i] > '~')
			return text[i] == '\0';
	return false;
}

static int
check_changes(const json_t *changes, struct error *err)
{
	static const char *const switches[] = { "store", "active", "replace" };
	const char *name = json_get_text(changes, "name"), *url = json_get_text(changes, "url");
	const json_t *key = json_object_get(changes, "key");
	struct url parsed;

	if (name == NULL || *name == '\0' || strlen(name) > NAME_MAX_BYTES ||
	    !text_is_printable(name))
		return error_set(err, ERR_BAD_REQUEST,
		    "\"name\" must be printable text of at most %d bytes", NAME_MAX_BYTES);
	if (json_object_get(changes, "url") != NULL &&
	    (!is_plain_word(url, URL_MAX_BYTES) || strpbrk(url, "@?#") != NULL ||
		url_parse(url, &parsed, err) == -1))
		return error_set(err, ERR_BAD_REQUEST,
		    "\"url\" must look like http://HOST:PORT/v1, in at most %d bytes and with no password or query; a secret goes in \"key\"",
		    URL_MAX_BYTES);
	if (key != NULL && !json_is_null(key) &&
	    !is_plain_word(json_get_text(changes, "key"), KEY_MAX_BYTES))
		return error_set(err, ERR_BAD_REQUEST,
		    "\"key\" must be at most %d ASCII characters with no blanks, or null to remove it",
		    KEY_MAX_BYTES);
	for (size_t i = 0; i < COUNT_OF(switches); i++)
		if (json_object_get(changes, switches[i]) != NULL &&
		    !json_is_boolean(json_object_get(changes, switches[i])))
			return error_set(
			    err, ERR_BAD_REQUEST, "\"%s\" must be true or false", switches[i]);
	return 0;
}

/* NULL or "" removes it. */
static void
put_key(struct model_servers *config, json_t *file, const char *name, const char *key, bool store)
{
	char *slot = key_slot(name, url_of(config, file, name));
	json_t *stored = json_object_get(file, "keys");

	json_object_del(config->unstored_keys, slot);
	json_object_del(stored, slot);
	if (key != NULL && *key != '\0')
		json_object_set_new(store ? stored : config->unstored_keys, slot, json_string(key));
	free(slot);
}

static int
put_url(struct model_servers *config, json_t *file, const char *name, const char *url,
    struct error *err)
{
	json_t *servers = json_object_get(file, "servers");
	const char *old = url_of(config, file, name);

	if (text_equal(old, url))
		return 0;
	if (text_equal(name, MODEL_SERVERS_DEFAULT))
		return error_set(err, ERR_BAD_REQUEST,
		    "the address of \"%s\" comes from --model-url; add this one under another name",
		    name);
	if (old == NULL && json_object_size(servers) >= MAX_SERVERS)
		return error_set(
		    err, ERR_TOO_LARGE, "there are %d servers already; remove one", MAX_SERVERS);
	if (old != NULL)
		put_key(config, file, name, NULL, false);
	json_object_set_new(servers, name, json_string(url));
	return 0;
}

static int
fail_unknown(const char *name, struct error *err)
{
	return error_set(
	    err, ERR_NOT_FOUND, "no model server is named \"%.100s\"; add it with its URL", name);
}

/* Whether the changes would take the place of a server's address or key. */
static bool
overwrites(const struct model_servers *config, const json_t *file, const json_t *changes)
{
	const char *name = json_get_text(changes, "name"), *old_url = url_of(config, file, name);

	if (old_url == NULL)
		return false;

	const char *given = json_get_text(changes, "url"), *old_key = key_of(config, file, name);
	char *url = given != NULL ? model_servers_base_url(given) : xstrdup(old_url);
	bool moves = !text_equal(url, old_url);

	free(url);
	if (moves)
		return !text_equal(name, MODEL_SERVERS_DEFAULT); /* which put_url() refuses */
	return old_key != NULL && json_object_get(changes, "key") != NULL &&
	    !text_equal(old_key, json_get_text(changes, "key"));
}

static int
edit_server(struct model_servers *config, json_t *file, const json_t *changes, struct error *err)
{
	const char *name = json_get_text(changes, "name");
	json_t *active = json_object_get(file, "active");

	if (!json_get_bool(changes, "replace", true) && overwrites(config, file, changes))
		return error_set(err, ERR_NAME_TAKEN,
		    "a model server is already named \"%s\"; choose another name, or remove that one first",
		    name);
	if (json_get_text(changes, "url") != NULL) {
		char *url = model_servers_base_url(json_get_text(changes, "url"));
		int status = put_url(config, file, name, url, err);

		free(url);
		if (status == -1)
			return -1;
	}
	if (url_of(config, file, name) == NULL)
		return fail_unknown(name, err);
	if (json_object_get(changes, "key") != NULL)
		put_key(config, file, name, json_get_text(changes, "key"),
		    json_get_bool(changes, "store", true));
	if (json_is_true(json_object_get(changes, "active")))
		json_object_set_new(active, config->workspace, json_string(name));
	else if (json_object_get(changes, "active") != NULL &&
	    text_equal(active_name(config, file), name))
		json_object_del(active, config->workspace);
	return 0;
}

int
model_servers_set(struct model_servers *config, const json_t *changes, struct error *err)
{
	return check_changes(changes, err) == -1 ? -1 : update(config, edit_server, changes, err);
}

static int
remove_server(struct model_servers *config, json_t *file, const json_t *changes, struct error *err)
{
	const char *name = json_string_value(changes), *workspace;
	json_t *active = json_object_get(file, "active"), *chosen;
	void *next;

	if (text_equal(name, MODEL_SERVERS_DEFAULT))
		return error_set(err, ERR_BAD_REQUEST,
		    "\"%s\" is the server of --model-url, and cannot be removed", name);
	if (url_of(config, file, name) == NULL)
		return fail_unknown(name, err);
	put_key(config, file, name, NULL, false);
	json_object_del(json_object_get(file, "servers"), name);
	json_object_foreach_safe(active, next, workspace, chosen)
		if (json_equal(chosen, changes))
			json_object_del(active, workspace);
	return 0;
}

int
model_servers_remove(struct model_servers *config, const char *name, struct error *err)
{
	json_t *changes = json_text(name != NULL ? name : "");
	int status = update(config, remove_server, changes, err);

	json_decref(changes);
	return status;
}

char *
model_servers_effort(const struct model_servers *config, const char *model)
{
	struct error ignored;
	json_t *file = load(config, &ignored);
	char *level = xstrdup_or_null(json_get_text(json_object_get(file, "efforts"), model));

	json_decref(file);
	return level;
}

static int
edit_efforts(struct model_servers *config UNUSED, json_t *file, const json_t *changes,
    struct error *err UNUSED)
{
	return json_object_update(json_object_get(file, "efforts"), (json_t *)changes);
}

int
model_servers_set_effort(
    struct model_servers *config, const char *model, const char *level, struct error *err)
{
	json_t *changes = json_build("{s:s}", model, level);
	int status = update(config, edit_efforts, changes, err);

	json_decref(changes);
	return status;
}
