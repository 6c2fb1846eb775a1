#include "lib/clock.h"

#include <stdio.h>
#include <time.h>

double
clock_steady_s(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int64_t
clock_wall_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

struct timestamp
clock_format(int64_t wall_ms)
{
	struct timestamp stamp = { "" };
	time_t seconds = (time_t)(wall_ms / 1000);
	struct tm utc;

	if (gmtime_r(&seconds, &utc) != NULL) {
		size_t length = strftime(stamp.text, sizeof(stamp.text), "%Y-%m-%dT%H:%M:%S", &utc);
		snprintf(stamp.text + length, sizeof(stamp.text) - length, ".%03dZ",
		    (int)(wall_ms % 1000));
	}
	return stamp;
}

struct timeval
clock_interval(double seconds)
{
	int64_t microseconds = seconds > 0 ? (int64_t)(seconds * 1e6) : 0;

	return (struct timeval){ microseconds / 1000000, microseconds % 1000000 };
}
