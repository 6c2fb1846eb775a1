#include "lib/os/process_tree_linux.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "lib/os/file.h"

#define LIST_MAX_PIDS 65536

static void
list_add(struct pid_list *list, pid_t pid)
{
	if (list->count == LIST_MAX_PIDS)
		return;
	if (list->count % 64 == 0)
		list->pids = xreallocarray(list->pids, list->count + 64, sizeof(pid));
	list->pids[list->count++] = pid;
}

static struct pid_list
list_folder(const char *path)
{
	struct pid_list list = { 0 };
	DIR *folder = opendir(path);

	if (folder == NULL)
		return list;
	for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
		long pid = strtol(entry->d_name, NULL, 10);
		if (pid > 0)
			list_add(&list, (pid_t)pid);
	}
	closedir(folder);
	return list;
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
		out->group = (pid_t)strtol(at, NULL, 10);
	}
	buf_free(&stat);
	return found;
}

struct pid_list
process_tree_threads(pid_t pid)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	return list_folder(path);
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

/* For kernels built without the "children" files: ask every process for its parent. */
static struct pid_list
scan_for_descendants(pid_t root)
{
	struct pid_list list = { 0 }, all = list_folder("/proc");
	struct process_status *statuses = xcalloc(all.count + 1, sizeof(*statuses));

	for (size_t i = 0; i < all.count; i++)
		process_tree_status(all.pids[i], &statuses[i]);
	for (size_t next = 0; next <= list.count; next++) {
		pid_t parent = next == 0 ? root : list.pids[next - 1];
		for (size_t i = 0; i < all.count; i++)
			if (statuses[i].parent == parent)
				list_add(&list, all.pids[i]);
	}
	free(statuses);
	free(all.pids);
	return list;
}

struct pid_list
process_tree_descendants(pid_t root)
{
	struct pid_list list = { 0 };

	if (access("/proc/thread-self/children", R_OK) == -1)
		return scan_for_descendants(root);
	add_children(&list, root);
	for (size_t i = 0; i < list.count; i++)
		add_children(&list, list.pids[i]);
	return list;
}

void
process_tree_adopt_orphans(void)
{
	prctl(PR_SET_CHILD_SUBREAPER, 1);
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
