/*
 * What each client's tools amount to. In the cases ` stands for a double quote, and ^ for the
 * scratch folder, which is the home folder and holds the project ^/p.
 */
#include <string.h>

#include "cli/hook/clients/client.h"
#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/tools/arguments.h"
#include "protocol/tools/servers.h"
#include "tests/unit/scratch.h"
#include "tests/unit/unit.h"

#define PATCH(lines) "*** Begin Patch\\n" lines "\\n*** End Patch"
#define TURN(type) \
	"{`type`:`turn_context`,`payload`:{`cwd`:`^/p`,`sandbox_policy`:{`type`:`" type "`}}}\n"
#define MODE(name) "{`type`:`session.mode_changed`,`data`:{`newMode`:`" name "`}}\n"
#define PATCH_LINE "cd sub && apply_patch <<'EOF'\\n" PATCH("*** Delete File: a") "\\nEOF\\n"

struct tool_case {
	const char *tool, *arguments;
	const char *calls; /* or "!" and a part of the error */
	const char *more;  /* members of the payload */
};

static const char *home;

static char *
filled(const char *text)
{
	struct buf out = { 0 };

	for (; *text != '\0'; text++) {
		if (*text == '^')
			buf_puts(&out, home);
		else
			buf_append(&out, *text == '`' ? "\"" : text, 1);
	}
	return buf_take(&out);
}

static json_t *
parsed(const char *text)
{
	struct error err;
	char *whole = filled(text);
	json_t *value = json_parse(whole, strlen(whole), &err);

	if (value == NULL)
		fail_msg("%s: %s", whole, err.message);
	free(whole);
	return value;
}

static void
put(const char *path, const char *text)
{
	char *whole = path_join(home, path), *folder = path_parent(whole), *contents = filled(text);
	struct error err;

	assert_int_equal(file_make_folders(folder, 0700, &err), 0);
	assert_int_equal(file_replace(whole, contents, strlen(contents), 0600, &err), 0);
	free(contents);
	free(folder);
	free(whole);
}

static int
set_up(void **folder)
{
	static const char *const unset[] = { "CLAUDE_PROJECT_DIR", "CLAUDE_CONFIG_DIR",
		"CODEX_HOME", "CLAUDE_CODE_TMPDIR", "COPILOT_HOME", "COPILOT_PROJECT_DIR",
		"GEMINI_CLI_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME" };
	int status = enter_scratch(folder);

	home = *folder;
	for (size_t i = 0; i < COUNT_OF(unset); i++)
		unsetenv(unset[i]);
	setenv("HOME", home, 1);
	setenv("TMPDIR", home, 1);
	put("p/a", "");
	put("p/sub/deep/only", "");
	put("p/sub/twice", "");
	put("p/sub/deep/twice", "");
	put("other/inner/key", "");
	put(".claude/projects/x/memory/MEMORY.md", "");
	put("claude-1/x/s/scratchpad/note", "");
	put("writes.jsonl",
	    TURN("read-only")
		TURN("workspace-write") "{`type`:`event_msg`,`payload`:" TURN("read-only"));
	put("reads.jsonl", TURN("workspace-write") TURN("read-only") "{`type`:`turn_context`,`pay");
	put("line.jsonl",
	    "{`type`:`response_item`,`payload`:{`name`:`exec_command`,`call_id`:`c1`,`arguments`:"
	    "`{\\`cmd\\`:\\`apply_patch <<E\\\\n*** Delete File: a\\\\nE\\`}`}}\n"
	    "{`type`:`response_item`,`payload`:{`name`:`exec_command`,`call_id`:`c2`,`arguments`:"
	    "`{\\`cmd\\`:\\`ls\\`}`}}\n"
	    "{`type`:`response_item`,`payload`:{`call_id`:`c2`,`output`:``}}\n");
	put("empty.jsonl", "");
	put(".copilot/session-state/plans/events.jsonl", MODE("interactive") MODE("plan"));
	put(".copilot/session-state/s/events.jsonl", MODE("plan") MODE("interactive"));
	return status + symlink("../other/inner", "p/link") +
	    symlink("../../../../other", "claude-1/x/s/scratchpad/out") +
	    link("other/inner/key", "claude-1/x/s/scratchpad/hard");
}

