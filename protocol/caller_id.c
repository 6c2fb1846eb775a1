#include "protocol/caller_id.h"

#include <string.h>

json_t *
caller_id_to_name(const char *id)
{
	size_t length = strcspn(id, CALLER_SERIAL_MARK);
	struct buf name = { 0 };

	buf_append(&name, id, length);
	buf_puts(&name, id + length + strcspn(id + length, " "));
	return json_take_buf(&name);
}
