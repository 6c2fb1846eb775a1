/* Groups, conditions, loops and functions. Each parser starts after its keyword. */
#include "policy/shell/parser.h"

#define NUMBER_TESTS "-eq -ne -lt -le -gt -ge"
#define BINARY_TESTS NUMBER_TESTS " = == != =~ -nt -ot -ef"
#define COMPOUND_KEYWORDS "{ if while until for select case [["

static struct command *
parse_body(struct parser *p)
{
	struct command *list = parse_list(p);

	if (list->children == NULL)
		parser_unexpected(p, "a command");
	return list;
}

static struct command *
parse_body_until(struct parser *p, const char *keyword)
{
	struct command *list = parse_body(p);

	parser_expect_keyword(p, keyword);
	return list;
}

static struct command *
parse_group(struct parser *p)
{
	return parse_body_until(p, "}");
}

static struct command *
parse_subshell(struct parser *p)
{
	struct command *command = parser_new_command(p, COMMAND_SUBSHELL);

	command->children = parse_body(p);
	parser_expect(p, ")", "a closing )");
	return command;
}

static struct command *
parse_if(struct parser *p)
{
	struct command *command = parser_new_command(p, COMMAND_IF), **end = &command->children;

	do {
		struct command *condition = parse_body_until(p, "then");
		condition->next = parse_body(p);
		*end = condition;
		end = &condition->next->next;
	} while (parser_accept_keyword(p, "elif"));
	if (parser_accept_keyword(p, "else"))
		*end = parse_body(p);
	parser_expect_keyword(p, "fi");
	return command;
}

static struct command *
parse_while(struct parser *p)
{
	struct command *command = parser_new_command(p, COMMAND_WHILE);

	command->children = parse_body_until(p, "do");
	command->children->next = parse_body_until(p, "done");
	return command;
}

static struct command *
parse_loop_body(struct parser *p)
{
	parser_skip_blanks(p);
	parser_accept(p, ";");
	parser_skip_newlines(p);
	if (parser_accept_keyword(p, "{"))
		return parse_group(p);
	parser_expect_keyword(p, "do");
	return parse_body_until(p, "done");
}

/* A word whose one effect is the expression that ends at `closing`. */
static struct word *
parse_expression(struct parser *p, const char *closing)
{
	struct word_builder b;

	p->script->needs_bash = true;
	word_begin(p, &b);
	parse_arithmetic(p, &b, closing);
	b.word->effects->certain = true;
	word_add_typed(p, &b, SEGMENT_NUMBER, b.start, true);
	struct word *word = word_finish(p, &b);
	parser_expect(p, closing, "the rest of ((…)); write ( ( for two subshells");
	return word;
}

static struct command *
parse_arithmetic_command(struct parser *p)
{
	struct command *command = parser_new_command(p, COMMAND_ARITHMETIC);

	command->words = ast_word(p->arena, "((", true);
	command->words->next = parse_expression(p, "))");
	command->words->next->next = ast_word(p->arena, "))", true);
	return command;
}

static struct command *
parse_for(struct parser *p)
{
	struct command *command = parser_new_command(p, COMMAND_FOR);

	parser_skip_blanks(p);
	if (parser_accept(p, "((")) {
		command->kind = COMMAND_ARITHMETIC_FOR;
		command->words = parse_expression(p, ";");
		command->words->next = parse_expression(p, ";");
		command->words->next->next = parse_expression(p, "))");
		command->children = parse_loop_body(p);
		return command;
	}
	command->name = parser_name(p);
	if (*command->name == '\0' || !parser_at_word_end(p))
		parser_unexpected(p, "a variable's name");
	parser_skip_newlines(p);
	command->unlisted = !parser_accept_keyword(p, "in");
	for (struct word **end = &command->words; !command->unlisted; end = &(*end)->next) {
		parser_skip_blanks(p);
		if (parser_at_word_end(p))
			break;
		*end = parse_word(p);
	}
	command->children = parse_loop_body(p);
	return command;
}

static struct command *
parse_select(struct parser *p)
{
	struct command *command = parse_for(p);

	p->script->needs_bash = true;
	command->unlisted = true;
	return command;
}

static struct command *
parse_case(struct parser *p)
{
	struct command *command = parser_new_command(p, COMMAND_CASE),
		       **branches = &command->children;
	struct word *last = command->words = parse_word(p);

	parser_skip_newlines(p);
	parser_expect_keyword(p, "in");
	for (parser_skip_newlines(p); !parser_sees_keyword(p, "esac"); parser_skip_newlines(p)) {
		parser_accept(p, "(");
		do {
			if (parser_sees_keyword(p, "esac"))
				parser_unsupported(p, "the pattern esac");
			last = last->next = parse_word(p);
			parser_skip_blanks(p);
		} while (parser_accept(p, "|"));
		parser_expect(p, ")", "a ) after the pattern");
		*branches = parse_list(p);
		branches = &(*branches)->next;
		if (parser_accept(p, ";;&") || parser_accept(p, ";&"))
			p->script->needs_bash = true;
		else if (!parser_accept(p, ";;"))
			break;
	}
	parser_expect_keyword(p, "esac");
	return command;
}

static struct word *
append_symbol(struct parser *p, struct word *last, const char *symbol)
{
	return last->next = ast_word(p->arena, symbol, true);
}