static void
set_first(json_t *payload, const char *names, json_t *value)
{
	json_object_setn_new(payload, names, strcspn(names, "|"), value);
}

static json_t *
payload_for(const struct hook_client *client, const struct tool_case *test)
{
	char *members = xasprintf("{%s}", test->more != NULL ? test->more : "");
	json_t *payload = json_object(), *more = parsed(members);

	set_first(payload, client->fields.session, json_string("s"));
	set_first(payload, client->fields.cwd, parsed("`^/p`"));
	set_first(payload, client->fields.tool, json_string(test->tool));
	set_first(payload, client->fields.arguments, parsed(test->arguments));
	json_object_update_new(payload, more);
	free(members);
	return payload;
}

static void
append_value(struct buf *out, const char *label, const char *text)
{
	if (text_starts_with(text, home))
		buf_printf(out, " %s^%s", label, text + strlen(home));
	else if (text != NULL)
		buf_printf(out, " %s%s", label, text);
}

/* Every call must also pass its tool's declaration. */
static char *
describe(const struct hook_event *event)
{
	struct buf out = { 0 };
	struct error err;
	json_t *call;
	size_t i;

	json_array_foreach(event->calls, i, call) {
		const char *name = json_get_text(call, "tool");
		const json_t *arguments = json_object_get(call, "arguments");

		buf_printf(&out, "%s%s", i > 0 ? "; " : "",
		    name + (text_starts_with(name, "agent_") ? 6 : 0));
		if (is_server_tool(name))
			continue;
		json_t *checked = arguments_check(catalog_find(name), arguments, &err);
		if (checked == NULL)
			fail_msg("%s: %s", name, err.message);
		json_decref(checked);
		for (const char *const *key = NAMES("path", "working_directory", "host", "glob");
		     *key != NULL; key++)
			append_value(&out, "", json_get_text(arguments, *key));
		buf_puts(&out, json_get_bool(call, "names_only", false) ? " +names" : "");
		buf_puts(&out, json_get_bool(call, "reads_ignored", false) ? " +ignored" : "");
		buf_puts(&out, json_object_get(call, "preview") != NULL ? " +preview" : "");
	}
	buf_puts(&out, event->can_wrap ? " +wrap" : "");
	if (event->approves != (json_array_size(event->calls) > 0))
		buf_puts(&out, event->approves ? "+quiet" : " +its prompt");
	return buf_take(&out);
}

static void
check(const struct hook_client *client, const struct tool_case *cases)
{
	int failures = 0;

	for (const struct tool_case *test = cases; test->tool != NULL; test++) {
		json_t *payload = payload_for(client, test);
		struct hook_event event;
		struct error err;
		bool failed = hook_event_read(client, payload, &event, &err) == -1;
		char *found = failed ? xstrdup(err.message) : describe(&event);

		if (test->calls[0] == '!' ? !failed || strstr(found, test->calls + 1) == NULL
					  : !text_equal(found, test->calls)) {
			print_error("%s %s\n  wanted %s\n  found  %s\n", test->tool,
			    test->arguments, test->calls, found);
			failures++;
		}
		free(found);
		hook_event_clear(&event);
		json_decref(payload);
	}
	assert_int_equal(failures, 0);
}

/* clang-format off */
#define IN_X "`transcript_path`:`^/.claude/projects/x/s.jsonl`"
#define PLAN "`permission_mode`:`plan`"
#define SERVER(name, source) "`mcp_server`:{`name`:`" name "`,`source`:`" source "`}"

