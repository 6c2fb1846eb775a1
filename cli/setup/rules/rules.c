#include "cli/setup/rules/rules.h"

#include <string.h>

#include "cli/setup/rules/wildcard.h"
#include "lib/regex.h"
#include "lib/text.h"
#include "policy/policy.h"

#define MAX_SHOWN_BYTES 200
#define COMMAND_START "(^|[;&|(`\\n]) *"

void
client_rules_add(struct client_rules *rules, struct client_rule rule)
{
	if (rules->count == CLIENT_RULES_MAX) {
		if (rule.verdict != VERDICT_ALLOW)
			client_rules_skip(rules, rule.text, "it comes after the first 2,000 rules");
		return;
	}
	if (rules->items == NULL)
		rules->items = ARENA_ARRAY(&rules->arena, struct client_rule, CLIENT_RULES_MAX);
	rule.text = arena_printf(&rules->arena, "%s", rule.text);
	rule.file = rules->file;
	rules->items[rules->count++] = rule;
}

void
client_rules_skip(struct client_rules *rules, const char *text, const char *why)
{
	char *shown = text_escaped(text, MAX_SHOWN_BYTES);

	if (rules->untranslated == NULL)
		rules->untranslated = xcheck(json_array());
	json_append_printf(rules->untranslated, "%s, in %s: %s", shown, rules->file, why);
	free(shown);
}

void
client_rules_clear(struct client_rules *rules)
{
	arena_free(&rules->arena);
	json_decref(rules->untranslated);
	*rules = (struct client_rules){ 0 };
}

static bool
is_exception(const struct client_rule *other, const struct client_rule *rule)
{
	return other->rank > rule->rank && other->verdict < rule->verdict &&
	    other->subject <= rule->subject &&
	    (text_starts_with(other->start, rule->start) ||
		text_starts_with(rule->start, other->start));
}

/* NULL if its exceptions plainly leave nothing of it. */
static const char *
regex_with_exceptions(struct client_rules *rules, const struct client_rule *rule)
{
	const char *anchor = rule->subject == RULE_ON_LINE ? COMMAND_START : "^";
	struct buf others = { 0 };

	for (const struct client_rule *other = rules->items; other < rules->items + rules->count;
	     other++) {
		if (!is_exception(other, rule))
			continue;
		if (text_equal(other->regex, rule->regex) || text_equal(other->regex, ANY_TEXT)) {
			buf_free(&others);
			return NULL;
		}
		buf_printf(&others, "%s%s", others.length > 0 ? "|" : "", other->regex);
	}
	if (others.length > 0)
		return arena_printf(&rules->arena, "%s(?!%s)%s", anchor,
		    arena_take(&rules->arena, &others), rule->regex);
	if (text_equal(rule->regex, ANY_TEXT))
		return ANY_TEXT;
	/* With ^.* in front, any word that is not known before the command runs would ask. */
	if (text_starts_with(rule->regex, ANY_TEXT) && rule->regex[strlen(ANY_TEXT)] != '/')
		return rule->regex + strlen(ANY_TEXT);
	return arena_printf(&rules->arena, "%s%s", anchor, rule->regex);
}

static json_t *
match_of(const struct client_rule *rule, const char *client, const char *regex)
{
	json_t *match = json_build("{s:s}", "client", client);

	if (rule->subject == RULE_ON_LINE) {
		json_object_set_new(match, "command", json_string(ANY_TEXT));
		json_object_set_new(
		    match, "arguments", json_build("{s:o}", "command", json_text(regex)));
	} else {
		json_object_set_new(
		    match, rule->subject == RULE_ON_COMMAND ? "command" : "path", json_text(regex));
	}
	if (rule->is_in_workspace)
		json_object_set_new(match, "outside", json_false());
	if (rule->subject == RULE_ON_WRITE)
		json_object_set_new(match, "read_only", json_false());
	return match;
}

static json_t *
rule_of(const struct client_rule *rule, json_t *match_take, const char *title)
{
	json_t *ours =
	    json_build("{s:o, s:s}", "match", match_take, "action", verdict_name(rule->verdict));
	char *text = text_escaped(rule->text, MAX_SHOWN_BYTES);
	char *reason = xasprintf("%s's own rule %s, in %s", title, text, rule->file);

	if (rule->verdict == VERDICT_CONFIRM)
		json_object_set_new(ours, "only_tightens", json_true());
	json_object_set_new(ours, "reason", json_text(reason));
	free(reason);
	free(text);
	return ours;
}

/* JSON is YAML too. */
static int
check_loads(const json_t *rule, struct error *err)
{
	char *formatted = json_format(rule), *text = xasprintf("rules: [%s]", formatted);
	struct policy *policy = policy_parse("", text, strlen(text), err);

	if (policy == NULL && strchr(err->message, ' ') != NULL)
		error_set(err, err->code, "%s", strchr(err->message, ' ') + 1);
	int status = policy != NULL ? 0 : -1;

	policy_free(policy);
	free(text);
	free(formatted);
	return status;
}

/* An exception may take a sample away. */
static json_t *
samples_of(const struct client_rule *rule, const char *regex)
{
	json_t *samples = xcheck(json_array());
	struct error ignored;
	struct regex *compiled =
	    rule->subject <= RULE_ON_LINE ? regex_compile(regex, REGEX_DOT_ALL, &ignored) : NULL;

	for (size_t i = 0; i < COUNT_OF(rule->samples); i++) {
		const char *sample = rule->samples[i];

		if (sample != NULL &&
		    (compiled == NULL ||
			regex_search(compiled, sample, strlen(sample)) == REGEX_MATCH))
			json_array_append_new(samples, json_text(sample));
	}
	regex_free(compiled);
	return samples;
}

static void
translate(struct client_rules *rules, const struct client_rule *rule, const char *client,
    const char *title, json_t *translated, json_t *seen)
{
	const char *regex =
	    rule->subject <= RULE_ON_LINE ? regex_with_exceptions(rules, rule) : rule->regex;
	struct error err;

	rules->file = rule->file;
	if (regex == NULL) {
		client_rules_skip(rules, rule->text, "a looser rule overrides all of it");
		return;
	}
	json_t *ours = rule_of(rule, match_of(rule, client, regex), title);
	char *key = json_format(json_object_get(ours, "match"));

	if (check_loads(ours, &err) == -1) {
		client_rules_skip(rules, rule->text, err.message);
	} else if (json_object_get(seen, key) == NULL) {
		json_object_set_new(seen, key, json_true());
		json_array_append_new(translated,
		    json_build("{s:O, s:o, s:o, s:o, s:b}", "rule", ours, "text",
			json_text(rule->text), "file", json_text(rule->file), "samples",
			samples_of(rule, regex), "is_for_all", text_equal(rule->regex, ANY_TEXT)));
	}
	json_decref(ours);
	free(key);
}

json_t *
client_rules_translate(struct client_rules *rules, const char *client, const char *title)
{
	json_t *translated = xcheck(json_array()), *seen = xcheck(json_object());

	for (enum verdict verdict = VERDICT_DENY; verdict != VERDICT_ALLOW; verdict--)
		for (size_t i = 0; i < rules->count; i++)
			if (rules->items[i].verdict == verdict)
				translate(rules, &rules->items[i], client, title, translated, seen);
	json_decref(seen);
	return translated;
}
