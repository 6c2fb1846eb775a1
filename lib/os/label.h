/* A label by which a process can be found, whatever becomes of its files. It ends with it. */
#ifndef LIB_OS_LABEL_H
#define LIB_OS_LABEL_H

#include <sys/types.h>

/* Labels this process, with at most 200 bytes, until the descriptor is closed. -1 on failure. */
int label_add(const char *label);

/* Calls `found` for each process of our user, under our root folder, that has the label. */
void label_find(const char *label, void (*found)(pid_t pid, void *arg), void *arg);

#endif
