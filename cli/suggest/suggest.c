/*
 * Greedy: the kinds promise how many questions a rule would save, and the best is then tried for
 * real, in the person's own file and on the recorded calls. Only what that shows is printed.
 */
#include "cli/suggest/suggest.h"

#include "cli/policy/draft.h"
#include "cli/policy/recorded.h"
#include "cli/suggest/history.h"
#include "cli/suggest/kinds.h"
#include "cli/suggest/overrides.h"
#include "cli/ui/print.h"
#include "lib/text.h"

#define MAX_RULES 8
#define MAX_RULES_TOGETHER 3
#define MAX_TRIALS 40
#define MIN_SAVED 2

struct suggesting {
	struct policy_draft draft;
	struct policy *policy; /* the file as it is */
	struct history history;
	size_t warning_count;
	json_t *chosen; /* the keys of the kinds that have their rule */
	json_t *tried;
	json_t *suggestions;
	json_t *withheld; /* those that could override a rule; with its `file` and `line` */
	json_int_t saved;
	struct buf yaml;
};

static size_t
count_warnings(const struct policy *policy)
{
	json_t *warnings = policy_warnings(policy);
	size_t count = json_array_size(warnings);

	json_decref(warnings);
	return count;
}

/* A new object with the keys whose rules would save the question; NULL if none may be added. */
static json_t *
missing_keys(const struct suggesting *s, const json_t *question)
{
	json_t *missing = json_object(), *value;
	bool is_barred = json_object_get(question, "saved") != NULL;
	const char *key;

	json_object_foreach(json_object_get(question, "keys"), key, value) {
		const json_t *kind = json_object_get(s->history.kinds, key);

		is_barred |=
		    json_object_get(s->history.barred, json_get_or_empty(kind, "family")) != NULL;
		if (json_object_get(s->chosen, key) == NULL)
			json_object_set(missing, key, value);
	}
	size_t count = json_object_size(missing);

	if (!is_barred && count > 0 && count <= MAX_RULES_TOGETHER &&
	    count + json_object_size(s->chosen) <= MAX_RULES)
		return missing;
	json_decref(missing);
	return NULL;
}

/* Several rules together also save what each would by itself. */
static double
count_promised(const json_t *moves, const json_t *move)
{
	json_t *keys = json_object_get(move, "keys"), *value;
	double count = json_get_number(move, "count", 0);
	const char *key;

	json_object_foreach(json_object_size(keys) > 1 ? keys : NULL, key, value) {
		json_t *alone = json_build("{s:O}", key, value);
		char *id = json_format_sorted(alone);

		count += json_get_number(json_object_get(moves, id), "count", 0);
		free(id);
		json_decref(alone);
	}
	return count;
}

/* The untried keys that promise most for each rule, or NULL. A line may need several at once. */
static json_t *
take_best(struct suggesting *s)
{
	json_t *moves = json_object(), *item, *best = NULL;
	const char *id, *best_id = NULL;
	double best_score = 0;
	size_t i;

	json_array_foreach(s->history.approved, i, item) {
		json_t *keys = missing_keys(s, item);

		if (keys == NULL)
			continue;
		char *text = json_format_sorted(keys);
		json_int_t count = json_get_integer(json_object_get(moves, text), "count", 0) +
		    json_get_integer(item, "count", 0);

		json_object_set_new(
		    moves, text, json_build("{s:o, s:I}", "keys", keys, "count", count));
		free(text);
	}
	json_object_foreach(moves, id, item) {
		json_t *keys = json_object_get(item, "keys");
		double count = count_promised(moves, item);
		double score = count / (double)json_object_size(keys);

		if (count >= MIN_SAVED && score > best_score &&
		    json_object_get(s->tried, id) == NULL) {
			best = keys;
			best_id = id;
			best_score = score;
		}
	}
	if (best != NULL)
		json_object_set_new(s->tried, best_id, json_true());
	json_incref(best);
	json_decref(moves);
	return best;
}

static json_t *
suggestion_new(const struct suggesting *s, json_t *keys)
{
	json_t *rules = json_array(), *value;
	struct buf covers = { 0 };
	const char *key;

	json_object_foreach(keys, key, value) {
		const json_t *kind = json_object_get(s->history.kinds, key);

		buf_printf(&covers, "%s%s", covers.length > 0 ? ", together with " : "",
		    json_get_or_empty(kind, "covers"));
		json_array_append_new(rules, kind_to_rule(kind));
	}
	return json_build(
	    "{s:i, s:o, s:o}", "saves", 0, "covers", json_take_buf(&covers), "rules", rules);
}

static void
add_yaml(const struct policy_draft *draft, struct buf *yaml, const json_t *suggestion)
{
	const char *overridden = json_get_text(suggestion, "file");
	char *comment = xasprintf("%lld questions: %s", json_get_integer(suggestion, "saves", 0),
	    json_get_or_empty(suggestion, "covers"));
	json_t *rule;
	size_t i;

	draft_add_comment(draft, yaml, comment);
	if (overridden != NULL) {
		free(comment);
		comment = xasprintf("Commented out: above %s:%lld, it could override that rule.",
		    overridden, json_get_integer(suggestion, "line", 0));
		draft_add_comment(draft, yaml, comment);
	}
	json_array_foreach(json_object_get(suggestion, "rules"), i, rule)
		draft_add_rule(draft, yaml, rule, overridden != NULL);
	free(comment);
}

