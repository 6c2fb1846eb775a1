/* Reading the clocks, and converting times. */
#ifndef LIB_CLOCK_H
#define LIB_CLOCK_H

#include <stdint.h>
#include <sys/time.h>

/* Seconds on a clock that never jumps, and stands still while the machine is suspended. */
double clock_steady_s(void);

int64_t clock_wall_ms(void);

/* "2026-01-31T12:00:00.000Z" */
struct timestamp {
	char text[40];
};
struct timestamp clock_format(int64_t wall_ms);

struct timeval clock_interval(double seconds);

#endif
