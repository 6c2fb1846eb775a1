/*
 * The private link between our hub and our agent. Both must speak the same LINK_VERSION: if they do
 * not, the one that notices says which to restart, and nothing runs.
 *
 * Our agent registers with `secret`, `root`, `home`, `features: ["facts"]` and `link_version`, and
 * repeats the secret in heartbeats and when it unregisters. The hub's replies hold its own
 * `link_version`, and its `time`.
 *
 * `derived: true` says that the name comes from the folder, and nobody chose it. If it is refused
 * with `kept_for`, a folder that no longer exists, the agent registers again with that as `gone`.
 *
 * The hub sends the secret as the bearer token to:
 *
 *   POST /execute   {tool, arguments, facts, caller}  200 {result}, or an error, or 409 {facts}
 *   POST /inspect   the same, to run nothing          200 {preview?}, or an error, or 409 {facts}
 *   POST /operator  {tool, arguments}                 200 {result}, or an error
 *   POST /cancel    {id}, of a request to abandon     200, also if that has ended
 *   GET  /ping                                        200, whatever the version
 *
 * The first four carry `link_version`. The first three also carry `id`, a string that no other
 * request has, and `deadline`, after which the agent no longer begins to act. Times are
 * milliseconds since 1970 on the hub's clock, which an agent elsewhere knows from `time`.
 * Those three carry `time` too, at which they were sent.
 *
 * When a request's connection closes, it no longer begins to act, and one that only reads or waits
 * is abandoned. A tool that changes something goes on once it has begun, until its own timeout or
 * a /cancel. A large reply may wait for room on either side (lib/budget.h).
 *
 * `caller` is an id (protocol/caller_id.h), here and among the arguments of a chat's actions.
 *
 * 409 {facts} means that nothing ran, because a fact (protocol/facts.h) was wrong. /inspect may
 * leave out the tool, to check paths alone, and makes a preview only with `preview: true`.
 *
 * The answer with the preview of a change to a file, or with the error in its place, also has that
 * file's `version`. /execute gets it back, and answers 409 with FACT_PREVIEW if it is out of date.
 * An error with `ran: false` means that nothing was begun.
 *
 * A call also has `tag` if a chat gave it one (protocol/chat.h), and `scoped: true` if its caller
 * is limited to some workspaces. In a heartbeat, `status.problem` says why nothing can run.
 *
 * A session's call carries `session`, under which the agent keeps its changes for undo. It may add
 * `reads_only: true`, for a line of known readers, or `needs_no_copy: true`, once the operator has
 * approved a write whose file cannot be saved.
 *
 * To an agent on its own machine, the hub's requests and replies also carry
 * `guards: {hide: [path], protect: [path]}`: its state folder and its policy files.
 *
 * A call that runs a program or opens a terminal has `contained: true` if that is to be contained.
 * It then also has `origin` (not on /inspect), which only the hub reads, and `workspaces: {visible:
 * [root], hidden: [root]}`: the others on the agent's machine that its caller may see, and those
 * that it may not. `unasked: true` says that it runs sandboxed without a yes to this very call,
 * under a policy that contains, so nothing that commands can write may steer it; a server_start has
 * it after a yes too. With `mask: true`, on any call, secrets in the result are masked. In a
 * heartbeat, `status.containment` is {available, reason?}.
 *
 * For a contained command's connection the agent POSTs {host, command, origin} to LINK_CONNECT on
 * the hub, with its `workspace` and `secret`. The answer is {result} or an error; if the operator
 * is asked, it comes as events: "held", then "answer". To hang up withdraws the question.
 *
 * A question about a connection, and a 409 that corrects FACT_TEAM_POLICY, have LINK_TEAM_POLICY:
 * null, or {digest, files: [{name, top, and `bytes` in base64 or `error`}]}. `top` is the folder
 * that holds the file's folder.
 *
 * A command with `channel` is a client's own (protocol/hooks.h). `signalbox exec` waits under that
 * name in the state folder, and its variables, input, output and signals go that way. The command
 * has no timeout, reports progress while it runs, and has the result {exit_code}.
 *
 * `by_client: true` on /inspect says that a client will run the call itself. It then fails for all
 * that the agent's own tool would refuse whatever the policy says, such as signalbox's own files.
 *
 * A call that reports progress is answered with events: any number of "progress", then "answer".
 */
#ifndef PROTOCOL_LINK_H
#define PROTOCOL_LINK_H

/* Raise it with every change to this file's shapes. A side that names none speaks version 1. */
#define LINK_VERSION 6

#define LINK_EXECUTE "/execute"
#define LINK_INSPECT "/inspect"
#define LINK_OPERATOR "/operator"
#define LINK_CANCEL "/cancel"
#define LINK_PING "/ping"
#define LINK_CONNECT "/api/connect"
#define LINK_EVENT_PROGRESS "progress"
#define LINK_EVENT_HELD "held"
#define LINK_EVENT_ANSWER "answer"
#define LINK_FEATURE_FACTS "facts"

#define LINK_TEAM_POLICY "team_policy"
#define TEAM_POLICY_FILE ".signalbox/policy.yaml"
#define TEAM_POLICY_MAX_BYTES KIB(64)

#define FILE_VERSION_MAX_BYTES 95
#define WORKSPACE_NAME_MAX_BYTES 200

/* The callers that are not named after a token. */
#define CALLER_LOCAL "local"
#define CALLER_OPERATOR "operator"
/* The `caller` of a tool call that a model makes in one of the operator's chats. */
#define CALLER_OPERATORS_CHAT "operator's chat"

#endif