/* Appends to `saved` the open questions that the policy allows, and returns how often they came. */
static json_int_t
find_saved(const struct suggesting *s, const struct policy *policy, json_t *saved)
{
	json_int_t count = 0;
	json_t *question;
	size_t i;

	json_array_foreach(s->history.approved, i, question) {
		struct judgement judgement;

		if (json_object_get(question, "saved") != NULL)
			continue;
		recorded_judge(policy, json_object_get(question, "entry"), &judgement);
		if (judgement.verdict == VERDICT_ALLOW) {
			json_array_append(saved, question);
			count += json_get_integer(question, "count", 0);
		}
		judgement_clear(&judgement);
	}
	return count;
}

/* True if it could override a rule. Then it is kept apart, unless the same was said before. */
static bool
withhold(struct suggesting *s, json_t *keys, json_t *suggestion)
{
	const char *key;
	json_t *value;

	json_object_foreach(keys, key, value) {
		json_t *kind = json_object_get(s->history.kinds, key);
		const struct rule *rule = overrides_find(s->policy, kind);

		if (rule == NULL)
			continue;
		json_object_update_new(suggestion,
		    json_build("{s:o, s:i}", "file", json_text(rule->file), "line", rule->line));
		if (json_object_get(kind, "withheld") == NULL &&
		    json_array_size(s->withheld) < MAX_RULES)
			json_array_append(s->withheld, suggestion);
		json_object_set_new(kind, "withheld", json_true());
		return true;
	}
	return false;
}

static void
try_keys(struct suggesting *s, json_t *keys)
{
	json_t *suggestion = suggestion_new(s, keys), *saved = json_array(), *question;
	size_t length = s->yaml.length, i;
	json_int_t count = 0;
	struct error ignored;

	add_yaml(&s->draft, &s->yaml, suggestion);
	struct policy *policy = draft_load(&s->draft, buf_text(&s->yaml), &ignored);

	buf_truncate(&s->yaml, length);
	if (policy != NULL && count_warnings(policy) <= s->warning_count &&
	    !history_is_loosened(&s->history, policy))
		count = find_saved(s, policy, saved);
	json_object_set_new(suggestion, "saves", json_integer(count));
	if (count >= MIN_SAVED && !withhold(s, keys, suggestion)) {
		json_array_foreach(saved, i, question)
			json_object_set_new(question, "saved", json_true());
		json_array_append(s->suggestions, suggestion);
		json_object_update(s->chosen, keys);
		add_yaml(&s->draft, &s->yaml, suggestion);
		s->saved += count;
	}
	policy_free(policy);
	json_decref(suggestion);
	json_decref(saved);
}

/* All of it is YAML, so that it can be pasted or appended whole. */
static void
print_report(const json_t *report)
{
	json_int_t questions = json_get_integer(report, "questions", 0);
	const char *path = json_get_text(report, "policy");

	if (questions == 0) {
		puts("# No question is on record, so there is nothing to suggest.");
		return;
	}
	if (json_array_size(json_object_get(report, "suggestions")) == 0) {
		printf(
		    "# No safe, narrow rule would have saved %d or more of the last %lld question%s.\n",
		    MIN_SAVED, questions, text_plural(questions));
		fputs(json_get_or_empty(report, "yaml"), stdout);
		return;
	}
	printf("# These rules would have saved %lld of the last %lld questions.\n",
	    json_get_integer(report, "saves", 0), questions);
	if (path != NULL)
		print_styled(stdout, STYLE_PLAIN, "# Paste those you want into %s,\n", path);
	else
		puts("# Run `signalbox policy init`, and paste those you want into its file,");
	puts("# at the top of its `rules:`. Then run `signalbox policy reload`.");
	fputs(json_get_or_empty(report, "yaml"), stdout);
}

/* The file that the hub has loaded, unless --policy names another. */
static struct policy *
open_policy(struct policy_draft *draft, struct client *client, struct error *err)
{
	const char *path = json_get_text(client->invocation->flags, "policy");
	json_t *status = client_request(client, err, "GET", NULL, "/api/status");

	if (status == NULL)
		return NULL;
	if (path == NULL)
		path =
		    json_get_text(json_array_get(json_object_get(status, "policies"), 0), "path");
	struct policy *policy =
	    draft_open(draft, path, err) == 0 ? draft_load(draft, "", err) : NULL;

	json_decref(status);
	return policy;
}

static json_t *
suggest(struct suggesting *s, struct client *client, struct error *err)
{
	json_t *keys, *suggestion;
	size_t i;

	s->policy = open_policy(&s->draft, client, err);
	if (s->policy == NULL || history_read(&s->history, client, s->policy, err) == -1)
		return NULL;
	s->warning_count = count_warnings(s->policy);
	for (int trial = 0; trial < MAX_TRIALS && (keys = take_best(s)) != NULL; trial++) {
		try_keys(s, keys);
		json_decref(keys);
	}
	json_array_foreach(s->withheld, i, suggestion)
		add_yaml(&s->draft, &s->yaml, suggestion);
	return json_build("{s:o, s:I, s:I, s:O, s:O, s:o}", "policy", json_text(s->draft.path),
	    "questions", s->history.question_count, "saves", s->saved, "suggestions",
	    s->suggestions, "withheld", s->withheld, "yaml", json_text(buf_text(&s->yaml)));
}

int
policy_suggest_run(const struct invocation *invocation)
{
	struct suggesting s = { .chosen = json_object(),
		.tried = json_object(),
		.suggestions = json_array(),
		.withheld = json_array() };
	struct client client;
	struct error err;

	client_open(&client, invocation);
	json_t *report = suggest(&s, &client, &err);

	client_close(&client);
	draft_clear(&s.draft);
	history_clear(&s.history);
	json_decref(s.chosen);
	json_decref(s.tried);
	json_decref(s.suggestions);
	json_decref(s.withheld);
	policy_free(s.policy);
	buf_free(&s.yaml);
	return client_print(invocation, print_report, report, &err);
}
