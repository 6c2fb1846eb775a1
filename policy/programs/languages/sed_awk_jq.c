#include "policy/programs/languages/sed_awk_jq.h"

#include "lib/alloc.h"
#include "policy/shell/names.h"

#define MAX_AWK_BYTES 4096

/* A sed script, read in one of the two ways in which seds differ. */
struct sed {
	const char *at;
	bool knows_brackets; /* a delimiter inside […] does not end a regex */
	bool invalid;        /* any sed would stop here with an error */
};

static const char *
bracket_end(const char *at)
{
	at += *at == '^';
	at += *at == ']';
	for (; *at != '\0' && *at != '\n' && *at != ']'; at++) {
		if (at[0] != '[' || !is_one_of(at[1], ":.="))
			continue;
		const char *close = at + 2 + strspn(at + 2, LOWER);
		if (close[0] != at[1] || close[1] != ']')
			return NULL;
		at = close + 1;
	}
	return *at == ']' ? at : NULL;
}

static bool
skip_delimited(struct sed *sed, char delimiter, bool is_regex)
{
	if (!is_one_of(delimiter, "/|#,@:!%_~;=+"))
		return false;
	for (const char *at = sed->at; *at != '\n'; at++) {
		if (*at == '\0') {
			sed->invalid = true;
			return false;
		}
		if (*at == delimiter) {
			sed->at = at + 1;
			return true;
		}
		if (*at == '\\' && at[1] != '\0' && at[1] != '\n')
			at++;
		else if (*at == '[' && is_regex && sed->knows_brackets)
			at = bracket_end(at + 1);
		if (at == NULL)
			return false;
	}
	return false;
}

static bool
skip_addresses(struct sed *sed)
{
	for (;;) {
		sed->at += strspn(sed->at, DIGITS "$,~+! \t");
		if (*sed->at != '/' && *sed->at != '\\')
			return true;
		sed->at += *sed->at == '\\';
		if (*sed->at == '\0' || !skip_delimited(sed, *sed->at++, true))
			return false;
		sed->at += strspn(sed->at, "IM");
	}
}

static bool
skip_substitution(struct sed *sed, char command)
{
	char delimiter = *sed->at;

	sed->at += delimiter != '\0';
	if (!skip_delimited(sed, delimiter, command == 's') ||
	    !skip_delimited(sed, delimiter, false))
		return false;
	sed->at += strspn(sed->at, DIGITS "gpiImM \t");
	sed->invalid = *sed->at != '\0' && !is_one_of(*sed->at, "we;}#\n\r");
	return true;
}

static bool
skip_command(struct sed *sed)
{
	char command = *sed->at;

	if (command == '\0')
		return false;
	sed->at++;
	if (command == '{')
		return true;
	if (command == 's' || command == 'y') {
		if (!skip_substitution(sed, command))
			return false;
	} else if (is_one_of(command, "#aic")) {
		sed->at += strcspn(sed->at, "\n");
	} else if (is_one_of(command, ":btT")) {
		sed->at += strspn(sed->at, " ");
		sed->at += strspn(sed->at, LOWER UPPER DIGITS "_");
	} else if (is_one_of(command, "}pPdDnNgGhHxzF=lqQ")) {
		sed->at += strspn(sed->at, DIGITS " ");
	} else {
		sed->invalid = !is_letter(command);
		return false;
	}
	sed->at += strspn(sed->at, " \t");
	return *sed->at == '\0' || is_one_of(*sed->at, ";}\n");
}

static bool
skip_script(struct sed *sed)
{
	for (;;) {
		sed->at += strspn(sed->at, "; \t\n");
		if (*sed->at == '\0')
			return true;
		if (!skip_addresses(sed) || !skip_command(sed))
			return false;
	}
}

bool
sed_reads_only(const char *script)
{
	struct sed with = { .at = script, .knows_brackets = true }, without = { .at = script };

	return skip_script(&with) && (skip_script(&without) || without.invalid);
}

static bool
has_redirection_symbol(const char *text)
{
	for (; *text != '\0'; text += 1 + (text[0] == '|' && text[1] == '|'))
		if (*text == '>' || (*text == '|' && text[1] != '|'))
			return true;
	return false;
}

/* From the word print to the end of its statement. */
static bool
print_is_redirected(const char *at)
{
	for (int depth = 0; *at != '\0' && !is_one_of(*at, ";}"); at++) {
		/* A slash may start a regex and a # a comment, after which quotes mean nothing. */
		if (*at == '/' || *at == '#') {
			bool divides =
			    *at == '/' && (is_digit(at[-1]) || (at[-1] == ' ' && is_digit(at[-2])));

			if (!divides)
				return has_redirection_symbol(at);
		} else if (*at == '"') {
			for (at++; *at != '"'; at += 1 + (at[0] == '\\' && at[1] != '\0'))
				if (*at == '\0')
					return false;
		} else if (at[0] == '|' && at[1] == '|') {
			at++;
		} else if (*at == '|' || (*at == '>' && depth <= 0)) {
			return true;
		} else {
			depth += (*at == '(') - (*at == ')');
		}
	}
	return false;
}

bool
awk_reads_only(const char *program)
{
	static const char *const forbidden[] = { "getline", "ARGV", "ARGC", "ENVIRON", "SYMTAB",
		"extension", "\\\n" };

	if (strlen(program) > MAX_AWK_BYTES)
		return false;
	for (size_t i = 0; i < COUNT_OF(forbidden); i++)
		if (strstr(program, forbidden[i]) != NULL)
			return false;
	for (const char *at = program; (at = strstr(at, "system")) != NULL; at++)
		if (at[strlen("system") + strspn(at + strlen("system"), " \t\r\n\f\v")] == '(')
			return false;
	/* gawk's @load, @include and calls through a variable. */
	for (const char *at = program; (at = strchr(at, '@')) != NULL; at++)
		if (name_length(at + 1 + strspn(at + 1, " \t")) > 0)
			return false;
	for (const char *at = program; (at = strstr(at, "print")) != NULL; at++)
		if (print_is_redirected(at))
			return false;
	return true;
}

bool
jq_reads_only(const char *filter)
{
	for (const char *at = filter; *at != '\0';) {
		size_t length = name_length(at);
		bool is_key = at > filter && at[-1] == '.';

		/* Modules are read from anywhere, and the environment holds secrets. */
		if (!is_key && name_in_n("import include modulemeta env ENV", at, length))
			return false;
		at += length > 0 ? length : 1;
	}
	return true;
}

/* bash's %n sets the variable that its argument names. */
bool
printf_reads_only(const char *format)
{
	for (const char *at = format; (at = strchr(at, '%')) != NULL; at += *at != '\0') {
		at += 1 + strspn(at + 1, DIGITS "#'-+ .*hjlLtz");
		if (*at == 'n')
			return false;
	}
	return true;
}
