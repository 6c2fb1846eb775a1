#include "cli/args/options.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "lib/http/url.h"
#include "lib/os/path.h"
#include "lib/text.h"

#define HUB "hub up"
#define AGENT "agent up"
#define YEAR_S (366 * 86400)

/* clang-format off */
const struct option_spec options[] = {
	{ "port", HUB, OPTION_INTEGER, "N", "the hub's port (default: that of --hub)",
	  .in_config = true, .max = 65535 },
	{ "remote", HUB, OPTION_TEXT, "HOST:PORT", "also listen here, for callers with a token",
	  .in_config = true },
	{ "policy", HUB " policy doctor", OPTION_PATH, "FILE",
	  "the rules (default: policy.yaml beside signalbox.yaml, or the built-in ones)",
	  .in_config = true },
	{ "proxy", HUB " doctor", OPTION_PATHS, "FILE", "serve this file's backend under its rules; repeatable",
	  .in_config = true },
	{ "confirm_timeout", HUB, OPTION_NUMBER, "S", "deny what is not approved in this time", "300",
	  .in_config = true, .min = 0.001, .max = YEAR_S },
	{ "call_timeout", HUB, OPTION_NUMBER, "S", "how long an agent may take, on top of a call's own wait",
	  "30", .in_config = true, .min = 0.001, .max = YEAR_S },
	{ "stale_after", HUB, OPTION_NUMBER, "S", "hide a workspace that is silent for this long", "90",
	  .in_config = true, .min = 0.001, .max = YEAR_S },
	{ "pending_after", HUB, OPTION_NUMBER, "S", "tell a held MCP call that it is still pending", "50",
	  .in_config = true, .min = 0.001, .max = YEAR_S },
	{ "require_token", HUB, OPTION_SWITCH, NULL, "demand a token of local callers too",
	  .in_config = true },
	{ "notify", HUB, OPTION_CHOICE, "on|off", "announce approvals through notify-send", "on",
	  .in_config = true },
	{ "audit_days", HUB, OPTION_NUMBER, "N", "keep audit entries this many days", "90",
	  .in_config = true, .min = 0.00001, .max = 36500 },
	{ "audit_rows", HUB, OPTION_INTEGER, "N", "and at most this many", "1000000",
	  .in_config = true, .min = 100, .max = 1e12 },

	{ "name", AGENT, OPTION_TEXT, "NAME", "the workspace's name (default: the folder's)" },
	{ "port", "agent", OPTION_INTEGER, "N", "the agent's own port (default: any free one)",
	  .max = 65535 },
	{ "listen", "agent", OPTION_TEXT, "HOST", "the agent's own address", "127.0.0.1" },
	{ "url", "agent", OPTION_URL, "URL", "where the hub reaches the agent, if not at that address" },
	{ "heartbeat", AGENT, OPTION_NUMBER, "S", "time between heartbeats", "30",
	  .in_config = true, .min = 0.01, .max = YEAR_S },
	{ "sandbox", AGENT, OPTION_CHOICE, "auto|on|off", "confine commands; `on` refuses to run without",
	  "auto", .in_config = true },
	{ "sandbox_writable", AGENT, OPTION_PATHS, "DIR", "let commands write here too; repeatable",
	  .in_config = true },
	{ "sandbox_readable", AGENT, OPTION_PATHS, "PATH", "let contained commands read this too; repeatable",
	  .in_config = true },
	{ "sandbox_public_ports", AGENT, OPTION_SWITCH, NULL, "let other hosts reach contained servers",
	  .in_config = true },
	{ "skills_dir", AGENT, OPTION_PATH, "DIR", "your skills (default: ~/.agents/skills)",
	  .variable = "SIGNALBOX_SKILLS_DIR", .in_config = true },
	{ "memory_file", AGENT, OPTION_PATH, "FILE", "a memory.json to import once",
	  .variable = "SIGNALBOX_MEMORY_FILE", .in_config = true },
	{ "searxng_url", AGENT, OPTION_URL, "URL", "search the web through this SearXNG",
	  .variable = "SIGNALBOX_SEARXNG_URL", .in_config = true },
	{ "duckduckgo_url", AGENT, OPTION_URL, "URL", "another address for DuckDuckGo",
	  .variable = "SIGNALBOX_DUCKDUCKGO_URL", .in_config = true },
	{ "bing_url", AGENT, OPTION_URL, "URL", "another address for Bing",
	  .variable = "SIGNALBOX_BING_URL", .in_config = true },
	{ "google_url", AGENT, OPTION_URL, "URL", "another address for Google",
	  .variable = "SIGNALBOX_GOOGLE_URL", .in_config = true },
	{ "baidu_url", AGENT, OPTION_URL, "URL", "another address for Baidu",
	  .variable = "SIGNALBOX_BAIDU_URL", .in_config = true },
	{ "model_url", AGENT " doctor", OPTION_URL, "URL", "the chat's OpenAI-compatible server (default: LM Studio's)",
	  .in_config = true },
	{ "model", AGENT, OPTION_TEXT, "ID", "the chat's model", .in_config = true },
	{ "default_agent", AGENT, OPTION_TEXT, "NAME", "the agent that a new chat begins with", "build",
	  .in_config = true },
	{ "default_effort", AGENT, OPTION_CHOICE, "auto|off|on|low|medium|high",
	  "how hard a model thinks, until /effort sets it", "auto", .in_config = true },
	{ "ensure_context", AGENT, OPTION_CHOICE, "on|off", "reload an LM Studio model that has too little context",
	  "on", .in_config = true },
	{ "min_context", AGENT, OPTION_INTEGER, "N", "the tokens of context to load a model with", "32768",
	  .in_config = true, .min = 256, .max = 1e8 },
	{ "gpu_offload", AGENT, OPTION_TEXT, "SHARE", "load through lms, with max, off or 0 to 1 on the GPU",
	  .in_config = true },
	{ "health_check", AGENT, OPTION_NUMBER, "S", "time between checks of the model server, while someone looks",
	  "30", .in_config = true, .min = 0.01, .max = 600 },
	{ "undo", AGENT, OPTION_CHOICE, "on|off", "take the snapshots that /undo needs", "on", .in_config = true },
	{ "undo_history", AGENT, OPTION_INTEGER, "MIB", "disk space for earlier versions of files", "256",
	  .in_config = true, .min = 1, .max = 1e6 },
	{ "mcp_servers", AGENT, OPTION_TREE, .in_config = true, .no_flag = true },
	{ "grace", AGENT, OPTION_NUMBER, "S", "for editors: end this long after the last window lets go",
	  .max = YEAR_S },
	{ "agent_port", "up", OPTION_INTEGER, "N", "with --detach: the agent's own port", .max = 65535 },
	{ "detach", "up", OPTION_SWITCH, NULL, "leave them running in the background, and return" },
	{ "hub_only", "up", OPTION_SWITCH },
	{ "for_client", "up", OPTION_SWITCH },
	{ "config_dir", "hub agent up hook", OPTION_PATH },
	{ "quiet", "hub agent", OPTION_SWITCH, NULL, "log only what is wrong" },

	{ "chat", "chat", OPTION_TEXT, "ID", "go on with this chat" },
	{ "resume", "chat", OPTION_SWITCH, NULL, "go on with your latest chat" },
	{ "list", "chat", OPTION_SWITCH, NULL, "list the chats" },
	{ "agent", "chat", OPTION_TEXT, "NAME", "build, plan, or one that the workspace defines" },
	{ "mode", "chat", OPTION_CHOICE, "auto|manual|bypass", "ask as the policy says, always, or only to leave containment" },
	{ "model", "chat", OPTION_TEXT, "ID", "the model" },
	{ "effort", "chat", OPTION_CHOICE, "auto|off|on|low|medium|high", "how hard it thinks" },
	{ "file", "chat", OPTION_PATHS, "FILE", "attach a text file or an image; repeatable" },
	{ "queue", "chat", OPTION_SWITCH, NULL, "if the chat is at work, wait for it rather than steer it" },
	{ "thinking", "chat", OPTION_CHOICE, "on|off", "show the model's thinking", "on", .in_config = true },

	{ "uncontained", "run", OPTION_SWITCH, NULL, "ask to run it with your keys and the network" },

	{ "tell_cwd", "exec", OPTION_SWITCH, NULL, "write the folder in which it ended to descriptor 3" },

	{ "proposed", "approve", OPTION_SWITCH, NULL, "remember what follows \"always covers\" on the card" },
	{ "always", "approve", OPTION_SWITCH, NULL, "remember exactly this call, in this repository" },
	{ "prefix", "approve", OPTION_TEXT, "WORDS", "remember every command that starts with these words" },
	{ "everywhere", "approve", OPTION_SWITCH, NULL, "remember it in every workspace" },
	{ "for", "approve", OPTION_DURATION, "DURATION", "remember it only this long, such as 90s, 30m, 2h or 7d" },
	{ "reason", "deny", OPTION_TEXT, "TEXT", "tell the caller why, or what to do instead" },

	{ "tool", "policy", OPTION_TEXT, "TOOL", "explain: the tool", "terminal_exec" },
	{ "workspace", "policy", OPTION_TEXT, "NAME", "explain: judge paths in this workspace" },
	{ "caller", "policy", OPTION_TEXT, "NAME", "explain: judge it for this caller", "local" },
	{ "client", "policy", OPTION_TEXT, "NAME", "explain: judge it as a call of this client's own tool" },
	{ "limit", "policy", OPTION_INTEGER, "N", "replay, suggest: how many of the latest calls", "10000",
	  .min = 1, .max = 1e12 },
	{ "team", "policy", OPTION_SWITCH, NULL, "init: write this repository's .signalbox/policy.yaml" },

	{ "workspace", "audit", OPTION_TEXT, "NAME", "only this workspace's calls" },
	{ "caller", "audit", OPTION_TEXT, "NAME", "only this caller's" },
	{ "client", "audit", OPTION_TEXT, "NAME", "only those of this client's own tools, such as claude" },
	{ "session", "audit", OPTION_TEXT, "ID", "only this conversation's" },
	{ "tool", "audit", OPTION_TEXT, "TOOL", "only this tool's" },
	{ "verdict", "audit", OPTION_CHOICE, "allow|confirm|deny", "only those with this verdict" },
	{ "outcome", "audit", OPTION_CHOICE, "done|not_sent|unknown", "only those that ended so" },
	{ "before", "audit", OPTION_INTEGER, "ID", "only those before this entry", .max = 9e15 },
	{ "limit", "audit", OPTION_INTEGER, "N", "how many of the latest", "50", .min = 1, .max = 1000 },
	{ "follow", "audit", OPTION_SWITCH, NULL, "then print each call as it ends" },

	{ "workspace", "token", OPTION_TEXT, "GLOB", "add: it sees only workspaces with such a name" },
	{ "backend", "token", OPTION_TEXT, "NAME", "add: it opens only this backend's path" },
	{ "agent", "token", OPTION_SWITCH, NULL, "add: it may also register workspaces" },

	{ "hooks", "setup", OPTION_SWITCH, NULL, "send the client's own tools through the gate" },
	{ "remove", "setup", OPTION_SWITCH, NULL, "take out what setup added; with --hooks, only those" },
	{ "http", "setup", OPTION_SWITCH, NULL, "connect to a running hub's URL, instead of starting one" },
	{ "print", "open", OPTION_SWITCH, NULL, "print the link alone, and open no browser" },
	{ "print", "setup", OPTION_SWITCH, NULL, "print the entry or the hooks, and write nothing" },

	{ "hook_timeout", "hook", OPTION_NUMBER, "S", "deny when the hub gives no sign of life for this long",
	  "10", .in_config = true, .min = 0.01, .max = 3600 },

	{ "hub", NULL, OPTION_URL, "URL", "the hub (default: http://localhost:9876)",
	  .variable = "SIGNALBOX_HUB", .in_config = true },
	{ "state_dir", NULL, OPTION_PATH, "DIR", "the state folder (default: ~/.local/state/signalbox)",
	  .variable = "SIGNALBOX_STATE_DIR", .in_config = true },
	{ "token_file", NULL, OPTION_PATH, "FILE", "holds the token to send; or set SIGNALBOX_TOKEN",
	  .in_config = true },
	{ "config", NULL, OPTION_PATH, "FILE", "the settings (default: ~/.config/signalbox/signalbox.yaml)" },
	{ "json", NULL, OPTION_SWITCH, NULL, "print JSON instead of tables" },
	{ 0 },
};
/* clang-format on */

