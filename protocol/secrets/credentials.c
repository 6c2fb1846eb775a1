#include "protocol/secrets/credentials.h"

#include <string.h>

#include "lib/text.h"
#include "protocol/secrets/pattern.h"

/* clang-format off */

const char credentials_probed[] =
	".netrc $NETRC .git-credentials $XDG_CONFIG_HOME/git/credentials .pypirc .pgpass $PGPASSFILE "
	".my.cnf .mylogin.cnf .Xauthority $XAUTHORITY .docker $DOCKER_CONFIG .pki .bundle/config "
	"$CARGO_HOME/credentials $CARGO_HOME/credentials.toml .m2/settings-security.xml "
	".gem/credentials $XDG_DATA_HOME/gem/credentials $XDG_CONFIG_HOME/pypoetry/auth.toml "
	"$XDG_CONFIG_HOME/composer/auth.json .composer/auth.json $HEX_HOME/hex.config .Renviron "
	"$XDG_CACHE_HOME/huggingface/token $XDG_DATA_HOME/uv/credentials .env .envrc";

const char credentials_private[] =
	".ssh .gnupg $GNUPGHOME .aws $AWS_SHARED_CREDENTIALS_FILE $AWS_CONFIG_FILE .azure .kube "
	"$KUBECONFIG $XDG_CONFIG_HOME/gcloud $CLOUDSDK_CONFIG $GOOGLE_APPLICATION_CREDENTIALS .oci "
	".boto .s3cfg .terraform.d .terraformrc .pulumi .vault-token .databrickscfg .kaggle .fly "
	".netlify .wrangler .minikube .ansible .android .authinfo .secrets .cert .subversion "
	"$XDG_CONFIG_HOME/gh $GH_CONFIG_DIR $XDG_CONFIG_HOME/glab-cli $XDG_CONFIG_HOME/hub "
	"$XDG_CONFIG_HOME/rclone $XDG_CONFIG_HOME/sops $XDG_CONFIG_HOME/op $XDG_CONFIG_HOME/containers "
	"$XDG_CONFIG_HOME/github-copilot .password-store $PASSWORD_STORE_DIR .1password "
	"$XDG_DATA_HOME/keyrings $XDG_DATA_HOME/kwalletd .claude.json .claude/.credentials.json "
	".codex/auth.json .gemini .copilot .cursor/mcp.json .lmstudio $XDG_DATA_HOME/opencode/auth.json "
	".bash_history .zsh_history .python_history .node_repl_history .psql_history .mysql_history "
	".mozilla .thunderbird $XDG_CONFIG_HOME/google-chrome $XDG_CONFIG_HOME/chromium "
	"$XDG_CONFIG_HOME/BraveSoftware $XDG_CONFIG_HOME/microsoft-edge $XDG_CONFIG_HOME/Code "
	".var/app snap";

/* Contained commands read these without their logins. */
static const char settings_with_logins[] = ".npmrc .m2/settings.xml .gradle/gradle.properties";

/* clang-format on */

static const struct {
	const char *variable, *folder;
} usual_values[] = {
	{ "$XDG_CONFIG_HOME/", ".config/" },
	{ "$XDG_DATA_HOME/", ".local/share/" },
	{ "$XDG_CACHE_HOME/", ".cache/" },
	{ "$CARGO_HOME/", ".cargo/" },
	{ "$HEX_HOME/", ".hex/" },
};

/* With `is_above`, whether the place lies in the folder `path`, which ends in a slash. */
static bool
meets_place(const char *path, const char *place, const char *end, bool is_above)
{
	for (size_t i = 0; i < COUNT_OF(usual_values) && place[0] == '$'; i++) {
		if (!text_starts_with(place, usual_values[i].variable) ||
		    !text_starts_with(path, usual_values[i].folder))
			continue;
		place += strlen(usual_values[i].variable);
		path += strlen(usual_values[i].folder);
	}

	size_t length = (size_t)(end - place);
	if (is_above)
		return place[0] != '$' && strlen(path) < length && text_starts_with(place, path);
	return place[0] != '$' && strncmp(path, place, length) == 0 &&
	    (path[length] == '\0' || path[length] == '/');
}

static bool
meets_any_place(const char *path, bool is_above)
{
	static const char *const lists[] = { credentials_private, credentials_probed,
		settings_with_logins };

	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		for (const char *place = lists[i], *end; *place != '\0';
		     place = end + (*end == ' '))
			if (meets_place(path, place, end = place + strcspn(place, " "), is_above))
				return true;
	}
	return false;
}

bool
credentials_in_home(const char *path)
{
	static struct pattern history;

	/* Most paths are a project's. Of all the places, only one is not hidden. */
	if (path[0] != '.' && !text_starts_with(path, "snap"))
		return false;
	return meets_any_place(path, false) ||
	    pattern_matches(&history, "^\\.\\w+_history$", path, strlen(path));
}

bool
credentials_below(const char *folder)
{
	char *start = xasprintf("%s/", folder);
	bool found = meets_any_place(start, true);

	free(start);
	return found;
}
