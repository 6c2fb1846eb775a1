#include "policy/eval/reasons.h"

#include "lib/text.h"
#include "policy/shell/names.h"

#define MAX_PATH_SHOWN 56

static const char *
program_of(const struct eval *eval, const struct findings *findings)
{
	if (findings->count > 0 && *name_after_slash(findings->words[0]->text) != '\0')
		return name_after_slash(findings->words[0]->text);
	if (findings->span.end != 0 || *eval->question.tool_name == '\0')
		return "the command";
	return eval->question.tool_name;
}

static const char *
destination_of(const struct eval *eval, const struct findings *findings)
{
	const char *program = program_of(eval, findings);

	if (findings->destination != NULL)
		return findings->destination;
	if (name_in("gh glab", program))
		return text_equal(program, "gh") ? "GitHub" : "GitLab";
	return "a remote server";
}

/* The end of a long path says most. */
static const char *
shortened(struct eval *eval, const char *path)
{
	size_t length = strlen(path);
	const char *rest =
	    length > MAX_PATH_SHOWN ? strchr(path + length - MAX_PATH_SHOWN, '/') : NULL;

	return rest != NULL ? arena_printf(&eval->arena, "…%s", rest) : path;
}

const char *
reasons_fill(
    struct eval *eval, const char *reason, const struct findings *findings, const char *path)
{
	if (strchr(reason, '{') == NULL)
		return reason;

	const struct {
		const char *name, *value;
	} placeholders[] = {
		{ "{program}", program_of(eval, findings) },
		{ "{path}", path != NULL ? shortened(eval, path) : "a path" },
		{ "{destination}", destination_of(eval, findings) },
	};
	struct buf text = { 0 };

	for (const char *at = reason; *at != '\0';) {
		size_t i = *at == '{' ? 0 : COUNT_OF(placeholders);

		while (i < COUNT_OF(placeholders) && !text_starts_with(at, placeholders[i].name))
			i++;
		if (i == COUNT_OF(placeholders)) {
			buf_putc(&text, *at++);
			continue;
		}
		buf_puts(&text, eval_quote(eval, placeholders[i].value));
		at += strlen(placeholders[i].name);
	}
	eval->budget -= (long)text.length / 32;
	return arena_take(&eval->arena, &text);
}
