/*
 * What the parser's files share. After a failure the input reads as ended, so every loop stops and
 * every function still returns a node.
 */
#ifndef POLICY_SHELL_PARSER_H
#define POLICY_SHELL_PARSER_H

#include "policy/shell/ast.h"
#include "policy/shell/names.h"

struct parser {
	struct arena *arena;
	struct script *script;
	const char *text;
	size_t length, at;
	size_t token_end;          /* of the last thing read, without the blanks after it */
	const struct span *within; /* NULL for the outermost line */
	int depth;
	struct heredoc *heredocs, **heredocs_end; /* here-documents that start at the next line */
	bool outer_heredocs;                      /* some are waiting outside this substitution */
	bool in_substitution;
	bool in_braces; /* of ${…} */
	bool may_trust_cat;
	size_t commands_seen, heredocs_seen;
};

/* Where text stands, which decides what quotes and backslashes mean. */
enum quoting {
	QUOTING_NONE,
	QUOTING_DOUBLE,
	QUOTING_HEREDOC,
};

struct word_builder {
	struct word *word;
	struct segment *last;
	struct effect **effects_end;
	size_t start;
	bool lone_dollar;
};

/* parser.c: characters. Peeking and accepting pass over continued lines. */
void parser_fail(struct parser *p, const char *why);
void parser_unexpected(struct parser *p, const char *wanted);
void parser_unsupported(struct parser *p, const char *what);
char parser_peek(struct parser *p);
void parser_advance(struct parser *p);
bool parser_accept(struct parser *p, const char *symbol);
void parser_expect(struct parser *p, const char *symbol, const char *wanted);
bool parser_sees(struct parser *p, const char *symbol);
bool parser_at_word_end(struct parser *p);
bool parser_accept_keyword(struct parser *p, const char *keyword);
bool parser_sees_keyword(struct parser *p, const char *list);
void parser_expect_keyword(struct parser *p, const char *keyword);
const char *parser_name(struct parser *p); /* "" if there is none */
void parser_skip_blanks(struct parser *p); /* and a comment */
bool parser_skip_newlines(struct parser *p);
void parser_descend(struct parser *p); /* undone by p->depth-- */
struct span parser_span(const struct parser *p, size_t start);

/* A parser for text that was taken out of `outer`'s. */
struct parser parser_nested(
    const struct parser *outer, const char *text, size_t length, const struct span *within);

/* parse_word.c */
void word_begin(struct parser *p, struct word_builder *b);
struct segment *word_add(struct parser *p, struct word_builder *b, enum segment_kind kind,
    const char *text, size_t length, bool quoted);
struct segment *word_add_typed(
    struct parser *p, struct word_builder *b, enum segment_kind kind, size_t start, bool quoted);
struct effect *word_add_effect(struct parser *p, struct word_builder *b, enum effect_kind kind);
void word_take_effects(struct word_builder *b, const struct word *from);
void word_read_piece(struct parser *p, struct word_builder *b);
void word_read_quoted(struct parser *p, struct word_builder *b, enum quoting quoting);
void word_read_ansi(struct parser *p, struct word_builder *b);
struct word *word_finish(struct parser *p, struct word_builder *b);
struct word *parse_word(struct parser *p);
struct word *parse_regex_word(struct parser *p);

/* parse_expansion.c: each starts at its first character. */
void parse_dollar(struct parser *p, struct word_builder *b, enum quoting quoting);
void parse_backticks(struct parser *p, struct word_builder *b, enum quoting quoting);
void parse_process_substitution(struct parser *p, struct word_builder *b);

/* Reads an expression up to one of `ends`, which is left unread, and adds it as an effect. */
void parse_arithmetic(struct parser *p, struct word_builder *b, const char *ends);

/* parse_redirect.c. `descriptor` is the 2 of 2>, or NULL. */
bool parser_at_redirect(struct parser *p);
bool word_names_descriptor(struct parser *p, const struct word *word);
struct redirect *parse_redirect(struct parser *p, const struct word *descriptor) NEVER_NULL;
void parse_heredocs(struct parser *p);

/* parse_command.c and parse_compound.c */
struct command *parser_new_command(struct parser *p, enum command_kind kind);
struct command *parse_all(struct parser *p);
struct command *parse_list(struct parser *p);
struct command *parse_command(struct parser *p);
struct command *parse_compound(struct parser *p); /* NULL if none starts here */
struct command *parse_function_body(struct parser *p);

#endif
