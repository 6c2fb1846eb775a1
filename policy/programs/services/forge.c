#include "policy/programs/services/forge.h"

#include "lib/text.h"
#include "policy/programs/languages/sed_awk_jq.h"
#include "policy/programs/services/forge_api.h"
#include "policy/programs/services/forge_commands.h"
#include "policy/programs/services/remotes.h"
#include "policy/shell/names.h"

#define HOST_CHARACTERS LOWER DIGITS "-."
#define PATH_CHARACTERS HOST_CHARACTERS "_/"
#define MAX_PLACE_BYTES 200

/* What an argument names, in lower case. Either may be NULL. */
struct place {
	const char *host, *path;
};

struct invocation {
	struct eval *eval;
	struct findings *findings;
	const struct forge_command *command;
	const json_t *remotes;
	const char *named;     /* the last repository or host that it names */
	const char *elsewhere; /* the one that need not be this repository's */
	bool leaves_host;
	bool names_several;
	bool is_unclear; /* where it goes or what it prints */
};

static char *
lowered(struct eval *eval, const char *text, size_t length)
{
	return text_to_lower(arena_copy(&eval->arena, text, length));
}

static bool
consists_of(const char *text, const char *characters)
{
	return text == NULL ||
	    (text[0] != '\0' && text[strspn(text, characters)] == '\0' &&
		strlen(text) <= MAX_PLACE_BYTES);
}

static void
note_place(struct invocation *call, struct place place)
{
	if (!consists_of(place.host, HOST_CHARACTERS) ||
	    !consists_of(place.path, PATH_CHARACTERS)) {
		call->is_unclear = true;
		return;
	}
	call->named = place.host == NULL ? place.path
	    : place.path == NULL
	    ? place.host
	    : arena_printf(&call->eval->arena, "%s/%s", place.host, place.path);
	call->leaves_host |=
	    place.host != NULL && !remotes_lead_to(call->remotes, place.host, NULL);
	/* A grant for a fork is none for the repository that it was forked from. */
	if (remotes_lead_to(call->remotes, place.host, place.path) &&
	    (place.path == NULL ||
		json_array_size(json_object_get(call->remotes, "addresses")) < 2))
		return;
	call->names_several |= call->elsewhere != NULL && !text_equal(call->elsewhere, call->named);
	call->elsewhere = call->named;
}

/* OWNER/NAME at the start of a path, without .git. */
static const char *
repository_in(struct eval *eval, const char *path)
{
	size_t length = strcspn(path, "/");

	length += path[length] == '/' ? 1 + strcspn(path + length + 1, "/#?") : 0;

	char *repository = lowered(eval, path, length);
	if (text_ends_with(repository, ".git"))
		repository[length - strlen(".git")] = '\0';
	return repository;
}

/* `text` starts at a host. A user or a port stays part of it, and so makes it unclear. */
static void
note_host(struct invocation *call, const char *text, const char *separator)
{
	size_t length = strcspn(text, separator);
	const char *host = lowered(call->eval, text, length),
		   *path = text + length + (text[length] != '\0');
	bool is_api = (call->command->traits & FORGE_IS_API) != 0;

	/* On GitLab a project's path has any depth, and ends at /-/. */
	const char *end = strstr(path, "/-/");
	note_place(call,
	    (struct place){
		.host = is_api && strcmp(host, "api.github.com") == 0 ? "github.com" : host,
		.path = is_api    ? NULL
		    : end != NULL ? lowered(call->eval, path, (size_t)(end - path))
				  : repository_in(call->eval, path) });
}

/* Whether it is, or may be taken for, a URL. */
static bool
read_url(struct invocation *call, const char *text)
{
	const char *lower = lowered(call->eval, text, strlen(text));

	if (text_starts_with(lower, "https://"))
		note_host(call, text + strlen("https://"), "/");
	else if (text_starts_with(text, "git@"))
		note_host(call, text + strlen("git@"), ":");
	else if (strstr(text, "://") != NULL || text_starts_with(text, "//") ||
	    text_starts_with(lower, "http:") || text_starts_with(lower, "https:"))
		call->is_unclear = true;
	else
		return false;
	return true;
}

static size_t
count_slashes(const char *text)
{
	size_t count = 0;

	for (; *text != '\0'; text++)
		count += *text == '/';
	return count;
}

static void
read_repository(struct invocation *call, const char *text)
{
	if (read_url(call, text))
		return;
	if (count_slashes(text) < 2)
		note_place(call, (struct place){ .path = repository_in(call->eval, text) });
	else if (count_slashes(text) == 2)
		note_host(call, text, "/");
	else
		call->is_unclear = true;
}

/* A branch, a file or an endpoint has slashes too, but hardly starts like a host. */
static bool
starts_with_host(const char *text)
{
	size_t length = strcspn(text, "/");

	return count_slashes(text) >= 2 && text[0] != '.' && memchr(text, '.', length) != NULL &&
	    memchr(text, ' ', length) == NULL;
}

static void
read_operand(struct invocation *call, const struct option_use *use, bool is_first)
{
	unsigned traits = call->command->traits;
	const char *text = use->value, *label = strchr(text, '#');
	/* As in OWNER/NAME#12. */
	bool is_reference = label != NULL && memchr(text, '/', (size_t)(label - text)) != NULL &&
	    !(traits & (FORGE_IS_API | FORGE_TAKES_TEXT));

	if ((traits & FORGE_UPLOADS) && !is_first) {
		/* gh expands patterns itself. */
		call->is_unclear |= strpbrk(text, "*?[\\") != NULL;
		findings_add_arg(call->eval, call->findings, &call->findings->dir, use->arg,
		    arena_copy(&call->eval->arena, text, strcspn(text, "#")));
	} else if (traits & FORGE_TAKES_NUMBER) {
		call->is_unclear |= !is_integer(text);
	} else if ((traits & FORGE_NAMES_REPO) || is_reference) {
		read_repository(call, text);
	} else if (read_url(call, text)) {
		return;
	} else if (starts_with_host(text)) {
		note_host(call, text, "/");
	}
}

