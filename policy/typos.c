#include "policy/typos.h"

#include <unictype.h>

#include "lib/spelling.h"
#include "lib/text.h"
#include "policy/shell/names.h"
#include "protocol/tools/arguments.h"
#include "protocol/tools/servers.h"

#define TOP_FOLDERS "bin boot dev etc home lib media mnt opt proc root run sbin srv sys tmp usr var"
#define LITERAL_NAMES LOWER UPPER DIGITS "_-|()"

/* Word processors and web pages put these in place of ASCII's blank, quotes and hyphen. */
static const char *
describe_lookalike(uint32_t character, bool at_edge, bool starts_word)
{
	if (character < 0x80)
		return NULL;
	if (uc_is_property_white_space(character))
		return "a no-break or other special space";
	if (uc_is_property_default_ignorable_code_point(character))
		return "an invisible character";
	if (at_edge && uc_is_property_quotation_mark(character))
		return "a curly quote, which YAML does not take for a quote";
	return starts_word && uc_is_property_dash(character) ? "a dash that is no hyphen" : NULL;
}

static int
check_characters(const char *regex, struct error *err)
{
	size_t length = strlen(regex);

	for (size_t at = 0, size; at < length; at += size) {
		uint32_t character;

		size = utf8_decode(regex + at, length - at, &character);
		const char *what = describe_lookalike(character, at == 0 || at + size == length,
		    at > 0 && is_one_of(regex[at - 1], " +*(|"));
		if (what != NULL)
			return error_set(err, ERR_BAD_REQUEST,
			    "the regex holds U+%04X, %s; type it again in plain characters and 'straight quotes', or write \\x{%x} if you mean it",
			    character, what, character);
	}
	return 0;
}

/* Whether a command's regex that lies between slashes is a folder, such as /etc/ or /\.ssh/. */
static bool
names_folder(const char *inner, size_t length)
{
	const char *first = inner + strspn(inner, "(?:");

	return text_starts_with(first, "\\.") ||
	    name_in_n(TOP_FOLDERS, first, strspn(first, LOWER)) ||
	    (memchr(inner, '/', length) != NULL && strpbrk(inner, " \\") == NULL);
}

/* As in JavaScript's /^rm/i. */
static bool
is_between_slashes(const char *regex, enum regex_subject subject)
{
	const char *close = strrchr(regex, '/');

	if (*regex != '/' || close <= regex + 1 || close[1 + strspn(close + 1, "gimsux")] != '\0')
		return false;
	if (regex[1] == '^' || text_starts_with(regex, "/(^") || close[-1] == '$')
		return true;
	return subject == SUBJECT_COMMAND ? !names_folder(regex + 1, (size_t)(close - regex - 1))
					  : subject != SUBJECT_TEXT;
}

static bool
is_escaped(const char *regex, const char *at)
{
	return at > regex && at[-1] == '\\' && !is_escaped(regex, at - 1);
}

/* In agent_* the star repeats the underscore. */
static bool
has_wildcard(const char *regex)
{
	for (const char *star = regex; (star = strchr(star + 1, '*')) != NULL;)
		if ((is_name_char(star[-1]) || star[-1] == '-') && !is_escaped(regex, star - 1))
			return true;
	return false;
}

static bool
has_doubled_backslash(const char *regex)
{
	for (const char *at = regex; (at = strstr(at, "\\\\")) != NULL; at += 2)
		if (is_one_of(at[2], "bsSwd."))
			return true;
	return false;
}

int
typos_check_regex(const char *regex, enum regex_subject subject, struct error *err)
{
	const char *cause = NULL;

	if (check_characters(regex, err) == -1)
		return -1;
	if (is_between_slashes(regex, subject))
		cause =
		    "stands between slashes, which would have to match too; remove them, or write the first as [/] if you mean a folder";
	else if (is_one_of(*regex, "'\"` ") &&
	    (regex[1] == '^' || (*regex == '`' && text_ends_with(regex + 1, "`"))))
		cause =
		    "starts with a quote or a blank that would have to match too; put it in one pair of single quotes";
	else if (subject == SUBJECT_NAME && has_wildcard(regex))
		cause = "has a * that only repeats the character before it; write .* for any text";
	else if (has_doubled_backslash(regex))
		cause =
		    "has a doubled backslash, which matches a backslash; write one inside single quotes, or [\\\\] if you mean it";
	return cause == NULL ? 0 : error_set(err, ERR_BAD_REQUEST, "the regex %s", cause);
}