/* Where `word` stands in a list with that separator, or NULL. */
static const char *
find_word(const char *list, const char *separator, const char *word)
{
	for (size_t length; *list != '\0'; list += length + (list[length] != '\0')) {
		length = strcspn(list, separator);
		if (length == strlen(word) && strncasecmp(list, word, length) == 0)
			return list;
	}
	return NULL;
}

bool
option_applies(const struct option_spec *option, const char *command)
{
	return option->commands == NULL || find_word(option->commands, " ", command) != NULL;
}

bool
option_is_named(const struct option_spec *option, const char *name, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (option->key[i] == '\0' ||
		    option->key[i] != (name[i] == '-' ? '_' : tolower((unsigned char)name[i])))
			return false;
	return option->key[length] == '\0';
}

char *
option_flag(const struct option_spec *option)
{
	char *flag = xasprintf("--%s", option->key);

	for (char *underscore = flag; (underscore = strchr(underscore, '_')) != NULL;)
		*underscore = '-';
	return flag;
}

static const char *
on_or_off(const char *text)
{
	if (find_word("true|yes|on", "|", text) != NULL)
		return "on";
	return find_word("false|no|off", "|", text) != NULL ? "off" : NULL;
}

static json_t *
read_choice(const struct option_spec *option, const char *text, struct error *err)
{
	const char *word = on_or_off(text) != NULL ? on_or_off(text) : text;
	const char *found = find_word(option->value, "|", word);

	if (found == NULL)
		error_set(err, ERR_BAD_REQUEST, "must be %s, not \"%.100s\"", option->value, text);
	return found != NULL ? json_stringn(found, strlen(word)) : NULL;
}

