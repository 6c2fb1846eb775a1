#include "lib/os/process_tree.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "lib/os/file.h"

#define LIST_MAX_PIDS 65536
#define STAT_FIELD_GROUP 5
#define STAT_FIELD_STARTED 22

static void
list_add(struct pid_list *list, pid_t pid)
{
	if (list->count == LIST_MAX_PIDS)
		return;
	if (list->count % 64 == 0)
		list->pids = xreallocarray(list->pids, list->count + 64, sizeof(pid));
	list->pids[list->count++] = pid;
}

bool
process_tree_status(pid_t pid, struct process_status *out)
{
	char path[64];
	struct buf stat = { 0 };
	struct error ignored;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	file_read(path, KIB(4), &stat, &ignored);
	/* "PID (NAME) STATE PARENT GROUP …", where the name may hold anything. */
	char *at = strrchr(buf_text(&stat), ')');
	bool found = at != NULL && strlen(at) > 3;
	if (found) {
		out->state = at[2];
		out->parent = (pid_t)strtol(at + 3, &at, 10);
		out->group = (pid_t)strtol(at, &at, 10);
		for (int field = STAT_FIELD_GROUP; field < STAT_FIELD_STARTED; field++)
			out->started = strtoull(at, &at, 10);
	}
	buf_free(&stat);
	return found;
}

struct pid_list
process_tree_threads(pid_t pid)
{
	struct pid_list list = { 0 };
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	DIR *folder = opendir(path);
	if (folder == NULL)
		return list;
	for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
		long thread = strtol(entry->d_name, NULL, 10);
		if (thread > 0)
			list_add(&list, (pid_t)thread);
	}
	closedir(folder);
	return list;
}

void
process_tree_arguments(pid_t pid, struct buf *out)
{
	char path[64];
	struct error ignored;
	size_t before = out->length;

	snprintf(path, sizeof(path), "/proc/%d/cmdline", pid);
	if (file_read(path, MIB(1), out, &ignored) == -1)
		buf_truncate(out, before);
}

bool
process_tree_has_open(pid_t pid, const char *target, bool (*counts)(pid_t pid, int fd))
{
	char path[64], link[PATH_MAX];
	size_t length = strlen(target);
	bool found = false;

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	DIR *folder = opendir(path);
	if (folder == NULL)
		return false;
	for (const struct dirent *entry; !found && (entry = readdir(folder)) != NULL;)
		found = readlinkat(dirfd(folder), entry->d_name, link, sizeof(link)) ==
			(ssize_t)length &&
		    memcmp(link, target, length) == 0 &&
		    (counts == NULL || counts(pid, (int)strtol(entry->d_name, NULL, 10)));
	closedir(folder);
	return found;
}

bool
process_tree_has_socket(pid_t pid, ino_t socket)
{
	char target[64];

	snprintf(target, sizeof(target), "socket:[%llu]", (unsigned long long)socket);
	return process_tree_has_open(pid, target, NULL);
}

static void
add_children(struct pid_list *list, pid_t parent)
{
	struct pid_list threads = process_tree_threads(parent);

	for (size_t i = 0; i < threads.count; i++) {
		char path[64];
		struct buf children = { 0 };
		struct error ignored;

		snprintf(path, sizeof(path), "/proc/%d/task/%d/children", parent, threads.pids[i]);
		file_read(path, MIB(1), &children, &ignored);
		long pid;
		for (char *at = children.data; at != NULL && (pid = strtol(at, &at, 10)) > 0;)
			list_add(list, (pid_t)pid);
		buf_free(&children);
	}
	free(threads.pids);
}

struct pid_list
process_tree_descendants(pid_t root)
{
	struct pid_list list = { 0 };

	add_children(&list, root);
	for (size_t i = 0; i < list.count; i++)
		add_children(&list, list.pids[i]);
	return list;
}

int
process_tree_adopt_orphans(struct error *err)
{
	if (access("/proc/thread-self/children", R_OK) == -1)
		return error_set(err, ERR_FAILED,
		    "no program is started, as none could be stopped; mount /proc, and use a kernel with CONFIG_PROC_CHILDREN");
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	return 0;
}

void
process_tree_set_title(const char *title)
{
	struct buf arguments = { 0 };
	struct error ignored;

	prctl(PR_SET_NAME, title);
	if (file_read("/proc/self/cmdline", MIB(1), &arguments, &ignored) == 0 &&
	    arguments.length > 0 && strcmp(arguments.data, program_invocation_name) == 0) {
		memset(program_invocation_name, 0, arguments.length);
		snprintf(program_invocation_name, arguments.length, "%s", title);
	}
	buf_free(&arguments);
}