static const struct tool_case claude_cases[] = {
	{ "Bash", "{`command`:`ls`}", "execute_command ^/p +wrap" },
	{ "Bash", "{`command`:[`ls`]}", "!\"command\" is a string" },
	{ "Bash", "{`command`:`ls\\u0000; x`}", "!NUL" },
	{ "Bash", "7", "!no object of arguments" },
	{ "Bash", "{`command`:`ls`}", "!working folder", "`cwd`:`p`" },
	{ "Monitor", "{`command`:`tail -f x`}", "execute_command ^/p +wrap" },
	{ "Monitor", "{`ws`:{`url`:`wss://a.example/x`}}", "network_connect a.example:443" },
	{ "PowerShell", "{`command`:`ls`}", "claude__PowerShell" },
	{ "Read", "{`file_path`:` ~/x `}", "read_file ^/x" },
	{ "Read", "{`file_path`:`sub/./../a`}", "read_file ^/p/a" },
	{ "Read", "{`file_path`:`link/../a`}", "read_file ^/p/a; read_file ^/p/link/../a" },
	{ "Read", "{}", "!\"file_path\"" },
	{ "Write", "{`file_path`:`a`}", "!\"content\"" },
	{ "Edit", "{`file_path`:`a`,`old_string`:``,`new_string`:`x`}", "write_file ^/p/a" },
	{ "Edit", "{`file_path`:`a`,`old_string`:`\\u0000`,`new_string`:``}", "edit_file ^/p/a +preview" },
	{ "MultiEdit", "{`file_path`:`a`,`edits`:[{`file_path`:`b`,`old_string`:`x`,`new_string`:`y`}]}", "edit_file ^/p/a +preview" },
	{ "MultiEdit", "{`file_path`:`a`,`edits`:[]}", "!a list of edits" },
	{ "NotebookEdit", "{`notebook_path`:`n`,`new_source`:``}", "edit_file ^/p/n +preview" },
	{ "Grep", "{`pattern`:`a\\nb`}", "search ^/p" },
	{ "Grep", "{`pattern`:`a`,`type`:`go`,`path`:`sub`}", "search ^/p/sub *.go" },
	{ "Grep", "{`pattern`:`a`,`type`:`go`,`glob`:`*.env`}", "search ^/p *.env" },
	{ "Grep", "{`path`:`sub`}", "!\"pattern\"" },
	{ "Glob", "{`pattern`:`^/other/*/k*`}", "search ^/other */k* +names +ignored" },
	{ "Glob", "{`pattern`:`../../other/**`,`path`:`sub`}", "search ^/other ** +names +ignored" },
	{ "Glob", "{`pattern`:`*/../../*`}", "!where the glob" },
	{ "Glob", "{`pattern`:`{a,/etc}/*`}", "!where the glob" },
	{ "WebFetch", "{`url`:`https://A.example./a b`}", "network_connect a.example:443" },
	{ "WebFetch", "{`url`:`http://[::1]:81`}", "network_connect [::1]:81" },
	{ "WebFetch", "{`url`:`https://a.example@b.example/`}", "network_connect b.example:443" },
	{ "WebFetch", "{`url`:`https://a.example\\\\@b.example/`}", "!cannot tell where" },
	{ "WebFetch", "{`url`:`file:///etc/hosts`}", "!cannot tell where" },
	{ "WebSearch", "{`query`:`q`}", "web_search" },
	{ "TodoWrite", "{}", "" },
	{ "ExitWorktree", "{`action`:`keep`}", "" },
	{ "ExitWorktree", "{`action`:`remove`}", "claude__ExitWorktree" },
	{ "Read", "{`file_path`:`~/.claude/skills/a/.env`}", "read_file ^/.claude/skills/a/.env" },
	{ "Read", "{`file_path`:`b`}", "read_file ^/.claude/skills/a/b", "`cwd`:`^/.claude/skills/a`" },
	{ "mcp__a__b__c", "{}", "a__b__c" },
	{ "mcp__signalbox__agent_search", "{}", "+quiet", SERVER("signalbox", "user") },
	{ "mcp__signalbox__git__log", "{}", "+quiet", SERVER("signalbox", "user") },
	{ "mcp__signalbox__other", "{}", "signalbox__other", SERVER("signalbox", "user") },
	{ "mcp__signalbox__agent_search", "{}", "signalbox__agent_search", SERVER("signalbox", "project") },
	{ "mcp__signalbox__a__b", "{}", "signalbox__a__b", SERVER("signalbox__a", "user") },
	{ "Bash", "{`command`:`ls`}", "execute_command ^/p +its prompt", PLAN },
	{ "Write", "{`file_path`:`a`,`content`:``}", "write_file ^/p/a +its prompt", PLAN },
	{ "Read", "{`file_path`:`a`}", "read_file ^/p/a", PLAN },
	{ "mcp__signalbox__agent_write_file", "{}", "", PLAN "," SERVER("signalbox", "user") },
	{ "Write", "{`file_path`:`~/.claude/projects/x/memory/new.md`,`content`:``}", "", IN_X },
	{ "Grep", "{`pattern`:`a`,`path`:`~/.claude/projects/x/memory`}", "", IN_X },
	{ "Write", "{`file_path`:`~/.claude/plans/a.md`,`content`:``}", "" },
	{ "Read", "{`file_path`:`~/.claude/skills/a/SKILL.md`}", "" },
	{ "Read", "{`file_path`:`^/claude-1/x/s/scratchpad/note`}", "", IN_X },
	{ "Read", "{`file_path`:`^/claude-1/x/s/scratchpad/out/inner/new`}", "read_file ^/claude-1/x/s/scratchpad/out/inner/new", IN_X },
	{ "Read", "{`file_path`:`^/claude-1/x/s/scratchpad/hard`}", "read_file ^/claude-1/x/s/scratchpad/hard", IN_X },
	{ "Write", "{`file_path`:`~/.claude/skills/a/SKILL.md`,`content`:``}", "write_file ^/.claude/skills/a/SKILL.md" },
	{ "Write", "{`file_path`:`~/.claude/plans/../settings.json`,`content`:``}", "write_file ^/.claude/settings.json" },
	{ "Read", "{`file_path`:`~/.claude/projects/y/memory/a.md`}", "read_file ^/.claude/projects/y/memory/a.md", IN_X },
	{ "Grep", "{`pattern`:`a`,`path`:`~/.claude/projects/x`}", "search ^/.claude/projects/x", IN_X },
	{ 0 },
};

