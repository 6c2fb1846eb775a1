#include "protocol/mode.h"

#include "lib/text.h"

static const struct {
	const char *name;
	int strictness;
} modes[] = {
	[MODE_BYPASS] = { "bypass", 0 },
	[MODE_AUTO] = { "auto", 1 },
	[MODE_MANUAL] = { "manual", 2 },
};

const char *
mode_name(enum call_mode mode)
{
	return modes[mode].name;
}

bool
mode_from_name(const char *name, enum call_mode *mode)
{
	for (size_t i = 0; i < COUNT_OF(modes); i++) {
		if (text_equal(name, modes[i].name)) {
			*mode = (enum call_mode)i;
			return true;
		}
	}
	return false;
}

enum call_mode
mode_stricter(enum call_mode a, enum call_mode b)
{
	return modes[a].strictness > modes[b].strictness ? a : b;
}
