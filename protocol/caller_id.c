#include "protocol/caller_id.h"

#include <string.h>

#include "lib/text.h"

json_t *
caller_id_to_name(const char *id)
{
	size_t length = strcspn(id, CALLER_SERIAL_MARK);
	struct buf name = { 0 };

	buf_append(&name, id, length);
	buf_puts(&name, id + length + strcspn(id + length, " "));
	return json_take_buf(&name);
}

bool
caller_id_may_use(const char *user, const char *owner)
{
	if (text_equal(user, owner) || text_equal(user, CALLER_OPERATOR))
		return true;
	return !text_equal(owner, CALLER_OPERATOR) &&
	    (text_equal(user, CALLER_LOCAL) || text_equal(user, CALLER_OPERATORS_CHAT));
}
