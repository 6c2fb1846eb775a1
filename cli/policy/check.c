#include "cli/policy/check.h"

#include <unistd.h>

#include "cli/ui/print.h"
#include "hub/gate/policy_read.h"
#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/link.h"

#define TEAM_FILE_ENDING "/" TEAM_POLICY_FILE

static bool
is_team_file(const char *path)
{
	char *folder = getcwd(NULL, 0);
	char *absolute = path_absolute(path, folder != NULL ? folder : "/", path_home());
	char *real = path_resolve(absolute);
	bool is_team =
	    text_ends_with(absolute, TEAM_FILE_ENDING) || text_ends_with(real, TEAM_FILE_ENDING);

	free(real);
	free(absolute);
	free(folder);
	return is_team;
}

struct policy *
policy_check_read(const char *path, struct error *err)
{
	struct buf text = { 0 };
	struct policy *policy = NULL;

	if (path == NULL || !is_team_file(path))
		return policies_read(path, NULL, err);
	if (file_read(path, POLICY_TEAM_MAX_BYTES, &text, err) == 0)
		policy = policy_parse_team(path, buf_text(&text), text.length, true, err);
	buf_free(&text);
	return policy;
}

int
policy_check_run(const struct invocation *invocation)
{
	const char *path = invocation->words[1];
	struct error err;
	struct policy *policy = policy_check_read(path, &err);

	if (policy == NULL) {
		print_styled(stderr, STYLE_PLAIN, "%s\n", err.message);
		return EXIT_FAILURE;
	}
	json_t *warnings = policy_warnings(policy);
	json_t *report = json_build(
	    "{s:I, s:o}", "rules", (json_int_t)policy_rule_count(policy), "warnings", warnings);
	if (invocation->json) {
		print_json(report);
	} else {
		print_warnings("", warnings);
		print_styled(stdout, STYLE_PLAIN, "%s: valid, with %zu rule%s\n", path,
		    policy_rule_count(policy), text_plural((long long)policy_rule_count(policy)));
	}
	json_decref(report);
	policy_free(policy);
	return EXIT_SUCCESS;
}
