/* Each is defined in cli/cmd/NAME.c or cli/NAME/command.c; approve and deny in approvals.c. */
#ifndef CLI_ARGS_COMMANDS_H
#define CLI_ARGS_COMMANDS_H

#include "cli/args/command.h"

extern const struct command command_agent;
extern const struct command command_approvals;
extern const struct command command_approve;
extern const struct command command_attach;
extern const struct command command_audit;
extern const struct command command_call;
extern const struct command command_chat;
extern const struct command command_deny;
extern const struct command command_doctor;
extern const struct command command_exec;
extern const struct command command_grants;
extern const struct command command_hook;
extern const struct command command_hub;
extern const struct command command_input;
extern const struct command command_mcp;
extern const struct command command_open;
extern const struct command command_models;
extern const struct command command_policy;
extern const struct command command_run;
extern const struct command command_setup;
extern const struct command command_status;
extern const struct command command_stop;
extern const struct command command_token;
extern const struct command command_up;
extern const struct command command_which;

#endif
