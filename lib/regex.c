#include "lib/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <pthread.h>

#define MATCH_LIMIT 1000000
#define JIT_STACK_BYTES MIB(16) /* address space; a page takes memory only once it is used */

static pthread_key_t jit_stack_key;

static void
free_jit_stack(void *stack)
{
	pcre2_jit_stack_free(stack);
}

static void
create_jit_stack_key(void)
{
	xcheck(pthread_key_create(&jit_stack_key, free_jit_stack) == 0 ? &jit_stack_key : NULL);
}

/* PCRE2's own 32 KiB last for about a thousand repeats of a group. Threads cannot share one. */
static pcre2_jit_stack *
jit_stack_of_thread(void *arg UNUSED)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, create_jit_stack_key);
	if (pthread_getspecific(jit_stack_key) == NULL)
		pthread_setspecific(
		    jit_stack_key, pcre2_jit_stack_create(KIB(32), JIT_STACK_BYTES, NULL));
	return pthread_getspecific(jit_stack_key);
}

static uint32_t
compile_flags(unsigned options)
{
	uint32_t flags = PCRE2_UTF | (options & REGEX_IGNORE_CASE ? PCRE2_CASELESS : 0);

	if (options & REGEX_LITERAL)
		return flags | PCRE2_LITERAL;
	flags |= options & REGEX_LINES ? PCRE2_MULTILINE : PCRE2_DOLLAR_ENDONLY;
	flags |= options & REGEX_WHOLE ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0;
	flags |= options & REGEX_OFFSET_LIMIT ? PCRE2_USE_OFFSET_LIMIT : 0;
	return flags | PCRE2_NEVER_BACKSLASH_C | (options & REGEX_DOT_ALL ? PCRE2_DOTALL : 0);
}

struct regex *
regex_compile(const char *pattern, unsigned options, struct error *err)
{
	int cause;
	PCRE2_SIZE offset;
	pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
	    compile_flags(options), &cause, &offset, NULL);

	if (code == NULL) {
		PCRE2_UCHAR why[256];
		pcre2_get_error_message(cause, why, sizeof(why));
		error_set(err, ERR_BAD_REQUEST, "invalid regex: %s at offset %zu", why, offset);
		return NULL;
	}
	/* Without a JIT the interpreter gives the same answers. */
	pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);

	struct regex *regex = xmalloc(sizeof(*regex));
	regex->code = code;
	regex->match = xcheck(pcre2_match_data_create(1, NULL));
	regex->context = xcheck(pcre2_match_context_create(NULL));
	pcre2_set_match_limit(regex->context, MATCH_LIMIT);
	pcre2_jit_stack_assign(regex->context, jit_stack_of_thread, NULL);
	return regex;
}

void
regex_free(struct regex *regex)
{
	if (regex == NULL)
		return;
	pcre2_match_context_free(regex->context);
	pcre2_match_data_free(regex->match);
	pcre2_code_free(regex->code);
	free(regex);
}

enum regex_result
regex_search(const struct regex *regex, const char *subject, size_t length)
{
	int found = pcre2_match(
	    regex->code, (PCRE2_SPTR)subject, length, 0, 0, regex->match, regex->context);

	if (found >= 0)
		return REGEX_MATCH;
	return found == PCRE2_ERROR_NOMATCH ? REGEX_NO_MATCH : REGEX_GAVE_UP;
}

enum regex_result
regex_replace(const struct regex *regex, const char *subject, size_t length,
    const char *replacement, struct buf *out)
{
	uint32_t flags = PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_OVERFLOW_LENGTH |
	    PCRE2_SUBSTITUTE_UNSET_EMPTY;
	PCRE2_SIZE size = length + 64;
	PCRE2_UCHAR *result = NULL;
	int count = PCRE2_ERROR_NOMEMORY;

	/* A first try that runs out of room reports the size that the second needs. */
	for (int attempt = 0; attempt < 2 && count == PCRE2_ERROR_NOMEMORY; attempt++) {
		result = xreallocarray(result, size, 1);
		count = pcre2_substitute(regex->code, (PCRE2_SPTR)subject, length, 0, flags, NULL,
		    regex->context, (PCRE2_SPTR)replacement, PCRE2_ZERO_TERMINATED, result, &size);
	}
	if (count >= 0)
		buf_append(out, result, size);
	free(result);
	return count < 0 ? REGEX_GAVE_UP : count > 0 ? REGEX_MATCH : REGEX_NO_MATCH;
}
