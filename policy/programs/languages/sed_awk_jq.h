/* Whether a script in a small language only turns its input into output. In doubt, it does not. */
#ifndef POLICY_PROGRAMS_LANGUAGES_SED_AWK_JQ_H
#define POLICY_PROGRAMS_LANGUAGES_SED_AWK_JQ_H

#include <stdbool.h>

bool sed_reads_only(const char *script);
bool awk_reads_only(const char *program);
bool jq_reads_only(const char *filter);
bool printf_reads_only(const char *format);

#endif
