/* Reading a program's arguments: which are paths, and whether it does more than read. */
#ifndef POLICY_PROGRAMS_ARGUMENTS_H
#define POLICY_PROGRAMS_ARGUMENTS_H

#include "policy/context/findings.h"

/* What an option means. One that is not listed is taken for a harmless flag. */
enum option_kind {
	OPT_FLAG,        /* worth listing where it starts like another, or for ONLY_LISTED */
	OPT_LISTS,       /* a flag with which any number of operands only reads */
	OPT_NO_SCRIPT,   /* a flag with which the first operand is a path too */
	OPT_DESCENDS,    /* a flag with which it searches a folder's hidden files too */
	OPT_ATTACHED,    /* a letter that takes the rest of its word, if any, as text */
	OPT_TEXT,        /* takes a value that is no path */
	OPT_PATH,        /* takes a path */
	OPT_NAMES,       /* takes a pattern that picks files by name */
	OPT_SCRIPT,      /* takes the pattern or script */
	OPT_SCRIPT_FILE, /* takes a file that holds it */
	OPT_TEXT_PAIR,   /* takes a name and a value */
	OPT_PATH_PAIR,   /* takes a name and a path */
	OPT_UNSAFE,      /* writes or runs something */
	OPT_INDIRECT,    /* reads files that the command does not name */
	OPT_UNLISTED,
};

enum program_trait {
	NO_PATHS = 1 << 0,         /* operands are text */
	TAKES_SCRIPT = 1 << 1,     /* the first operand is a pattern or script */
	READS_CWD = 1 << 2,        /* with no path it reads the working directory */
	ONLY_LISTED = 1 << 3,      /* any other option may do more than read */
	OPTIONS_FIRST = 1 << 4,    /* after an operand, nothing is an option */
	NO_CLUSTERS = 1 << 5,      /* -ab is one option */
	NO_OPERANDS = 1 << 6,      /* with an operand it does more than read */
	ONE_OPERAND = 1 << 7,      /* the same with a second one */
	MAY_WRITE = 1 << 8,        /* whoever allows it by name knows that it can write */
	MENTIONS = 1 << 9,         /* its pattern is only searched for */
	REVISIONS = 1 << 10,       /* an operand may be REVISION:PATH */
	ASKS_IF_UNKNOWN = 1 << 11, /* an unknown argument asks, whatever rule allows the program */
	NOT_A_READER = 1 << 12,    /* only its paths are known */
	NAMES_ALL = 1 << 13,       /* it touches only what it names, not the working directory */
	UNSURE_VALUES = 1 << 14,   /* it has too many options to be sure which words are values */
};

struct program {
	const char *names;
	unsigned traits;
	const char *options[OPT_UNLISTED];
	/* Optional: whether the script, or without TAKES_SCRIPT each operand, only reads. */
	bool (*reads_only)(const char *text);
};

/* Adds to the findings from `count` arguments, whose relative paths start at `dir`. */
void arguments_analyze(struct eval *eval, struct findings *findings, const struct program *program,
    const char *name, const struct workdir *dir, const struct arg *args, size_t count);

/* False if no argument can matter, so that none needs expanding. */
bool arguments_matter(const struct program *program);

/* Whether an argument that is not spelt out could turn out to be an option. */
bool arg_may_be_option(const struct eval *eval, const struct arg *arg);

#endif
