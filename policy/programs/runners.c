#include "policy/programs/runners.h"

#include "policy/shell/names.h"
#include "policy/shell/wrapper_table.h"

/* clang-format off */
static const char obey_the_project[] = SHELLS " source . node deno tsx ts-node python python3 ruby "
    "perl php java npm npx pnpm pnpx yarn bun bunx lerna changeset vsce semantic-release release-it "
    "gh-pages uv uvx pip pip3 poetry hatch flit pdm tox nox pytest cargo go goreleaser mvn gradle sbt "
    "dotnet bundle rake composer mix dart flutter make just task cmake ninja bazel terraform tofu "
    "pulumi ansible-playbook wrangler firebase vercel netlify docker-compose podman-compose";
/* clang-format on */

bool
runners_obey_project(const struct findings *findings)
{
	const char *name = name_after_slash(findings->words[0]->text);

	for (size_t i = 1; i < findings->count && name_in("docker podman nerdctl", name); i++)
		if (name_in("compose stack bake", findings->words[i]->text))
			return true;
	return name_in(obey_the_project, name);
}
