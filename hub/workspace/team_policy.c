#include "hub/workspace/team_policy.h"

#include <limits.h>
#include <string.h>

#include "lib/base64.h"
#include "lib/text.h"
#include "protocol/link.h"

#define MAX_NAME_BYTES 200
#define MAX_ERROR_BYTES 600
#define MAX_DIGEST_BYTES 64

static struct team_file
compile(const json_t *sent)
{
	const char *bytes = json_get_text(sent, "bytes"), *error = json_get_text(sent, "error");
	struct team_file file = {
		.name = text_escaped(json_get_or_empty(sent, "name"), MAX_NAME_BYTES),
		.top = xstrndup(json_get_or_empty(sent, "top"),
		    strnlen(json_get_or_empty(sent, "top"), PATH_MAX)),
	};
	struct buf text = { 0 };
	struct error err;

	if (error != NULL)
		error_set(&err, ERR_BAD_REQUEST, "%s", error);
	else if (bytes == NULL || !base64_decode(&text, bytes, strlen(bytes)))
		error_set(&err, ERR_BAD_REQUEST, "%s:1: the agent sent no text", file.name);
	else
		file.policy =
		    policy_parse_team(file.name, buf_text(&text), text.length, false, &err);
	if (file.policy == NULL)
		file.error = text_escaped(err.message, MAX_ERROR_BYTES);
	buf_free(&text);
	return file;
}

void
team_policy_update(struct workspace *workspace, const json_t *message)
{
	const json_t *sent = json_object_get(message, LINK_TEAM_POLICY);
	const json_t *files = json_object_get(sent, "files");
	const char *digest = json_get_text(sent, "digest");

	if (sent == NULL || workspace == NULL || !workspace->is_our_agent ||
	    (workspace->team != NULL && text_equal(workspace->team->digest, digest)))
		return;
	team_policy_free(workspace->team);
	workspace->team = NULL;
	if (digest == NULL)
		return;

	struct team_policy *team = workspace->team = xcalloc(1, sizeof(*team));
	team->digest = xstrndup(digest, strnlen(digest, MAX_DIGEST_BYTES));
	for (; team->count < json_array_size(files) && team->count < TEAM_POLICY_MAX_FILES;
	     team->count++)
		team->files[team->count] = compile(json_array_get(files, team->count));
}

void
team_policy_free(struct team_policy *team)
{
	if (team == NULL)
		return;
	for (size_t i = 0; i < team->count; i++) {
		policy_free(team->files[i].policy);
		free(team->files[i].name);
		free(team->files[i].top);
		free(team->files[i].error);
	}
	free(team->digest);
	free(team);
}

json_t *
team_policy_fact(const struct workspace *workspace)
{
	return json_text(workspace->team != NULL ? workspace->team->digest : NULL);
}

void
team_policy_describe(const struct workspace *workspace, json_t *files)
{
	for (size_t i = 0; workspace->team != NULL && i < workspace->team->count; i++) {
		const struct team_file *file = &workspace->team->files[i];

		json_array_append_new(files,
		    json_build("{s:s, s:o, s:o, s:o}", "workspace", workspace->name, "name",
			json_text(file->name), "error", json_text(file->error), "rules",
			file->policy != NULL ? policy_outline(file->policy) : json_array()));
	}
}
