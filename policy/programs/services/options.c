#include "policy/programs/services/options.h"

#include "policy/shell/names.h"

struct option_reader {
	struct eval *eval;
	const char *flags, *valued;
	const struct arg *at, *end;
	struct option_use **last;
};

const char *
options_literal(const struct eval *eval, const struct arg *arg)
{
	return arg->matched || arg_is_guess(eval, arg) ? NULL : arg->text;
}

static bool
add_use(struct option_reader *r, const char *name, const char *value, const struct arg *arg)
{
	struct option_use *use = ARENA_NEW(&r->eval->arena, struct option_use);

	*use = (struct option_use){ .name = name, .value = value, .arg = arg };
	*r->last = use;
	r->last = &use->next;
	return true;
}

/* With `attached` NULL the value is the next word, even one that looks like an option. */
static bool
add_value(struct option_reader *r, const char *name, const char *attached, const struct arg *arg)
{
	if (attached != NULL)
		return add_use(r, name, attached, arg);
	if (r->at == r->end)
		return false;
	arg = r->at++;
	return add_use(r, name, arg->text, arg);
}

static bool
read_long(struct option_reader *r, const struct arg *arg)
{
	const char *text = arg->text;
	size_t length = strcspn(text, "=");

	if (!name_in_n(r->valued, text, length))
		return name_in(r->flags, text) && add_use(r, text, "", arg);
	return add_value(r, arena_copy(&r->eval->arena, text, length),
	    text[length] == '=' ? text + length + 1 : NULL, arg);
}

static bool
read_cluster(struct option_reader *r, const struct arg *arg)
{
	for (const char *at = arg->text + 1; *at != '\0'; at++) {
		const char *name = arena_copy(&r->eval->arena, (const char[]){ '-', *at }, 2);

		if (name_in(r->valued, name))
			return add_value(r, name,
			    at[1] == '\0' ? NULL : at + 1 + (at[1] == '=' && at[2] != '\0'), arg);
		if (!name_in(r->flags, name))
			return false;
		add_use(r, name, "", arg);
	}
	return true;
}

bool
options_read(struct eval *eval, const char *flags, const char *valued, const struct arg *args,
    size_t count, struct option_use **uses)
{
	struct option_reader r = { eval, flags, valued, args, args + count, uses };
	bool understood = true, ended = false;

	*uses = NULL;
	for (size_t i = 0; i < count; i++)
		understood &= options_literal(eval, &args[i]) != NULL;
	while (understood && r.at != r.end) {
		const struct arg *arg = r.at++;

		if (ended || arg->text[0] != '-' || arg->text[1] == '\0')
			add_use(&r, NULL, arg->text, arg);
		else if (strcmp(arg->text, "--") == 0)
			ended = true;
		else
			understood =
			    arg->text[1] == '-' ? read_long(&r, arg) : read_cluster(&r, arg);
	}
	return understood;
}
