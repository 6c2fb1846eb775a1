#include <fcntl.h>

#include "agent/undo/tree.h"

bool
tree_was_made_before(int folder, const char *name, int64_t time_ms)
{
	struct statx status;

	return statx(folder, name, AT_SYMLINK_NOFOLLOW, STATX_BTIME | STATX_NLINK, &status) == 0 &&
	    (status.stx_mask & STATX_BTIME) != 0 && status.stx_nlink == 1 &&
	    status.stx_btime.tv_sec > 0 &&
	    status.stx_btime.tv_sec * 1000 + status.stx_btime.tv_nsec / 1000000 < time_ms;
}