static enum typo
check_tool_name(const struct policy *policy, const char *name, struct error *err)
{
	const struct tool *tool;

	if (catalog_find(name) != NULL || is_server_tool(name))
		return TYPO_NONE;
	for (size_t i = 0; (tool = catalog_at(i)) != NULL; i++) {
		if (spelling_is_near(name, tool->name)) {
			error_set(err, ERR_BAD_REQUEST,
			    "there is no tool \"%.100s\"; did you mean %s?", name, tool->name);
			return policy->backend != NULL ? TYPO_POSSIBLE : TYPO_CERTAIN;
		}
	}
	error_set(err, ERR_BAD_REQUEST,
	    "signalbox has no tool \"%.100s\", and an MCP server's tools are named SERVER__TOOL",
	    name);
	return policy->backend != NULL ? TYPO_NONE : TYPO_POSSIBLE;
}

/* The names that a regex such as a|b_(c|d) spells out, or none if it has deeper groups. */
static json_t *
spelt_out_names(const char *regex)
{
	json_t *names = json_array();

	for (const char *at = regex; *at != '\0'; at += *at == '|') {
		int head = (int)strcspn(at, "|(");
		const char *choice = at + head + (at[head] == '(');
		const char *close = at[head] == '(' ? strchr(choice, ')') : choice;
		const char *tail = close + (*close == ')');
		int tail_length = (int)strcspn(tail, "|");

		if (strcspn(choice, "(") < (size_t)(tail + tail_length - choice)) {
			json_array_clear(names);
			break;
		}
		for (int length; choice <= close; choice += length + 1) {
			length = choice < close ? (int)strcspn(choice, "|)") : 0;
			json_array_append_new(names,
			    json_sprintf(
				"%.*s%.*s%.*s", head, at, length, choice, tail_length, tail));
		}
		at = tail + tail_length;
	}
	return names;
}

static enum typo
check_arguments(const struct rule *rule, const json_t *tool_names, struct error *err)
{
	for (size_t i = 0; i < rule->argument_count; i++) {
		bool taken = json_array_size(tool_names) == 0;

		for (size_t k = 0; k < json_array_size(tool_names); k++) {
			const struct tool *tool =
			    catalog_find(json_string_value(json_array_get(tool_names, k)));

			taken |=
			    tool == NULL || arguments_find(tool, rule->arguments[i].name) != NULL;
		}
		if (!taken) {
			error_set(err, ERR_BAD_REQUEST, "%.200s takes no argument \"%.100s\"",
			    pattern_text(rule->tool), rule->arguments[i].name);
			return TYPO_CERTAIN;
		}
	}
	return TYPO_NONE;
}

static enum typo
check_literal_names(const struct policy *policy, const struct rule *rule, struct error *err)
{
	json_t *names = spelt_out_names(pattern_text(rule->tool)), *name;
	enum typo worst = policy->backend == NULL ? check_arguments(rule, names, err) : TYPO_NONE;
	size_t index;

	json_array_foreach(names, index, name) {
		struct error cause;
		enum typo found = check_tool_name(policy, json_string_value(name), &cause);

		if (found > worst) {
			worst = found;
			*err = cause;
		}
	}
	json_decref(names);
	return worst;
}

enum typo
typos_find_in_names(const struct policy *policy, const struct rule *rule, struct error *err)
{
	struct pattern_budget budget = { 0 };
	const struct tool *tool;

	if (rule->tool == NULL)
		return TYPO_NONE;
	const char *regex = pattern_text(rule->tool);
	if (regex[strspn(regex, LITERAL_NAMES)] == '\0')
		return check_literal_names(policy, rule, err);
	if (policy->backend != NULL || is_server_tool(regex) || text_starts_with(regex, ".*"))
		return TYPO_NONE;
	for (size_t i = 0; (tool = catalog_at(i)) != NULL; i++)
		if (pattern_admits(rule->tool, tool->name, &budget))
			return TYPO_NONE;
	error_set(err, ERR_BAD_REQUEST, "'%.200s' matches none of signalbox's tools", regex);
	return TYPO_POSSIBLE;
}
