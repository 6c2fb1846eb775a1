/* What the programs that an agent starts may read and write. */
#ifndef AGENT_SANDBOX_SANDBOX_H
#define AGENT_SANDBOX_SANDBOX_H

#include "lib/format/json.h"

enum sandbox_mode {
	SANDBOX_AUTO,
	SANDBOX_ON,
	SANDBOX_OFF,
};

struct event_base;
struct plan;
struct sandbox;
struct timespec;

/* Fails if `mode` is SANDBOX_ON and the system cannot provide it. `writable` ends with NULL. */
struct sandbox *sandbox_new(struct event_base *base, enum sandbox_mode mode, const char *root,
    const char *home, const char *const *writable, struct error *err);

/* After the confined programs have ended, and before the loop is freed. Harmless on NULL. */
void sandbox_free(struct sandbox *sandbox);

/* What it lets commands write, for protocol/helper.h. With the sandbox off, the workspace. */
const json_t *sandbox_writable_folders(const struct sandbox *sandbox);

/*
 * For programs started from now on: neither read nor write (a state folder); do not write (a
 * policy file, the configuration folder). Repeating one is harmless. The path need not exist;
 * a missing one in the workspace, with no dot in its name, may be created as a folder.
 */
void sandbox_hide(struct sandbox *sandbox, const char *path);
void sandbox_protect(struct sandbox *sandbox, const char *path);

/* In a child, before sandbox_enter(): lets that one program write a further folder. */
void sandbox_allow(struct sandbox *sandbox, const char *folder);

/* Borrowed. It grows as paths are guarded. */
const struct plan *sandbox_plan(const struct sandbox *sandbox);

/* False if it was turned off, or the system cannot provide it. */
bool sandbox_is_on(const struct sandbox *sandbox);

/* Whether a resolved path is, or lies below, one of those. True even with the sandbox off. */
bool sandbox_guards(const struct sandbox *sandbox, const char *real_path);

/* Each of those paths in turn, from 0; then NULL. */
const char *sandbox_guarded_path(const struct sandbox *sandbox, size_t index);

/*
 * In an MCP server's child, before sandbox_enter(): opens a resolved folder to this one program,
 * though it lies in a hidden one, and lets it sandbox a browser. `folder` is borrowed.
 */
void sandbox_lend(struct sandbox *sandbox, const char *folder);

/*
 * Confines the calling process for good: call it in a child, between fork and exec, once its
 * standard descriptors are in place. Does nothing with the sandbox off. If it fails, do not exec.
 * It may set TMPDIR in `environ`.
 */
int sandbox_enter(const struct sandbox *sandbox, struct error *err);

/* After that: lets it make PTYs of its own, where the system can. */
void sandbox_allow_ptys(const struct sandbox *sandbox);

/*
 * If a confined command's output shows that the sandbox stopped it: a sentence for the result's
 * "note" that says so and names the way out, which the caller frees. Otherwise NULL.
 */
char *sandbox_note(const struct sandbox *sandbox, const char *cwd, const char *output,
    size_t length, bool writes_are_watched);

/*
 * The same if the sandbox, which is on, will stop a program that entered it at `started` from
 * writing a resolved path; with `changes_folder`, from making or removing it. Any thread may ask,
 * once all paths are guarded.
 */
char *sandbox_write_note(const struct sandbox *sandbox, const char *path, bool changes_folder,
    const struct timespec *started);

/* {state: "on" | "off" | "unavailable", warnings: [sentence]}, for the start-up and `status`. */
json_t *sandbox_describe(const struct sandbox *sandbox);

#endif
