/* A YAML file that was saved under nearly the right name, and would be ignored. */
#ifndef LIB_OS_MISNAMED_H
#define LIB_OS_MISNAMED_H

#include "lib/error.h"

/*
 * Fails if beside `path`, a NAME.yaml, lies such as NAME.yml, Name.yaml or NAME.yaml.txt. `used`
 * lists paths that are read for another purpose; it ends with NULL, or is NULL.
 */
int misnamed_check(const char *path, const char *const *used, struct error *err);

#endif
