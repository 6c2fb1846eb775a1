#include "policy/grants/services.h"

#include "lib/text.h"
#include "policy/shell/names.h"

/* Any other option of ssh may run a program here, read settings from a file or open a tunnel. */
#define SSH_FLAGS "46aCnqtTvx"
#define SSH_VALUED "iJlop"
#define SSH_SETTINGS                                                                    \
	"addressfamily batchmode compression connectionattempts connecttimeout "        \
	"identitiesonly loglevel passwordauthentication port preferredauthentications " \
	"pubkeyauthentication requesttty serveralivecountmax serveraliveinterval "      \
	"stricthostkeychecking user"

#define READING_VERBS "ls list get describe show status logs version info"
/* Whatever follows one of these is its operand, even if it is spelt like a verb. */
#define OTHER_VERBS "run exec ssh scp cp rm delete destroy create update set deploy apply"
/* They pick whose data it is, and so belong to the scope. */
#define ACCOUNT_OPTIONS "--context --kube-context --profile --project --account --subscription"
#define PLACE_OPTIONS "-n --namespace --region"
/* They name another server, or settings that can name a program. */
#define STEERING_OPTIONS                                                                          \
	"--host --config --kubeconfig --server --cluster --user --as --endpoint-url --api-url "   \
	"--kube-apiserver --flags-file --configuration --ca-bundle --raw --cli-input-json "       \
	"--cli-input-yaml --cache-dir --log-file --profile-output --debug --log-http "            \
	"--connection --url --identity --address --runtime --conmon --hooks-dir --module --root " \
	"--storage-opt --network-cmd-path --cni-path --kuberc --repository-config"

struct service {
	const char *names;
	size_t depth;       /* the most words that a subcommand has */
	const char *groups; /* the words that may come before the verb; NULL: any */
	const char *verbs;  /* besides READING_VERBS. The rest delete, or amount to any command */
	const char *steering_letters;
};

/* clang-format off */
static const struct service services[] = {
	{ "docker podman nerdctl", 2, "container image network volume system context compose",
	  "ps images inspect stats top port history events diff search df pull start stop restart",
	  "Hc" },
	{ "docker-compose podman-compose", 1, NULL, "ps images top port pull start stop restart" },
	{ "kubectl oc", 2, "rollout", "top events explain api-resources cluster-info history wait", "sv" },
	{ "helm", 2, "repo", "history search" },
	{ "aws", 2, NULL, "get-caller-identity tail filter-log-events get-log-events" },
	{ "gcloud az doctl", 4, NULL, "read" },
	{ "gsutil", 1, NULL, "du stat", "o" },
	{ "flyctl fly heroku", 2, NULL, "ps releases" },
};
/* clang-format on */

static const struct service *
find_service(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(services); i++)
		if (name_in(services[i].names, name))
			return &services[i];
	return NULL;
}

bool
services_knows(const char *name)
{
	return find_service(name) != NULL;
}

static void
append_word(struct buf *out, const char *text)
{
	buf_putc(out, ' ');
	text_shell_quote(out, text);
}

static bool
is_verb(const struct service *service, const char *text)
{
	return name_in(READING_VERBS, text) || name_in(service->verbs, text) ||
	    text_starts_with(text, "list-") || text_starts_with(text, "describe-");
}

/* As in kubectl get secrets and az storage account keys list. */
static bool
names_secret(const char *text)
{
	static const char *const words[] = { "secret", "token", "password", "credential", "key" };

	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (strcasestr(text, words[i]) != NULL)
			return true;
	return false;
}

/* aws and az take the start of an option for all of it. */
static bool
steers(const struct service *service, const char *text)
{
	size_t length = strcspn(text, "=");

	if (text[0] != '-' || name_in_n(ACCOUNT_OPTIONS, text, length))
		return false;
	if (text[1] != '-')
		return service->steering_letters != NULL &&
		    strcspn(text, service->steering_letters) <= 1 + strspn(text + 1, "Aafpw") &&
		    strpbrk(text, service->steering_letters) != NULL;
	return name_in_n(STEERING_OPTIONS, text, length) ||
	    name_abbreviates(STEERING_OPTIONS " " ACCOUNT_OPTIONS, text, length);
}

