/* Making, moving and removing the entries of folders. None of these calls follows a last link. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "agent/contain/linux/writes/broker.h"
#include "agent/contain/linux/writes/caller.h"
#include "agent/contain/linux/writes/calls.h"
#include "agent/contain/linux/writes/locate.h"
#include "agent/contain/linux/writes/permit.h"

/* A change, with a second path for a link or a rename. */
struct request {
	const struct trap *trap;
	struct path_argument at_path, from_path;
	struct target at, from;
	mode_t mode;
	int flags;
};

/* `from` may be NULL. */
static void
serve(const struct trap *trap, const struct operand *from, const struct operand *at, mode_t mode,
    int flags, int (*make)(struct request *request))
{
	struct request request;
	int error = 0;

	request.trap = trap;
	request.at = request.from = TARGET_INIT;
	request.mode = mode;
	request.flags = flags;
	if (from != NULL)
		error = path_argument_read(
		    trap, &request.from_path, from->base, from->address, from->flags);
	if (error == 0)
		error = path_argument_read(trap, &request.at_path, at->base, at->address, 0);
	broker_lock(trap);
	broker_forget_file(trap->state);
	for (bool again = error == 0; again; again = error == OUTCOME_TRY_AGAIN) {
		error = make(&request);
		target_clear(&request.at);
		target_clear(&request.from);
	}
	broker_answer(trap, error);
}

static int
error_of(int result)
{
	return result == -1 ? errno : 0;
}

static int
find_vacancy(struct request *request, bool for_folder)
{
	int error = target_find(request->trap, &request->at_path, LOOKUP_ENTRY, &request->at);

	if (error != 0 || request->at.exists)
		return error != 0 ? error : EEXIST;
	return request->at.slash && !for_folder ? ENOENT : 0;
}

static int
make_node(struct request *request)
{
	const struct trap *trap = request->trap;
	const struct target *at = &request->at;
	mode_t type = request->mode & S_IFMT;
	struct change change = { .kind = type == S_IFDIR ? CHANGE_MAKE_FOLDER : CHANGE_MAKE_NODE };
	struct creation creation;
	int error = find_vacancy(request, type == S_IFDIR);

	if (error == 0 && (type == S_IFCHR || type == S_IFBLK)) {
		permit_refuse_as(trap, REFUSAL_SANDBOXED, "making the device", at->path);
		return EPERM;
	}
	if (error == 0)
		error = permit_change(trap, change, at, NULL);
	if (error == 0)
		error = broker_plan_creation(trap, at->folder, request->mode & ALLPERMS, &creation);
	if (error == 0)
		error = trap_adopt_ids(trap);
	if (error != 0)
		return error;
	error = error_of(type == S_IFDIR ? mkdirat(at->folder, at->name, creation.mode)
					 : mknodat(at->folder, at->name, type | creation.mode, 0));
	if (error == 0 && creation.missing != 0) {
		request->at.file = open_without_links(at->folder, at->name, O_PATH, 0);
		creation_finish(&creation, at->file);
	}
	return error;
}

void
write_mkdir(const struct trap *trap, struct operand at, mode_t mode)
{
	serve(trap, NULL, &at, S_IFDIR | (mode & ALLPERMS), 0, make_node);
}

void
write_mknod(const struct trap *trap, struct operand at, mode_t mode)
{
	switch (mode & S_IFMT) {
	case 0:
	case S_IFREG:
	case S_IFIFO:
	case S_IFSOCK:
	case S_IFCHR:
	case S_IFBLK:
		serve(trap, NULL, &at, mode, 0, make_node);
		break;
	default:
		trap_fail(trap, S_ISDIR(mode) ? EPERM : EINVAL);
	}
}

static int
make_symlink(struct request *request)
{
	struct change change = { .kind = CHANGE_SYMLINK, .target = request->from_path.text };
	int error = find_vacancy(request, false);

	if (error == 0)
		error = permit_change(request->trap, change, &request->at, NULL);
	if (error == 0)
		error = trap_adopt_ids(request->trap);
	if (error != 0)
		return error;
	return error_of(symlinkat(change.target, request->at.folder, request->at.name));
}

void
write_symlink(const struct trap *trap, uint64_t text, struct operand at)
{
	serve(trap, &(struct operand){ .address = text }, &at, 0, 0, make_symlink);
}

