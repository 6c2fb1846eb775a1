/*
 * Facts: what a verdict rests on that only the agent can see.
 *
 * The hub judges on its best assumption and sends the facts that it relied on with the call. The
 * agent checks them just before it acts. If one is wrong it runs nothing and answers with the real
 * values of all of them, and the hub judges again. Facts travel as one JSON object; a member is
 * present only if it was relied on.
 */
#ifndef PROTOCOL_FACTS_H
#define PROTOCOL_FACTS_H

/* The terminal's working directory as the shell spells it ($PWD). Assumed: the workspace's root. */
#define FACT_CWD "cwd"

/* False for a terminal that was created with sandbox: false. Assumed: true. */
#define FACT_SANDBOX "sandbox"

/*
 * The name of whoever opened the terminal, if it is not the caller's to use (protocol/caller_id.h).
 * Assumed: absent. The agent adds it unasked, so that ordinary calls need not carry it.
 */
#define FACT_OWNER "owner"

/* False if the agent has no sandbox at all. Relied on only by a call that asks. Assumed: true. */
#define FACT_HAS_SANDBOX "has_sandbox"

/*
 * False if the call cannot run contained: the agent's probes failed, or its terminal is a wider
 * one. For input, whether the running program is contained. Assumed: true.
 */
#define FACT_CONTAINED "contained"

/* Whether the workspace holds a file of secrets, such as a .env: its path, or null. Assumed: null.
 */
#define FACT_SECRET_FILE "secret_file"

/*
 * For input that asks: numbers that tell the terminal's running program from the next, and the
 * question at which that waits from the next. 0 if there is none. Assumed: 0.
 */
#define FACT_PROGRAM "program"
#define FACT_QUESTION "question"

/*
 * Whether text typed into the terminal now may be a secret: its program hides a line or asks for a
 * password, or none runs. The audit log relies on it. Assumed: true.
 */
#define FACT_SECRET_INPUT "secret_input"

/* Whether text typed into the terminal now may reach the prompt of a shell. Assumed: false. */
#define FACT_SHELL_INPUT "shell_input"

/* The shell line that a tool such as a skill will run, or null if it runs none. Assumed: null. */
#define FACT_COMMAND "command"

/*
 * The real path of the file that such a tool will read instead, as a Markdown skill does; null if
 * there is none, or it is one of the user's own skills. Assumed: null.
 */
#define FACT_FILE "file"

/*
 * An object from an absolute path, as written (".." is kept, because it follows links), to where
 * it leads: links followed as far as the path exists, and the rest tidied as text. null if that
 * cannot be told, as under /proc/self. Assumed: no links.
 */
#define FACT_PATHS "paths"

/*
 * An object from an absolute glob(3) pattern to a sorted array of [match, where it leads] pairs,
 * which is empty if nothing matches. null for more than FACT_GLOB_MAX_MATCHES matches, or if it
 * cannot be told. Assumed: false, which is never right, so the agent always expands it.
 */
#define FACT_GLOBS "globs"
#define FACT_GLOB_MAX_MATCHES 5000

/*
 * An object from a real path to a sorted array of where the links below it lead, also those behind
 * a link inside the workspace. null, for one link or for all, if it cannot be told. Assumed: none.
 */
#define FACT_LINKS "links"

/*
 * An object from a real path to a sorted array of the files below it that have a secret's name or
 * are the person's credentials, leaving out links and installed packages. null for more than
 * FACT_SECRETS_MAX_FILES, or if it cannot be told. Assumed: none.
 */
#define FACT_SECRETS_BELOW "secrets_below"
#define FACT_SECRETS_MAX_FILES 200

/*
 * An object from a client's own search to an array of the files that it would read and that have a
 * secret's name or match one of `paths`; for a search of one file, that file. It ends with null if
 * there are more than FACT_SECRETS_MAX_FILES, or some cannot be told. Assumed: none.
 *
 * A key is the JSON text of {start, glob, reads_ignored, paths, top}: `paths` are regexes of rules,
 * and `top`, if not null, is a second folder that they start from.
 */
#define FACT_SEARCHED "searched"

/*
 * An object from a directory to the top of the git repository that it lies in, or to the
 * workspace's root if there is none. null if that cannot be told. Assumed: the root.
 */
#define FACT_REPOSITORIES "repositories"

/* An object from a real path to whether it is a folder; null if nothing is there. Assumed: null. */
#define FACT_FOLDERS "folders"

/*
 * An object from a directory to a sorted array of the names of the hooks that git might run there:
 * its repository's, and those of its remotes on this machine. null if that cannot be told.
 * Assumed: none.
 */
#define FACT_HOOKS "hooks"

/*
 * An object from a directory to the remotes of its repository; null if that is not the workspace's
 * own, since a contained command may have made it, or if it cannot be told. Assumed: one, "origin".
 *
 *   names        those that have a URL
 *   addresses    where they lead, as HOST or HOST/PATH in lower case, with no user or password
 *   steered      those whose fetch a contained command could lead elsewhere, with a URL or not
 *   forcing      those to which a plain push may force or delete
 *   fetch, push  the one that git takes when it is given none, if that is among `names`
 */
#define FACT_REMOTES "remotes"

/*
 * An object from a real path outside the workspace to whether a contained command may not read it.
 * Outside the home folder, only what exists is closed. Assumed: false.
 */
#define FACT_CLOSED "closed"

/*
 * An object from a real path in the workspace to whether contained commands may not change it, as
 * it makes something run later. Assumed: false.
 */
#define FACT_GUARDED "guarded"

/*
 * An object from a real path outside the workspace to whether it is the workspace's own: a
 * contained command or a client's tool has lately made it in a temporary folder, it is a name that
 * is still free directly in one, or it lies in the contained commands' caches. Assumed: false.
 */
#define FACT_SCRATCH "scratch"

/*
 * An object from a real path in the workspace to whether git tracks a file at or below it, other
 * than a .gitkeep and its like. null if that cannot be told. Assumed: false.
 */
#define FACT_TRACKED "tracked"

/*
 * The digest of the team's policy files, or null if there are none. A correction of it comes with
 * the files (LINK_TEAM_POLICY in protocol/link.h). Assumed: what the agent last sent.
 */
#define FACT_TEAM_POLICY "team_policy"

/*
 * False once a file has changed after its preview was made. From then on no earlier answer or grant
 * covers the call. It is never sent: the agent tells from the call's `version` (protocol/link.h).
 */
#define FACT_PREVIEW "preview"

/*
 * Why the file that a session's write would replace cannot be saved for undo. Assumed: null. The
 * agent finds out only by trying, so it is never sent: see `needs_no_copy` in protocol/link.h.
 */
#define FACT_NO_COPY "no_copy"

/* The facts whose keys or values may be words of the command, for an array's initializer. */
#define FACTS_KEYED_BY_PATH                                                                      \
	FACT_PATHS, FACT_GLOBS, FACT_LINKS, FACT_SECRETS_BELOW, FACT_FOLDERS, FACT_REPOSITORIES, \
	    FACT_HOOKS, FACT_REMOTES, FACT_CLOSED, FACT_GUARDED, FACT_TRACKED, FACT_SEARCHED,    \
	    FACT_SCRATCH

#endif
