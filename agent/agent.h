/*
 * An agent serves one folder: it runs what the hub sends, and decides nothing. This is the state
 * that its parts share; agent/main starts and stops them.
 */
#ifndef AGENT_AGENT_H
#define AGENT_AGENT_H

#include <stdint.h>
#include <sys/queue.h>

#include "agent/contain/contain.h"
#include "agent/sandbox/sandbox.h"

struct event_base;
struct job;

/* Borrowed for the agent's lifetime. */
struct agent_options {
	const char *folder;
	const char *name; /* NULL: the folder's, qualified by its parent's if that is taken */
	const char *listen_host; /* the address that the hub connects to */
	int port;                /* 0: any free one */
	const char *public_url;  /* how the hub reaches it, if not at the listening address */
	const char *hub_url;
	const char *token;          /* for the hub, or NULL */
	const char *state_dir;      /* absolute; it exists */
	const char *config_dir;     /* absolute; it may not exist */
	const char *config_file;    /* signalbox.yaml; it may not exist */
	const json_t *settings;     /* every flag and configuration key that is set, by its key */
	const json_t *start_record; /* see protocol/last_start.h */
	double heartbeat_s;
	bool quiet; /* log only what is wrong */
	enum sandbox_mode sandbox;
	/* Each list ends with NULL. */
	const char *const *sandbox_writable; /* further folders that commands may write */
	const char *const *sandbox_readable; /* and that contained ones may read */
	const char *const *hidden_files;     /* that they may not read, besides the state folder */
	const char *const *protected_files;  /* that they may not write, besides the policies */
};

struct agent {
	const struct agent_options *options;
	struct event_base *base;
	char *root; /* the folder, with links resolved */
	struct root_watch *root_watch;
	char *home;
	struct http_client *http;
	struct sandbox *sandbox;
	struct containment *containment;
	struct link *link;
	int64_t hub_clock_ahead_ms;            /* of this machine's; the link keeps it current */
	LIST_HEAD(, job) jobs;                 /* that have not ended */
	const struct agent_part *const *parts; /* ends with NULL */

	/* Each part's own state. */
	struct login_shell *login_shell;
	struct masks *masks;
	const struct job_filter *job_filter; /* the masks'; set before any job comes */
	struct terminals *terminals;
	void (*terminals_changed)(struct agent *agent); /* one was added or killed; the editor's */
	struct editor *editor;
	struct execs *execs;
	LIST_HEAD(, file_observer) file_observers;
	struct db *memory; /* opened at its first use */
	struct servers *servers;
	struct models *models;
	struct undo *undo;
	/* Undo's: offered each tool's job before it runs. After true, see job_resume(). */
	bool (*holds_job)(struct agent *agent, struct job *job, const json_t *arguments);
	struct chats *chats;
};

#endif