static const struct tool_case codex_cases[] = {
	{ "Bash", "{`command`:`ls`}", "execute_command ^/p +wrap", "`transcript_path`:`^/writes.jsonl`" },
	{ "Bash", "{`command`:`ls`}", "execute_command ^/p +its prompt", "`transcript_path`:`^/reads.jsonl`" },
	{ "apply_patch", "{`command`:`" PATCH("*** Add File: ~/b\\n+b\\n*** Delete File: ../c") "`}", "write_file ^/p/~/b +preview; write_file ^/c +preview" },
	{ "apply_patch", "{`command`:`" PATCH("*** Update File: a\\n*** Move to: .envrc") "`}", "edit_file ^/p/a +preview; read_file ^/p/a; write_file ^/p/.envrc +preview" },
	{ "apply_patch", "{`command`:`x`}", "!names no file" },
	{ "Bash", "{`command`:`" PATCH_LINE "`}", "write_file ^/p/sub/a +preview" },
	{ "Bash", "{`command`:`" PATCH_LINE "id\\nEOF`}", "execute_command ^/p +wrap" },
	{ "Bash", "{`command`:`id; " PATCH_LINE "`}", "execute_command ^/p +wrap" },
	{ "Bash", "{`command`:`apply_patch <<E\\n*** Add File: a\\n+$(id)\\nE`}", "!would expand" },
	{ "apply_patch", "{`command`:`*** Delete File: a`}", "", "`transcript_path`:`^/line.jsonl`,`parent_tool_use_id`:`c1`" },
	{ "apply_patch", "{`command`:`*** Delete File: b`}", "write_file ^/p/b +preview", "`transcript_path`:`^/line.jsonl`,`parent_tool_use_id`:`c1`" },
	{ "multi_agent_v1wait_agent", "{}", "" },
	{ "collaborationother", "{}", "codex__collaborationother" },
	{ "write_stdin", "{`chars`:`id`}", "codex__write_stdin" },
	{ "mcp__signalbox__agent_search", "{}", "" },
	{ 0 },
};

