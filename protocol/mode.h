/* How a chat's permission mode changes the policy's verdicts. No mode lifts a denial. */
#ifndef PROTOCOL_MODE_H
#define PROTOCOL_MODE_H

#include <stdbool.h>

enum call_mode {
	MODE_AUTO,   /* the policy as it stands; zero, so it is the default */
	MODE_MANUAL, /* allow becomes confirm */
	MODE_BYPASS, /* confirm becomes allow */
};

const char *mode_name(enum call_mode mode);

/* Leaves `mode` alone, and returns false, if `name` is NULL or names none. */
bool mode_from_name(const char *name, enum call_mode *mode);

/* Manual is stricter than auto, and auto than bypass. */
enum call_mode mode_stricter(enum call_mode a, enum call_mode b);

#endif