static void
add_file(struct invocation *call, const struct option_use *use, const char *file)
{
	if (!text_equal(file, "-"))
		findings_add_arg(call->eval, call->findings, &call->findings->dir, use->arg, file);
}

static void
read_option(struct invocation *call, const struct option_use *use)
{
	const char *value = use->value, *equals = strchr(value, '=');

	if (name_in("-R --repo", use->name))
		read_repository(call, value);
	else if (name_in("-q --jq", use->name))
		call->is_unclear |= !jq_reads_only(value);
	else if (name_in(call->command->files, use->name))
		add_file(call, use, value);
	else if (name_in(call->command->fields, use->name) && text_starts_with(equals, "=@"))
		add_file(call, use, equals + strlen("=@"));
}

static void
note_action(const struct invocation *call, const char *action, const char *extent)
{
	struct eval *eval = call->eval;
	const char *key = call->elsewhere == NULL
	    ? action
	    : arena_printf(&eval->arena, "%s at %s", action, call->elsewhere);

	if (!call->names_several)
		remotes_note_action(eval, call->findings, key, extent);
}

/* `name` is as in "gh pr view". */
static void
conclude(const struct invocation *call, const char *name, const struct option_use *uses)
{
	struct eval *eval = call->eval;
	unsigned traits = call->command->traits;
	struct api_request request =
	    traits & FORGE_IS_API ? forge_api_read(eval, uses) : (struct api_request){ 0 };
	const char *destination = call->elsewhere != NULL ? call->elsewhere
	    : request.repository != NULL                  ? request.repository
							  : call->named;

	call->findings->destination = destination != NULL ? eval_quote(eval, destination) : NULL;
	if (call->is_unclear || call->remotes == NULL)
		return;
	if (((traits & FORGE_READS) || request.is_plain_get) && !call->leaves_host)
		remotes_note_read(eval, call->findings);
	if (request.action != NULL)
		note_action(call, arena_printf(&eval->arena, "%s %s", name, request.action),
		    request.extent);
	else if (!(traits & (FORGE_IS_API | FORGE_NO_ACTION)))
		note_action(call, name,
		    call->elsewhere != NULL || (traits & FORGE_TAKES_TEXT)
			? "with any arguments"
			: "in this repository, with any arguments");
}

static const char *
valued_options(struct eval *eval, const struct forge_command *command)
{
	const char *lists[] = { command->texts, command->files, command->fields,
		command->traits & FORGE_NO_REPO ? NULL : "-R --repo" };
	struct buf names = { 0 };

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		if (lists[i] != NULL)
			buf_printf(&names, names.length > 0 ? " %s" : "%s", lists[i]);
	return names.length > 0 ? arena_take(&eval->arena, &names) : NULL;
}

/* `gh -R o/r pr view` and `gh pr -R o/r view` are `gh pr view -R o/r`. */
static const struct arg *
with_subcommand_first(struct eval *eval, const struct args *given)
{
	size_t at = given->count > 0 && !text_starts_with(given->items[0].text, "-");
	const char *option = at < given->count ? options_literal(eval, &given->items[at]) : NULL;
	size_t width = name_in("-R --repo", option) ? 2 : text_starts_with(option, "--repo=");

	if (width == 0 || given->count < 2 + width)
		return given->items;

	struct arg *args = ARENA_ARRAY(&eval->arena, struct arg, given->count);
	memcpy(args, given->items, given->count * sizeof(*args));
	memcpy(args + at, given->items + at + width, (2 - at) * sizeof(*args));
	memcpy(args + 2, given->items + at, width * sizeof(*args));
	return args;
}

bool
forge_analyze(struct eval *eval, struct findings *findings, const char *program)
{
	size_t count = findings->args.count;
	struct option_use *uses;

	if (!name_in("gh glab", program))
		return false;
	findings->knows_action = true;

	const struct arg *args = with_subcommand_first(eval, &findings->args);
	const char *group = count > 0 ? options_literal(eval, &args[0]) : NULL;
	const char *verb = count > 1 ? options_literal(eval, &args[1]) : NULL;
	const struct forge_command *command = forge_command_find(program, group, verb);
	size_t taken = command != NULL && command->verbs != NULL ? 2 : 1;
	if (command == NULL ||
	    !options_read(eval, command->flags, valued_options(eval, command), args + taken,
		count - taken, &uses))
		return false;

	struct invocation call = { eval, findings, command, remotes_at(eval, &findings->dir) };
	size_t operands = 0;

	findings->reads_only = false;
	findings_add_workdir(eval, findings, &findings->dir);
	for (const struct option_use *use = uses; use != NULL; use = use->next) {
		if (use->name != NULL)
			read_option(&call, use);
		else
			read_operand(&call, use, operands++ == 0);
	}
	conclude(&call,
	    taken == 2 ? arena_printf(&eval->arena, "%s %s %s", program, group, verb)
		       : arena_printf(&eval->arena, "%s %s", program, group),
	    uses);
	return true;
}