#define REPLACE(path) "{`file_path`:`" path "`,`old_string`:`x`,`new_string`:`y`}"
#define CONTEXT(how) "`mcp_context`:{`server_name`:`signalbox`,`tool_name`:`agent_search`," how "}"

static const struct tool_case gemini_cases[] = {
	{ "run_shell_command", "{`command`:`ls`,`dir_path`:`sub`}", "execute_command ^/p/sub +wrap" },
	{ "run_shell_command", "{`command`:`ls`,`dir_path`:`link/..`}", "!one meaning" },
	{ "run_shell_command", "{`command`:`ls`,`dir_path`:1}", "!\"dir_path\"" },
	{ "read_file", "{`file_path`:`%2eenv`}", "read_file ^/p/%2eenv; read_file ^/p/.env" },
	{ "read_file", "{`file_path`:`@.env`}", "read_file ^/p/@.env; read_file ^/p/.env" },
	{ "replace", REPLACE("a"), "edit_file ^/p/a" },
	{ "replace", REPLACE("only"), "edit_file ^/p/sub/deep/only" },
	{ "replace", REPLACE("twice"), "!the whole path" },
	{ "read_many_files", "{`include`:[`a`,`sub`,`*.c`,`../other/*`,`@(x|y)`]}", "read_file ^/p/a; search ^/p/sub; search ^/p *.c; search ^/other *; search ^/p" },
	{ "read_many_files", "{`include`:[`*`],`file_filtering_options`:{`respect_git_ignore`:false}}", "search ^/p * +ignored" },
	{ "read_many_files", "{`include`:[1]}", "!\"include\"" },
	{ "grep_search", "{`pattern`:`a`,`no_ignore`:true,`names_only`:true}", "search ^/p +ignored" },
	{ "list_directory", "{`dir_path`:`..`}", "search ^ +names" },
	{ "web_fetch", "{`prompt`:`See https://a.example, (http://b.example:81/x).`}", "network_connect a.example:443; network_connect b.example:81" },
	{ "web_fetch", "{`prompt`:`https://a.example\\u00a0@b.example`}", "network_connect a.example:443" },
	{ "web_fetch", "{`prompt`:`https:a.example/https://b.example`}", "!cannot tell where" },
	{ "web_fetch", "{`url`:`http://a.example`,`prompt`:`http://b.example`}", "network_connect a.example:80; network_connect b.example:80" },
	{ "web_fetch", "{`prompt`:`the news`}", "gemini__web_fetch" },
	{ "mcp_signalbox_agent_search", "{}", "", CONTEXT("`command`:`signalbox`") },
	{ "mcp_signalbox_agent_search", "{}", "signalbox__agent_search", CONTEXT("`command`:`./signalbox`") },
	{ "mcp_signalbox_agent_search", "{}", "signalbox__agent_search", CONTEXT("`url`:`https://a.example/mcp`") },
	{ "write_file", "{`file_path`:`^/.gemini/tmp/p/s/plans/a.md`,`content`:``}", "", "`transcript_path`:`^/.gemini/tmp/p/chats/s.jsonl`" },
	{ 0 },
};

static const struct tool_case opencode_cases[] = {
	{ "bash", "{`command`:`ls`,`workdir`:`..`}", "execute_command ^ +wrap" },
	{ "grep", "{`pattern`:`a`,`path`:`sub/twice`}", "search ^/p/sub/twice; search ^/p/sub" },
	{ "read", "{`filePath`:`^/.local/share/opencode/tool-output/t`}", "" },
	{ "read", "{`filePath`:`^/.local/share/opencode/auth.json`}", "read_file ^/.local/share/opencode/auth.json" },
	{ "signalbox_agent_search", "{}", "" },
	{ "novel", "{}", "opencode__novel" },
	{ 0 },
};

