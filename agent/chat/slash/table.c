#include "agent/chat/slash/table.h"

#include "agent/chat/slash/context.h"
#include "agent/chat/slash/goal.h"
#include "agent/chat/slash/lists.h"
#include "agent/chat/slash/model.h"
#include "agent/chat/slash/undo.h"

/* clang-format off */
const struct slash_command slash_commands[] = {
	{ "agents", "[NAME | new NAME]", "List the agents, choose one, or define a new one.", slash_agents },
	{ "clear", NULL, "Start afresh: the model forgets this chat.", slash_clear, .exclusive = true },
	{ "compact", "[WHAT TO KEEP]", "Replace the conversation by a summary.", slash_compact, .exclusive = true },
	{ "effort", "[LEVEL]", "Show or set how hard the model thinks.", slash_effort },
	{ "file", "[PATH]", "Toggle a file that goes along with the next message.", slash_file },
	{ "goal", "OBJECTIVE | edit OBJECTIVE | pause | resume | clear", "Work on until a judge finds the goal met.", slash_goal },
	{ "help", NULL, "List the commands.", slash_help },
	{ "mcp", NULL, "Show the workspace's MCP servers.", slash_mcp },
	{ "model", "[ID | load ID | eject ID]", "List the models, or choose one.", slash_model },
	{ "skills", NULL, "List the skills.", slash_skills },
	{ "undo", "[rest | all]", "Take back the last turn's changes to the workspace.", slash_undo, .exclusive = true },
	{ 0 },
};
/* clang-format on */
