/*
 * Agents and commands as OpenCode defines them: Markdown files with YAML front matter below
 * .opencode/. They are read afresh each time, so a change needs no restart.
 */
#ifndef AGENT_CHAT_DEFS_DEFINITIONS_H
#define AGENT_CHAT_DEFS_DEFINITIONS_H

#include "agent/agent.h"
#include "lib/buf.h"
#include "lib/format/json.h"
#include "lib/format/yaml.h"

/* Adds the fields of the front matter to a definition. An error reads "LINE: cause". */
typedef int definition_reader(json_t *definition, const struct node *front, struct error *err);

/*
 * Returns an object of definitions by name, each {name, path, description, body} and what `read`
 * added. `kind` is "agent" or "command". A broken one is {name, path, problem}.
 */
json_t *definitions_load(struct agent *agent, const char *kind, definition_reader *read);

/* The defined commands, which may also have `agent`, `model`, `effort` and `subtask`. */
json_t *definitions_load_commands(struct agent *agent);

/* A new list of {name, description, type, source, path}. */
json_t *definitions_load_skills(struct agent *agent);

/* The definition of that name, in any letter case; borrowed. */
json_t *definitions_find(json_t *definitions, const char *name);

/* For readers: copy one field if it is set, and fail if it is of the wrong kind. */
int definition_copy_text(
    json_t *definition, const struct node *front, const char *key, struct error *err);
int definition_copy_bool(
    json_t *definition, const struct node *front, const char *key, struct error *err);
int definition_copy_model(json_t *definition, const struct node *front, struct error *err);

/*
 * Reads a Markdown file of the workspace as clean text: no BOM, no CR. These files reach the model
 * without passing the policy, so a link is followed only to other Markdown inside the workspace.
 */
int definitions_read_markdown(
    struct agent *agent, const char *path, struct buf *out, struct error *err);

#endif