static json_t *
read_number(const struct option_spec *option, const char *text, struct error *err)
{
	bool whole = option->kind == OPTION_INTEGER;
	double number;

	if (text_to_number(text, &number) && number >= option->min && number <= option->max &&
	    (!whole || number == floor(number)))
		return whole ? json_integer((json_int_t)number) : json_real(number);
	error_set(err, ERR_BAD_REQUEST, "must be a %snumber%s from %.15g to %.15g, not \"%.100s\"",
	    whole ? "whole " : "", text_equal(option->value, "S") ? " of seconds" : "", option->min,
	    option->max, text);
	return NULL;
}

json_int_t
option_duration_s(const char *text)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = { { "", 1 }, { "s", 1 }, { "m", 60 }, { "h", 3600 }, { "d", 86400 } };
	size_t length = strspn(text, "0123456789.");
	char *digits = xstrndup(text, length);
	double count, seconds = 0;

	for (size_t i = 0; i < COUNT_OF(units); i++)
		if (strcasecmp(text + length, units[i].name) == 0 && text_to_number(digits, &count))
			seconds = count * units[i].seconds;
	free(digits);
	return seconds >= 1 && seconds <= YEAR_S ? llround(seconds) : 0;
}

static json_t *
read_duration(const char *text, struct error *err)
{
	if (option_duration_s(text) > 0)
		return json_integer(option_duration_s(text));
	error_set(err, ERR_BAD_REQUEST,
	    "must be a time from 1s to 366d, such as 30m, 2h or 7d, not \"%.100s\"", text);
	return NULL;
}

