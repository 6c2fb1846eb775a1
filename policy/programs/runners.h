/* Programs that run what the project tells them to. */
#ifndef POLICY_PROGRAMS_RUNNERS_H
#define POLICY_PROGRAMS_RUNNERS_H

#include "policy/context/findings.h"

/* Whether files of the project decide what the program runs, as package.json does for npm. */
bool runners_obey_project(const struct findings *findings);

#endif