/* Appends the subcommand and the options that pick an account. False if it must stay exact. */
static bool
read_service(const struct service *service, const struct findings *findings, struct buf *name,
    struct buf *account)
{
	size_t depth = 0;
	bool has_verb = false;

	for (size_t i = 1; i < findings->count; i++) {
		const char *text = findings->words[i]->text;
		size_t length = strcspn(text, "=");
		bool picks_account = name_in_n(ACCOUNT_OPTIONS, text, length);

		if (!findings->words[i]->literal || steers(service, text) || names_secret(text))
			return false;
		if (picks_account || (!has_verb && name_in_n(PLACE_OPTIONS, text, length))) {
			if (text[length] == '\0' &&
			    (++i == findings->count || !findings->words[i]->literal))
				return false;
			if (!picks_account)
				continue;
			buf_printf(account, " %.*s", (int)length, text);
			append_word(account,
			    text[length] == '=' ? text + length + 1 : findings->words[i]->text);
		} else if (!has_verb) {
			has_verb = is_verb(service, text);
			if (++depth > service->depth || text[0] == '-' ||
			    name_in(OTHER_VERBS, text) ||
			    (!has_verb && service->groups != NULL &&
				!name_in(service->groups, text)))
				return false;
			append_word(name, text);
		}
	}
	return has_verb;
}

const struct grant_scope *
services_scope(struct eval *eval, const struct findings *findings)
{
	const char *program = name_of_system_program(findings->words[0]->text);
	const struct service *service = find_service(program);
	struct buf name = { 0 }, account = { 0 };
	const struct grant_scope *scope = NULL;

	if (service != NULL && read_service(service, findings, &name, &account))
		scope = eval_action_scope(eval,
		    arena_printf(
			&eval->arena, "%s%s%s", program, buf_text(&name), buf_text(&account)),
		    "with any arguments");
	buf_free(&name);
	buf_free(&account);
	return scope;
}

static bool
is_harmless_setting(struct eval *eval, const char *setting)
{
	const char *name =
	    text_to_lower(arena_copy(&eval->arena, setting, strspn(setting, LOWER UPPER)));

	return name_in(SSH_SETTINGS, name) || text_equal(setting, "UserKnownHostsFile=/dev/null");
}

/* Appends the option at `*at`, with its value, and moves past it. False if it must stay exact. */
static bool
read_ssh_option(struct eval *eval, const struct findings *findings, size_t *at, struct buf *out)
{
	const struct arg *args = findings->args.items;
	const char *letter = args[(*at)++].text + 1;

	for (; is_one_of(*letter, SSH_FLAGS); letter++)
		buf_printf(out, " -%c", *letter);
	if (*letter == '\0')
		return true;
	if (!is_one_of(*letter, SSH_VALUED) || (letter[1] == '\0' && *at == findings->args.count))
		return false;

	const char *value = letter[1] != '\0' ? letter + 1 : args[(*at)++].text;
	if (*letter == 'i' && (value = paths_expand_home(eval, value)) != NULL)
		value = paths_resolve(eval, &findings->dir, value)->real;
	if (value == NULL || (*letter == 'o' && !is_harmless_setting(eval, value)))
		return false;
	buf_printf(out, " -%c", *letter);
	append_word(out, value);
	return true;
}

const struct grant_scope *
services_ssh_scope(struct eval *eval, const struct findings *findings)
{
	const char *destination = NULL;
	struct buf name = { 0 };
	bool known = true;

	for (size_t i = 0; i < findings->args.count; i++)
		known &= !findings->args.items[i].word->has_glob;
	buf_puts(&name, "ssh");
	/* ssh also takes options between the destination and the command. */
	for (size_t at = 0; known && at < findings->args.count;) {
		const char *text = findings->args.items[at].text;

		if (destination != NULL && (text[0] != '-' || text_equal(text, "--")))
			break;
		if (text[0] == '-')
			known = read_ssh_option(eval, findings, &at, &name);
		else
			destination = findings->args.items[at++].text;
	}
	if (!known || destination == NULL) {
		buf_free(&name);
		return NULL;
	}
	append_word(&name, destination);
	return eval_action_scope(eval, arena_take(&eval->arena, &name), "any command there");
}
