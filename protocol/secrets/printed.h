/*
 * Finding secrets by their form in what a program prints or a file holds. Unlike the audit log's
 * search, it weighs each value, so that code and examples stay readable. Any thread may call it.
 */
#ifndef PROTOCOL_SECRETS_PRINTED_H
#define PROTOCOL_SECRETS_PRINTED_H

#include "protocol/secrets/pattern.h"

enum printed_source {
	SOURCE_UNKNOWN,  /* it may be code */
	SOURCE_SETTINGS, /* whatever has a secret's name is one */
	SOURCE_SECRETS,  /* and so is every random word */
};

/* Sets `hidden` for each byte of a secret in that part of the text, which is valid UTF-8. */
void printed_mark(const char *text, struct span within, enum printed_source source, bool *hidden);

#endif
