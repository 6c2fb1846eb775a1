#include <stdio.h>

#include "cli/args/commands.h"
#include "protocol/helper.h"

/* The folders that are about to be served may not be on the state folder's list yet. */
static int
run(const struct invocation *invocation)
{
	json_t *folders = json_array();
	struct error err;

	for (size_t i = 0; i < invocation->word_count; i++) {
		char *real = realpath(invocation->words[i], NULL);

		if (real != NULL)
			json_array_append_new(folders, json_string_nocheck(real));
		free(real);
	}
	const struct helper_search search = { invocation->state_dir, folders };
	char *program = helper_find(&search, "signalbox", &err);

	json_decref(folders);
	if (program == NULL)
		return command_fail(&err);
	puts(program);
	free(program);
	return EXIT_SUCCESS;
}

const struct command command_which = { "which", "[DIR…]",
	"Print the first signalbox on the PATH that no command can have planted. Each DIR counts as a workspace.",
	0, ANY_NUMBER, run };
