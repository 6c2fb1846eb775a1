/* A failure: a code for programs, and a sentence that names the cause and the way out. */
#ifndef LIB_ERROR_H
#define LIB_ERROR_H

#include "lib/alloc.h"

enum error_code {
	ERR_FAILED, /* the work was tried and did not succeed */
	ERR_BAD_REQUEST,
	ERR_UNAUTHORIZED,
	ERR_DENIED,
	ERR_FORBIDDEN,
	ERR_UNKNOWN_WORKSPACE,
	ERR_UNKNOWN_TOOL,
	ERR_NOT_FOUND,
	ERR_BAD_METHOD,
	ERR_NAME_TAKEN,
	ERR_CONFLICT,
	ERR_TOO_LARGE,
	ERR_UNREACHABLE,     /* nothing was sent */
	ERR_OUTCOME_UNKNOWN, /* it was sent, and may have run */
	ERR_BUSY,
	ERR_TIMEOUT,
	ERR_MODEL_FAILED,
};

struct error {
	enum error_code code;
	char message[2560]; /* room for the operator's reason for a denial, and a sentence */
};

/* Fills `err` and returns -1. The arguments may point into err->message. */
int error_set(struct error *err, enum error_code code, const char *format, ...) PRINTF_LIKE(3, 4);
void error_vset(struct error *err, enum error_code code, const char *format, va_list args)
    PRINTF_LIKE(3, 0);

/* A code's name and HTTP status on the wire. An unknown name reads as ERR_FAILED. */
const char *error_code_name(enum error_code code);
int error_code_status(enum error_code code);
enum error_code error_code_from_name(const char *name);

#endif
