#include "policy/grants/registries.h"

#include "lib/alloc.h"
#include "policy/shell/names.h"

/* Only hosts that serve nothing but the registry: not GitHub, nor a cloud's shared storage. */
/* clang-format off */
static const struct registry registries[] = {
	{ "npm", "registry.npmjs.org registry.npmjs.com registry.yarnpkg.com repo.yarnpkg.com" },
	{ "PyPI", "pypi.org pypi.python.org files.pythonhosted.org" },
	{ "crates.io", "crates.io index.crates.io static.crates.io" },
	{ "Go", "proxy.golang.org sum.golang.org" },
	{ "Maven Central", "repo.maven.apache.org repo1.maven.org" },
	{ "Gradle", "plugins.gradle.org plugins-artifacts.gradle.org services.gradle.org downloads.gradle.org repo.gradle.org" },
	{ "Clojars", "repo.clojars.org clojars.org" },
	{ "RubyGems", "rubygems.org index.rubygems.org api.rubygems.org" },
	{ "NuGet", "api.nuget.org www.nuget.org globalcdn.nuget.org" },
	{ "Packagist", "packagist.org repo.packagist.org" },
	{ "Hex", "hex.pm repo.hex.pm builds.hex.pm" },
	{ "pub", "pub.dev pub.dartlang.org" },
	{ "JSR", "jsr.io npm.jsr.io" },
	{ "conda", "conda.anaconda.org repo.anaconda.com" },
	{ "Hackage", "hackage.haskell.org hackage-content.haskell.org" },
	{ "CRAN", "cran.r-project.org cloud.r-project.org" },
	{ "CPAN", "www.cpan.org cpan.metacpan.org fastapi.metacpan.org cpanmetadb.plackperl.org" },
};
/* clang-format on */

const struct registry *
registries_find(const char *host)
{
	const char *port = strrchr(host, ':');

	for (size_t i = 0; name_in(":443 :80", port) && i < COUNT_OF(registries); i++)
		if (name_in_n(registries[i].hosts, host, (size_t)(port - host)))
			return &registries[i];
	return NULL;
}