static json_t *
read_url(const char *text, struct error *err)
{
	size_t length = strlen(text);
	struct url url;

	if (url_parse(text, &url, err) == -1) {
		error_set(err, ERR_BAD_REQUEST,
		    "must be a URL that starts with http:// or https://, not \"%.100s\"", text);
		return NULL;
	}
	while (text[length - 1] == '/')
		length--;
	return json_bytes(text, length);
}

static json_t *
read_value(const struct option_spec *option, const char *text, const char *base, struct error *err)
{
	if (*text == '\0' || !utf8_valid(text, strlen(text))) {
		error_set(err, ERR_BAD_REQUEST, "must be UTF-8 text, and not empty");
		return NULL;
	}
	switch (option->kind) {
	case OPTION_SWITCH:
		if (on_or_off(text) != NULL)
			return json_boolean(text_equal(on_or_off(text), "on"));
		error_set(err, ERR_BAD_REQUEST, "must be true or false, not \"%.100s\"", text);
		return NULL;
	case OPTION_CHOICE:
		return read_choice(option, text, err);
	case OPTION_INTEGER:
	case OPTION_NUMBER:
		return read_number(option, text, err);
	case OPTION_DURATION:
		return read_duration(text, err);
	case OPTION_URL:
		return read_url(text, err);
	case OPTION_PATH:
	case OPTION_PATHS: {
		char *path = path_absolute(text, base, path_home());
		json_t *value = json_text(path);
		free(path);
		return value;
	}
	default:
		return json_string(text);
	}
}

int
option_store(const struct option_spec *option, const char *text, const char *base, json_t *settings,
    struct error *err)
{
	json_t *value = read_value(option, text, base, err);

	if (value == NULL)
		return -1;
	if (option->kind != OPTION_PATHS)
		json_object_set_new(settings, option->key, value);
	else if (json_object_get(settings, option->key) != NULL)
		json_array_append_new(json_object_get(settings, option->key), value);
	else
		json_object_set_new(settings, option->key, json_build("[o]", value));
	return 0;
}
