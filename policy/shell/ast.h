/*
 * A bash line as a tree. Where bash's versions disagree, or its reading is too subtle to be sure
 * of, the parser refuses the line.
 */
#ifndef POLICY_SHELL_AST_H
#define POLICY_SHELL_AST_H

#include <stdbool.h>

#include "lib/arena.h"

#define AST_MAX_DEPTH 16

struct span {
	const char *text; /* as typed; not NUL-terminated */
	size_t length;
	size_t start, end; /* in the outermost line; for nested text, what holds it there */
};

enum segment_kind {
	SEGMENT_TEXT,
	SEGMENT_VARIABLE, /* $name or ${name} */
	SEGMENT_NUMBER,   /* an expansion that always gives a number: $?, ${#x}, $((…)) */
	SEGMENT_PIPE,     /* <(…) or >(…) */
	SEGMENT_OTHER,
};

struct segment {
	struct segment *next;
	enum segment_kind kind;
	bool quoted;
	bool multiword;   /* it gives several words even in quotes, as "$@" does */
	const char *text; /* of text, after quote removal; else as typed */
	size_t length;
	const char *name; /* of a variable */
};

/* What expanding a word does besides giving a value. */
enum effect_kind {
	EFFECT_COMMANDS,
	EFFECT_OUTPUT_COMMANDS, /* >(…) */
	EFFECT_ARITHMETIC,
	EFFECT_ASSIGNMENT, /* `text` is the variable */
	EFFECT_HAZARD,     /* it may run hidden code, and `text` says how */
};

struct effect {
	struct effect *next;
	enum effect_kind kind;
	struct command *commands;
	struct word *expression;
	bool certain; /* an expression that is evaluated whenever its command runs */
	const char *text;
};

/* What the judge keeps on a word from one visit to the next, as in a loop. */
struct word_cache {
	struct part *part;     /* of the command that this word starts */
	struct script *script; /* the word, parsed as a line */
	struct part *script_part;
	struct word *implied; /* the program that xargs runs when it is given none */
};

struct word {
	struct word *next;
	struct span span;
	struct segment *segments;
	struct effect *effects;
	const char *text; /* after quote removal, with expansions as typed */
	bool literal;     /* no expansion, glob or braces */
	bool quoted;      /* somewhere */
	bool has_glob, has_braces, has_tilde;
	struct word_cache *cache;
};

struct assignment {
	struct assignment *next;
	const char *name;
	struct word *value;
	bool partial; /* name+=…, name[1]=… or name=(…): `value` is not the variable's value */
};

enum redirect_kind {
	REDIRECT_READ,
	REDIRECT_WRITE,
	REDIRECT_COPY, /* <& and >& */
	REDIRECT_TEXT, /* a here-string or here-document, whose text is the target */
};

struct redirect {
	struct redirect *next;
	enum redirect_kind kind;
	const char *symbol;
	int descriptor;
	const char *variable; /* of {name}> */
	struct word *target;
};

enum command_kind {
	COMMAND_SIMPLE,
	COMMAND_LIST,
	COMMAND_PIPELINE,
	COMMAND_SUBSHELL, /* also a list that ends in & */
	COMMAND_NOT,
	COMMAND_TIME,           /* the keyword is `words` */
	COMMAND_IF,             /* children: condition, branch, …, and perhaps a last branch */
	COMMAND_WHILE,          /* children: condition, body. Also until */
	COMMAND_FOR,            /* `name` takes each of `words`. Also select */
	COMMAND_ARITHMETIC_FOR, /* for ((…)): `words` are its three expressions */
	COMMAND_CASE,           /* `words` are the subject and all patterns */
	COMMAND_ARITHMETIC,
	COMMAND_TEST, /* [[ … ]] */
	COMMAND_FUNCTION,
	COMMAND_COPROCESS,
};

/* How an item of a list follows the one before it. */
enum separator {
	SEPARATOR_SEQUENCE,
	SEPARATOR_NEWLINE,
	SEPARATOR_AND,
	SEPARATOR_OR,
};

struct command {
	struct command *next;
	enum command_kind kind;
	enum separator separator;
	struct span span;
	struct command *children;
	struct word *words;
	struct assignment *assignments;
	struct redirect *redirects;
	const char *name;
	bool unlisted;     /* a for or select whose variable may get other values than `words` */
	struct part *part; /* the judge's */
};

struct script {
	struct command *commands; /* a list, which means nothing after an error */
	const char *error;
	bool needs_bash;   /* a plain sh would read it differently */
	bool deceptive;    /* it holds characters that hide or reorder text */
	bool trusts_cat;   /* some "$(cat <<EOF …)" is taken for its text */
	bool may_redefine; /* it may change what a program's name stands for */
};

/*
 * Parses `length` bytes, which are followed by a NUL and outlive the tree. For a line that stood
 * inside another, `within` is what held it and `depth` is how deep that was.
 */
struct script *ast_parse(struct arena *arena, const char *text, size_t length,
    const struct span *within, int depth) NEVER_NULL;

/* Checks only the length and the characters, and gives a script without commands. */
struct script *ast_check_text(struct arena *arena, const char *text, size_t length) NEVER_NULL;

/* A word that was not parsed: literal text, or else a stand-in for any number of unknown words. */
struct word *ast_word(struct arena *arena, const char *text, bool literal) NEVER_NULL;

#endif
