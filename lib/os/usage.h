/* What this process holds now. Each returns false if the system does not tell. */
#ifndef LIB_OS_USAGE_H
#define LIB_OS_USAGE_H

#include <stdbool.h>

bool usage_resident_bytes(double *bytes);
bool usage_open_descriptors(double *count);

#endif