static const struct tool_case copilot_cases[] = {
	{ "bash", "`{\\`command\\`:\\`ls\\`}`", "execute_command ^/p +wrap" },
	{ "bash", "`{\\`command\\`:`", "!no object of arguments" },
	{ "bash", "{`command`:`ls`}", "execute_command ^/p +its prompt", "`parentAgentId`:`plans`" },
	{ "write_bash", "{`input`:`id`}", "copilot__write_bash" },
	{ "apply_patch", "`" PATCH("*** Delete File: a") "`", "write_file ^/p/a +preview" },
	{ "Edit", "`" PATCH("*** Delete File: a") "`", "write_file ^/p/a +preview" },
	{ "Edit", "{`path`:`a`,`old_str`:`x`,`new_str`:``,`input`:`*** Delete File: b`}", "!more than one of" },
	{ "grep", "{`pattern`:`a`,`paths`:[],`path`:`..`}", "!more than one of" },
	{ "str_replace_editor", "{`command`:`insert`,`path`:`a`}", "edit_file ^/p/a +preview" },
	{ "rg", "{`pattern`:`a`,`paths`:[`sub`,`..`]}", "search ^/p/sub; search ^" },
	{ "sql", "{`query`:`SELECT * FROM todos`}", "" },
	{ "sql", "{`query`:`ATTACH 'x' AS y`}", "copilot__sql" },
	{ "create", "{`path`:`^/.copilot/session-state/s/plan.md`,`file_text`:``}", "" },
	{ "view", "{`path`:`^/.copilot/session-state/t/plan.md`}", "read_file ^/.copilot/session-state/t/plan.md" },
	{ "view", "{`path`:`^/1-copilot-tool-output-2.txt`}", "" },
	{ 0 },
};

static const struct tool_case cursor_cases[] = {
	{ "Shell", "{`command`:`ls`,`cwd`:``}", "execute_command ^/other", "`cwd`:``,`workspace_roots`:[`^/other`]" },
	{ "Write", "{`path`:`a`,`new_string`:`x`}", "edit_file ^/p/a +preview" },
	{ "Read", "{`file_path`:`a`,`path`:`.env`}", "!more than one of" },
	{ "Read", "{`file_path`:`a`,`path`:`a`}", "read_file ^/p/a" },
	{ "WriteShellStdin", "{}", "cursor__WriteShellStdin" },
	{ "MCP:agent_search", "{}", "" },
	{ "echo", "`{}`", "demo__echo", "`hook_event_name`:`beforeMCPExecution`,`mcp_server_name`:`demo`" },
	{ "", "null", "execute_command ^/p", "`hook_event_name`:`beforeShellExecution`,`command`:`ls`,`tool_name`:null" },
	{ 0 },
};

static const struct tool_case vscode_cases[] = {
	{ "read_file", "{`filePath`:`file://^/p/%2eenv#L1`}", "read_file ^/p/.env" },
	{ "multi_replace_string_in_file", "{`replacements`:[{`filePath`:`a`,`oldString`:`x`,`newString`:``},{`filePath`:`b`,`oldString`:`x`,`newString`:``}]}", "edit_file ^/p/a +preview; edit_file ^/p/b +preview" },
	{ "grep_search", "{`query`:`a`,`includePattern`:`^/other/**`,`includeIgnoredFiles`:true}", "search ^/other ** +ignored" },
	{ "multi_replace_string_in_file", "{`filePath`:`a`,`replacements`:[{`filePath`:`b`,`oldString`:`x`,`newString`:``}]}", "edit_file ^/p/b +preview" },
	{ "fetch_webpage", "{`urls`:[]}", "!a URL" },
	{ "run_task", "{}", "vscode__run_task" },
	{ "mcp_signalbox_agent_search", "{}", "" },
	{ 0 },
};
/* clang-format on */