static struct word *
append_operand(struct parser *p, struct word *last)
{
	if (parser_sees_keyword(p, "]]"))
		parser_unexpected(p, "an operand");
	return last->next = parse_word(p);
}

/* Makes the word's value count as an expression too, as the operands of -eq do. */
static void
evaluate_as_number(struct parser *p, struct word *word)
{
	struct effect *effect = ARENA_NEW(p->arena, struct effect);

	effect->kind = EFFECT_ARITHMETIC;
	effect->expression = ARENA_NEW(p->arena, struct word);
	*effect->expression = *word;
	word->effects = effect;
}

/* `word`, `-op word` or `word op word`. Like the next two, it returns the new last word. */
static struct word *
parse_comparison(struct parser *p, struct word *last)
{
	struct word *left = append_operand(p, last);
	const char *text = left->text;

	if (!left->quoted && text[0] == '-' && is_one_of(text[1], "abcdefghknoprstuvwxzGLNORS") &&
	    text[2] == '\0')
		return append_operand(p, left);
	parser_skip_blanks(p);
	if (parser_at_redirect(p) && (parser_accept(p, "<") || parser_accept(p, ">")))
		return append_operand(
		    p, append_symbol(p, left, p->text[p->at - 1] == '<' ? "<" : ">"));
	if (!parser_sees_keyword(p, BINARY_TESTS))
		return left;

	struct word *test = append_operand(p, left);
	if (strcmp(test->text, "=~") == 0)
		return test->next = parse_regex_word(p);

	struct word *right = append_operand(p, test);
	if (name_in(NUMBER_TESTS, test->text)) {
		evaluate_as_number(p, left);
		evaluate_as_number(p, right);
	}
	return right;
}

static struct word *parse_condition(struct parser *p, struct word *last);

static struct word *
parse_term(struct parser *p, struct word *last)
{
	for (parser_skip_newlines(p); parser_accept_keyword(p, "!"); parser_skip_newlines(p))
		last = append_symbol(p, last, "!");
	if (!parser_accept(p, "("))
		return parse_comparison(p, last);
	parser_descend(p);
	last = parse_condition(p, append_symbol(p, last, "("));
	parser_expect(p, ")", "a closing )");
	p->depth--;
	return append_symbol(p, last, ")");
}

static struct word *
parse_condition(struct parser *p, struct word *last)
{
	for (;;) {
		last = parse_term(p, last);
		parser_skip_newlines(p);
		if (parser_accept(p, "&&"))
			last = append_symbol(p, last, "&&");
		else if (parser_accept(p, "||"))
			last = append_symbol(p, last, "||");
		else
			return last;
	}
}

static struct command *
parse_test(struct parser *p)
{
	struct command *command = parser_new_command(p, COMMAND_TEST);

	p->script->needs_bash = true;
	command->words = ast_word(p->arena, "[[", true);
	append_symbol(p, parse_condition(p, command->words), "]]");
	parser_expect_keyword(p, "]]");
	return command;
}

/* From after the function's name. */
struct command *
parse_function_body(struct parser *p)
{
	struct command *command = parser_new_command(p, COMMAND_FUNCTION);

	p->script->may_redefine = true;
	parser_skip_blanks(p);
	size_t start = p->at;
	if (parser_accept(p, "(")) {
		parser_skip_blanks(p);
		if (!parser_accept(p, ")") && p->script->error == NULL)
			p->at = start;
	}
	if (p->at == start && parser_peek(p) == '(')
		parser_unexpected(p, "quotes around the parenthesis, or () to define a function");
	parser_skip_newlines(p);
	if (parser_peek(p) != '(' && !parser_sees_keyword(p, COMPOUND_KEYWORDS))
		parser_unexpected(p, "a function's body");
	command->children = parse_command(p);
	return command;
}

static struct command *
parse_function(struct parser *p)
{
	p->script->needs_bash = true;
	parse_word(p);
	return parse_function_body(p);
}

static struct command *
parse_coprocess(struct parser *p)
{
	struct command *command = parser_new_command(p, COMMAND_COPROCESS);

	p->script->needs_bash = true;
	if (!parser_sees_keyword(p, COMPOUND_KEYWORDS)) {
		size_t start = p->at;
		parser_name(p);
		if (!parser_sees_keyword(p, COMPOUND_KEYWORDS) && parser_peek(p) != '(' &&
		    p->script->error == NULL)
			p->at = start;
	}
	command->children = parse_command(p);
	return command;
}

static const struct {
	const char *opening;
	struct command *(*parse)(struct parser *p);
} compounds[] = {
	{ "((", parse_arithmetic_command },
	{ "(", parse_subshell },
	{ "{", parse_group },
	{ "if", parse_if },
	{ "while", parse_while },
	{ "until", parse_while },
	{ "for", parse_for },
	{ "select", parse_select },
	{ "case", parse_case },
	{ "[[", parse_test },
	{ "function", parse_function },
	{ "coproc", parse_coprocess },
};

struct command *
parse_compound(struct parser *p)
{
	char first = parser_peek(p);

	for (size_t i = 0; i < COUNT_OF(compounds); i++) {
		const char *opening = compounds[i].opening;

		if (first != *opening ||
		    !(first == '(' ? parser_accept(p, opening) : parser_accept_keyword(p, opening)))
			continue;
		parser_descend(p);
		struct command *command = compounds[i].parse(p);
		p->depth--;
		return command;
	}
	return NULL;
}
