/*
 * What hub and agent say to each other beyond the public routes.
 *
 * Our agent registers with `secret`, `root`, `home` and `features: ["facts"]`, and repeats the
 * secret in heartbeats and when it unregisters. The hub sends it as the bearer token to:
 *
 *   POST /execute   {tool, arguments, facts, caller}  200 {result}, or an error, or 409 {facts}
 *   POST /inspect   the same, to run nothing          200 {preview?}, or an error, or 409 {facts}
 *   POST /operator  {tool, arguments}                 200 {result}, or an error
 *   POST /ping                                        200
 *
 * 409 {facts} means that nothing ran, because a fact (protocol/facts.h) was wrong. /inspect may
 * leave out the tool, to check paths alone, and makes a preview only with `preview: true`.
 *
 * To an agent on its own machine, the hub's requests and replies also carry
 * `guards: {hide: [path], protect: [path]}`: its state folder and its policy files.
 *
 * A call that reports progress is answered with events: any number of "progress", then "answer".
 */
#ifndef PROTOCOL_LINK_H
#define PROTOCOL_LINK_H

#define LINK_EXECUTE "/execute"
#define LINK_INSPECT "/inspect"
#define LINK_OPERATOR "/operator"
#define LINK_PING "/ping"
#define LINK_EVENT_PROGRESS "progress"
#define LINK_EVENT_ANSWER "answer"
#define LINK_FEATURE_FACTS "facts"

#define WORKSPACE_NAME_MAX_BYTES 200

/* The callers that are not named after a token. */
#define CALLER_LOCAL "local"
#define CALLER_OPERATOR "operator"

#endif