static void
maps_each_clients_tools(void **state UNUSED)
{
	check(&claude_client, claude_cases);
	check(&codex_client, codex_cases);
	check(&gemini_client, gemini_cases);
	check(&opencode_client, opencode_cases);
	check(&copilot_client, copilot_cases);
	check(&cursor_client, cursor_cases);
	check(&vscode_client, vscode_cases);
}

static void
follows_a_moved_folder(void **state UNUSED)
{
	setenv("CLAUDE_CONFIG_DIR", home, 1);
	check(&claude_client,
	    (const struct tool_case[]){ { "Read", "{`file_path`:`^/plans/a.md`}", "" },
		{ "Read", "{`file_path`:`^/.claude/plans/a.md`}",
		    "read_file ^/.claude/plans/a.md" },
		{ 0 } });
	unsetenv("CLAUDE_CONFIG_DIR");
}

static void
judges_what_is_too_large_for_our_tools(void **state UNUSED)
{
	char *edit =
	    xasprintf("{`file_path`:`a`,`old_string`:`x`,`new_string`:`%*s`}", (int)MIB(1) + 1, "");
	char *search = xasprintf("{`pattern`:`%5000s`,`glob`:`%2000s`}", "", "x");
	char *query = xasprintf("{`query`:`%501s`}", "");
	struct buf urls = { 0 };

	buf_puts(&urls, "{`url`:[`http://a`");
	for (int i = 0; i < 1000; i++)
		buf_puts(&urls, ",`http://a`");
	buf_puts(&urls, "]}");
	check(&claude_client,
	    (const struct tool_case[]){ { "Edit", edit, "edit_file ^/p/a +preview" },
		{ "Grep", search, "search ^/p" }, { "WebSearch", query, "claude__WebSearch" },
		{ "WebFetch", urls.data, "!more than 1000" }, { 0 } });
	free(edit);
	free(search);
	free(query);
	buf_free(&urls);
}

/* The event owns its payload here. */
static struct hook_event
event_of(const char *named, const char *text)
{
	struct hook_event event;
	struct error err;

	if (hook_event_read(hook_client_find(named), parsed(text), &event, &err) == -1)
		fail_msg("%s", err.message);
	return event;
}

static void
drop(struct hook_event *event)
{
	json_decref((json_t *)event->payload);
	hook_event_clear(event);
}

static void
takes_the_project_from_the_person(void **state UNUSED)
{
	static const char *const cases[][3] = {
		{ "claude", "null", "^/other" },
		{ "codex", "`^/writes.jsonl`", "^/p" },
		{ "codex", "`^/empty.jsonl`", "^" },
		{ "codex", "null", "^" },
		{ "codex", "`^/missing.jsonl`", "/chosen" },
	};
	char *other = filled("^/other");

	setenv("CLAUDE_PROJECT_DIR", other, 1);
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		char *text = xasprintf(
		    "{`cwd`:`/chosen`,`tool_name`:`x`,`transcript_path`:%s}", cases[i][1]);
		char *expected = filled(cases[i][2]);
		struct hook_event event = event_of(cases[i][0], text);

		assert_string_equal(event.project, expected);
		drop(&event);
		free(expected);
		free(text);
	}
	unsetenv("CLAUDE_PROJECT_DIR");
	free(other);
}

static void
tells_the_sender_from_few_fields(void **state UNUSED)
{
	/* clang-format off */
	static const char *const cases[][3] = {
		{ "claude", "claude", "`tool_name`:`Bash`" },
		{ "claude", "claude", "`tool_name`:`Bash`,`timestamp`:`2026`" },
		{ "claude", "claude", "`tool_name`:`Bash`,`timestamp`:`2026`,`tool_use_id`:`1`" },
		{ "claude", "vscode", "`tool_name`:`run_in_terminal`,`timestamp`:`2026`" },
		{ "vscode", "vscode", "`tool_name`:`run_in_terminal`,`sessionId`:`s`,`hookEventName`:`PreToolUse`" },
		{ "copilot", "vscode", "`tool_name`:`runTerminalCommand`,`sessionId`:`s`,`timestamp`:`2026`" },
		{ "vscode", "copilot", "`toolName`:`bash`,`toolArgs`:{`command`:`ls`}" },
	};
	/* clang-format on */

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		char *text = xasprintf("{`cwd`:`/`,`tool_input`:{`command`:`ls`},%s}", cases[i][2]);
		struct hook_event event = event_of(cases[i][0], text);

		assert_string_equal(hook_client_name(event.client), cases[i][1]);
		assert_string_equal(
		    json_get_text(json_array_get(event.calls, 0), "tool"), "agent_execute_command");
		drop(&event);
		free(text);
	}
}