static int
make_link(struct request *request)
{
	const struct trap *trap = request->trap;
	const struct broker *broker = trap->state;
	struct target *from = &request->from, *at = &request->at;
	int error = target_find_existing(trap, &request->from_path,
	    request->flags & AT_SYMLINK_FOLLOW ? LOOKUP_FOLLOW : LOOKUP_NOFOLLOW, from);

	if (error == 0)
		error = find_vacancy(request, false);
	if (error != 0)
		return error;
	if (S_ISDIR(from->status.st_mode))
		return faccessat(at->folder, ".", W_OK, AT_EACCESS) == -1 ? errno : EPERM;
	bool shared = links_is_shared(broker->links, from);
	/* Nothing says where its other names are, or that it may be read. */
	if (from->nameless && (shared || from->foreign))
		return EXDEV;
	if (!from->nameless && (error = target_open_folder(from)) == 0)
		error = broker_plan_move(trap, from->path, at->path);
	if (error == 0)
		error = permit_change(trap, (struct change){ .kind = CHANGE_LINK }, at, from);
	if (error == 0)
		error = trap_adopt_ids(trap);
	if (error == 0)
		error = error_of(linkat(AT_FDCWD, own_descriptor(from->file).text, at->folder,
		    at->name, AT_SYMLINK_FOLLOW));
	if (error == 0 && !shared)
		links_note_added(broker->links, from);
	return error;
}

void
write_link(const struct trap *trap, struct operand from, struct operand at)
{
	if (from.flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH))
		trap_fail(trap, EINVAL);
	else
		serve(trap, &from, &at, 0, from.flags, make_link);
}

/* Dots or a slash can make a call fail whatever is allowed. How it fails is the kernel's to say. */
static bool
is_misspelt(const struct target *entry, bool is_folder)
{
	return entry->folder == -1 || (entry->slash && !is_folder);
}

static int
check_rename(const struct target *from, const struct target *at, int flags)
{
	const struct target *arriving = flags & RENAME_EXCHANGE ? at : from;

	if (is_misspelt(from, S_ISDIR(from->status.st_mode)) ||
	    is_misspelt(at, S_ISDIR(arriving->status.st_mode)))
		return OUTCOME_HAND_BACK;
	if (!from->exists || !arriving->exists)
		return ENOENT;
	return (flags & RENAME_NOREPLACE) && at->exists ? EEXIST : 0;
}

static int
move(struct request *request)
{
	const struct trap *trap = request->trap;
	const struct broker *broker = trap->state;
	struct target *from = &request->from, *at = &request->at;
	struct change change = { .kind = CHANGE_RENAME, .flags = request->flags };
	int error = target_find(trap, &request->from_path, LOOKUP_ENTRY, from);

	/* It ends in dots, or its folder is gone: the kernel says which failure comes first. */
	if (from->folder == -1 ? error == 0 : error == ENOENT)
		return OUTCOME_HAND_BACK;
	if (error == 0)
		error = target_find(trap, &request->at_path, LOOKUP_ENTRY, at);
	if (error == 0)
		error = check_rename(from, at, request->flags);
	if (error == 0)
		error = broker_plan_move(trap, from->path, at->path);
	if (error == 0 && (request->flags & RENAME_EXCHANGE))
		error = broker_plan_move(trap, at->path, from->path);
	if (error == 0)
		error = permit_change(trap, change, at, from);
	if (error == 0)
		error = trap_adopt_ids(trap);
	if (error == 0)
		error = error_of(renameat2(
		    from->folder, from->name, at->folder, at->name, (unsigned)request->flags));
	if ((error == 0 || error == OUTCOME_DONE) && !(request->flags & RENAME_EXCHANGE) &&
	    !is_same_file(&from->status, &at->status))
		links_note_removed(broker->links, at);
	return error;
}

void
write_rename(const struct trap *trap, struct operand from, struct operand at, unsigned flags)
{
	if (flags == 0 || flags == RENAME_NOREPLACE || flags == RENAME_EXCHANGE)
		serve(trap, &from, &at, 0, (int)flags, move);
	else /* a whiteout is a device */
		trap_fail(trap, (flags & ~RENAME_NOREPLACE) == RENAME_WHITEOUT ? EPERM : EINVAL);
}

static int
remove_entry(struct request *request)
{
	const struct trap *trap = request->trap;
	const struct broker *broker = trap->state;
	struct target *at = &request->at;
	bool as_folder = request->flags & AT_REMOVEDIR;
	struct change change = { .kind = as_folder ? CHANGE_REMOVE_FOLDER : CHANGE_REMOVE };
	int error = target_find(trap, &request->at_path, LOOKUP_ENTRY, at);

	if (error == 0 && is_misspelt(at, as_folder))
		return OUTCOME_HAND_BACK;
	if (error == 0 && !at->exists)
		return ENOENT;
	if (error == 0)
		error = permit_change(trap, change, at, NULL);
	if (error == 0)
		error = trap_adopt_ids(trap);
	if (error == 0)
		error = error_of(unlinkat(at->folder, at->name, request->flags));
	if (error == 0 || error == OUTCOME_DONE)
		links_note_removed(broker->links, at);
	return error;
}

void
write_unlink(const struct trap *trap, struct operand at)
{
	if (at.flags & ~AT_REMOVEDIR)
		trap_fail(trap, EINVAL);
	else
		serve(trap, NULL, &at, 0, at.flags, remove_entry);
}
