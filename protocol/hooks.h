/*
 * The private routes by which a client's own tools pass the gate. `signalbox hook` and `signalbox
 * exec` call them as a caller, never as the operator. Each body has the LINK_VERSION of
 * protocol/link.h as `link_version`, and a hub with another says which side to restart.
 *
 * HOOKS_CALLS  {client, session, key?, folder, wraps?, calls: [{tool, arguments, ...}]}
 *
 *   One use of a client's tool, as the calls that it amounts to: all are allowed, or none. It is
 *   answered once that is decided, with {workspace, ticket?} or an error. The workspace is the
 *   innermost on this machine that holds `folder`, a real path, and not the home folder; without
 *   one the error is unknown_workspace. Where nothing would show a question, the error is `denied`
 *   with `pending: true`, and the question stays for a retry. With no calls, it only finds the
 *   workspace.
 *
 *   `wraps` says that the one call is a command, which the client will give to `signalbox exec`
 *   with the ticket. Without it a command runs in no sandbox. `key` names this use within the
 *   session. A call's `tool` is one of the catalog, network_connect or SERVER__TOOL. It may add:
 *
 *     shown          for network_connect, what a card shows in place of a command: the URL
 *     preview        what a card shows in place of the agent's diff, such as a patch's part
 *     reads_ignored  true for a search that also reads what .gitignore names
 *     names_only     true for a search that reads no file's contents
 *
 * HOOKS_EXEC  {ticket, command, channel}
 *
 *   Redeems a ticket, which is good once, for that command and for HOOKS_TICKET_S. The call is
 *   judged again, and the agent runs it, with its input and output on `channel` (protocol/link.h).
 *   The answer is an error, or events: "held" {id, message} whenever the operator is asked about
 *   it or a connection, and last "answer", {result: {exit_code}} or an error. To hang up withdraws
 *   a question, and ends no command.
 *
 * HOOKS_AFTER  {client, session, key, ended?, exit_code?}
 *
 *   Answers {allowed}: whether the gate has lately allowed that use. `ended` says that the client
 *   has run it, and `exit_code` goes into its row. If its ticket was never redeemed, the command
 *   ran outside the sandbox: the row then says so, and the answer has `unwrapped: true`.
 *   So `ended` is not for a wrapped line, which a background job may redeem later. While that
 *   line's command runs contained, the answer has `contained: true`.
 */
#ifndef PROTOCOL_HOOKS_H
#define PROTOCOL_HOOKS_H

#define HOOKS_CALLS "/api/hooks/calls"
#define HOOKS_EXEC "/api/hooks/exec"
#define HOOKS_AFTER "/api/hooks/after"

/* The names that `signalbox hook` goes by, for an array's initializer. */
#define HOOKS_CLIENTS "claude", "codex", "gemini", "opencode", "copilot", "cursor", "vscode"
/* Those of them whose commands are never wrapped. */
#define HOOKS_UNWRAPPED_CLIENTS "cursor", "vscode"

/* `client`, `session` and `key` are 1 to this many of A-Z a-z 0-9 . _ @ - */
#define HOOKS_NAME_MAX_BYTES 64
#define HOOKS_MAX_CALLS 1000

/* A client may ask its own question between the hook and the command. */
#define HOOKS_TICKET_S 3600
/* A ticket and a channel's name are each this many hexadecimal digits. */
#define HOOKS_TICKET_LENGTH 24

#endif