#define CODEX(event, input)          \
	"{`hook_event_name`:`" event \
	"`,`session_id`:`a b`,`turn_id`:`t`,`cwd`:`/`,`tool_name`:`Bash`," input "}"

static void
pairs_the_events_of_one_use(void **state UNUSED)
{
	struct hook_event before = event_of(
	    "codex", CODEX("PreToolUse", "`tool_use_id`:`1`,`tool_input`:{`command`:`ls`}"));
	struct hook_event same = event_of("codex",
	    CODEX("PermissionRequest",
		"`tool_input`:{`command`:`signalbox exec -- T ls`,`description`:`d`}"));
	struct hook_event other =
	    event_of("codex", CODEX("PermissionRequest", "`tool_input`:{`command`:`id`}"));
	struct hook_event typed = event_of("codex",
	    "{`hook_event_name`:`PermissionRequest`,`transcript_path`:`^/line.jsonl`,"
	    "`tool_name`:`write_stdin`,`tool_input`:{`parent_call_id`:`c2`}}");

	assert_string_equal(before.key, typed.key);
	assert_true(typed.needs_containment && !same.needs_containment);
	assert_string_equal(before.key, same.key);
	assert_string_not_equal(before.key, other.key);
	assert_int_equal(strspn(before.session, "0123456789abcdef"), 32);
	drop(&before);
	drop(&typed);
	drop(&same);
	drop(&other);
}

static void
answers_copilot_in_the_shape_that_it_used(void **state UNUSED)
{
	struct hook_event own = event_of("vscode",
	    "{`sessionId`:`s`,`cwd`:`/`,`toolName`:`bash`,`toolArgs`:{`command`:`ls`,`mode`:`async`}}");
	struct hook_event compatible = event_of("vscode",
	    "{`hook_event_name`:`PreToolUse`,`session_id`:`s`,`timestamp`:`2026`,`cwd`:`/`,"
	    "`tool_name`:`Bash`,`tool_input`:{`command`:`ls`,`mode`:`async`}}");
	json_t *first = hook_answer_allow(&own, "line"),
	       *second = hook_answer_allow(&compatible, "line");
	json_t *expected = parsed("{`command`:`line`,`mode`:`async`}");

	assert_string_equal(hook_client_name(own.client), "copilot");
	assert_string_equal(hook_client_name(compatible.client), "copilot");
	assert_string_equal(own.key, compatible.key);
	assert_true(json_equal(own.calls, compatible.calls));
	assert_true(json_equal(json_object_get(first, "modifiedArgs"), expected));
	assert_true(json_equal(
	    json_object_get(json_object_get(second, "hookSpecificOutput"), "updatedInput"),
	    expected));
	json_decref(expected);
	json_decref(first);
	json_decref(second);
	drop(&own);
	drop(&compatible);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(maps_each_clients_tools),
		cmocka_unit_test(follows_a_moved_folder),
		cmocka_unit_test(judges_what_is_too_large_for_our_tools),
		cmocka_unit_test(takes_the_project_from_the_person),
		cmocka_unit_test(tells_the_sender_from_few_fields),
		cmocka_unit_test(pairs_the_events_of_one_use),
		cmocka_unit_test(answers_copilot_in_the_shape_that_it_used),
	};

	return cmocka_run_group_tests(tests, set_up, remove_scratch);
}
