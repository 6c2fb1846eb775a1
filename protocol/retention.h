/*
 * The clock by which stored things expire, so that a wrong system clock deletes nothing.
 *
 * It is kept in the state folder, and follows the system's clock only while a program runs there,
 * at no more than 48 times the speed of real time. So a jump of a year for a minute moves it by 48
 * minutes, and an hour's work on each weekday more than keeps up.
 */
#ifndef PROTOCOL_RETENTION_H
#define PROTOCOL_RETENTION_H

#include <stdint.h>

#define RETENTION_DAY_MS INT64_C(86400000)

struct event_base;
struct retention;

/* Keeps the clock going. One that does not exist yet starts at `latest_ms`, or for 0 now. */
struct retention *retention_new(struct event_base *base, const char *state_dir, int64_t latest_ms);
void retention_free(struct retention *retention);

/* Tells it a reading of the system's clock with which something is stored. Cheap. */
void retention_note(struct retention *retention, int64_t wall_ms);

/* What was stored with a time before this one has been kept for at least `keep_ms`. */
int64_t retention_cutoff_ms(const char *state_dir, int64_t keep_ms);

#endif
