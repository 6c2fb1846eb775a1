#include "agent/contain/reach/tables.h"

/* clang-format off */

const char system_folders[] = "/usr /bin /sbin /lib /lib64 /proc /sys";

const char public_folders[] = "/etc /var /run /dev /boot";

/* Programs are kept there, or nearly every program reads it. */
const char public_exceptions[] =
	"/opt /usr/local /var/lib/gems /var/lib/snapd/snap /var/lib/flatpak "
	"/etc/ld.so.cache /etc/passwd /etc/group /etc/nsswitch.conf /etc/ssl/certs";

const char private_folders[] =
	"/home /root /Users /var/home /mnt/c/Users /media /run/media /.snapshots /timeshift "
	"/run/user /run/secrets /run/credentials /run/host /run/keys /var/run/secrets "
	"$XDG_RUNTIME_DIR $XDG_CACHE_HOME $XDG_CONFIG_HOME $XDG_DATA_HOME $XDG_STATE_HOME";

const char broad_folders[] =
	".local .local/share .local/state .config .cache $XDG_CACHE_HOME $XDG_CONFIG_HOME "
	"$XDG_DATA_HOME $XDG_STATE_HOME $CARGO_HOME $GRADLE_USER_HOME .m2 "
	"Desktop Documents Downloads /home /root /etc /var /run";

const char toolchains[] =
	".local/bin .local/lib .local/lib64 .local/libexec .local/include /home/linuxbrew/.linuxbrew "
	".linuxbrew .asdf $ASDF_DIR $ASDF_DATA_DIR $XDG_DATA_HOME/mise $MISE_DATA_DIR .proto "
	/* JavaScript */
	".nvm $NVM_DIR $XDG_CONFIG_HOME/nvm .fnm $FNM_DIR $XDG_DATA_HOME/fnm $XDG_DATA_HOME/nvm .volta "
	"$VOLTA_HOME .nodenv $NODENV_ROOT $N_PREFIX/bin $N_PREFIX/lib $PNPM_HOME $BUN_INSTALL/bin "
	"$BUN_INSTALL/install .deno/bin .yarn/bin .yarn/releases $XDG_CONFIG_HOME/yarn/global "
	".node_modules node_modules "
	/* Python */
	".pyenv $PYENV_ROOT $XDG_DATA_HOME/uv/python $XDG_DATA_HOME/uv/tools $UV_PYTHON_INSTALL_DIR "
	"$UV_TOOL_DIR .local/pipx $XDG_DATA_HOME/pipx $PIPX_HOME $XDG_DATA_HOME/pypoetry "
	"$XDG_DATA_HOME/pdm $XDG_DATA_HOME/hatch $XDG_DATA_HOME/virtualenvs .virtualenvs $VIRTUAL_ENV "
	".rye/py .rye/self .pixi/envs $CONDA_PREFIX .conda/envs miniconda3 anaconda3 miniforge3 "
	"mambaforge micromamba $MAMBA_ROOT_PREFIX/envs "
	/* Rust, Go, Java */
	"$RUSTUP_HOME $CARGO_HOME/bin $CARGO_HOME/env $GOROOT $GOPATH/bin $GOBIN .goenv .gvm "
	"$JAVA_HOME $MAVEN_HOME $M2_HOME $GRADLE_HOME $GRADLE_USER_HOME/jdks .jdks .jenv .sdkman "
	"$SDKMAN_DIR .konan $ANDROID_HOME $ANDROID_SDK_ROOT $ANDROID_NDK_HOME Android/Sdk "
	/* The rest */
	".rbenv $RBENV_ROOT .rvm .rubies .gem/ruby $XDG_DATA_HOME/gem/ruby $GEM_HOME .dotnet/sdk "
	".dotnet/shared .dotnet/host .dotnet/packs .dotnet/tools .dotnet/dotnet $DOTNET_ROOT .ghcup "
	".cabal/bin .cabal/store .stack/programs .opam .elan .juliaup .julia/juliaup .nimble .choosenim "
	".mix/archives .mix/elixir $FLUTTER_ROOT .swiftly $XDG_DATA_HOME/swiftly .phpenv "
	"$XDG_CONFIG_HOME/composer/vendor .composer/vendor perl5 .luarocks/lib .luarocks/share R "
	"$EMSDK $VCPKG_ROOT $IDF_PATH .espressif .platformio/packages .TinyTeX texmf";

const char skill_folders[] =
	".agents/skills .claude/skills $CLAUDE_CONFIG_DIR/skills .codex/skills $CODEX_HOME/skills "
	".cursor/skills .cursor/skills-cursor $XDG_CONFIG_HOME/agents/skills "
	"$XDG_CONFIG_HOME/opencode/skill $XDG_CONFIG_HOME/opencode/skills";

const char plugin_caches[] =
	".claude/plugins/cache $CLAUDE_CONFIG_DIR/plugins/cache .codex/plugins/cache "
	"$CODEX_HOME/plugins/cache .cursor/plugins/cache";

/* Not their logs, nor Gradle's daemons, which record the variables of each build. */
const char persons_caches[] =
	"$npm_config_cache/_cacache $XDG_CACHE_HOME/node-gyp $COREPACK_HOME $XDG_CACHE_HOME/yarn "
	"$YARN_CACHE_FOLDER .yarn/berry/cache $XDG_CACHE_HOME/pnpm $DENO_DIR $PIP_CACHE_DIR "
	"$UV_CACHE_DIR $XDG_CACHE_HOME/pypoetry $XDG_CACHE_HOME/pdm $CARGO_HOME/registry "
	"$CARGO_HOME/git $GOMODCACHE $GOPATH/pkg/sumdb $GOCACHE .m2/repository .m2/wrapper "
	"$GRADLE_USER_HOME/caches/modules-2 $GRADLE_USER_HOME/wrapper .ivy2/cache "
	"$XDG_CACHE_HOME/coursier $NUGET_PACKAGES $XDG_CACHE_HOME/composer/files .bundle/cache "
	"$XDG_CACHE_HOME/gem $HEX_HOME/packages $PUB_CACHE/hosted $XDG_CACHE_HOME/zig/p "
	"$XDG_CACHE_HOME/ms-playwright $PLAYWRIGHT_BROWSERS_PATH $XDG_CACHE_HOME/puppeteer "
	"$XDG_CACHE_HOME/Cypress $XDG_CACHE_HOME/huggingface/hub";

const char harmless_settings[] =
	"$XDG_CONFIG_HOME/git/ignore $XDG_CONFIG_HOME/git/attributes .gitignore .gitignore_global "
	".gitattributes .inputrc .terminfo .dircolors .fonts $XDG_DATA_HOME/fonts "
	"$XDG_CONFIG_HOME/fontconfig $RIPGREP_CONFIG_PATH $XDG_CONFIG_HOME/fd/ignore "
	"$XDG_CONFIG_HOME/ruff $XDG_CONFIG_HOME/rustfmt $XDG_CONFIG_HOME/ccache .m2/toolchains.xml "
	"$XDG_DATA_HOME/direnv/allow $XDG_DATA_HOME/direnv/deny $XDG_CONFIG_HOME/direnv/allow "
	"$XDG_STATE_HOME/mise/trusted-configs $XDG_CONFIG_HOME/uv/.python-version "
	"$SSL_CERT_FILE $SSL_CERT_DIR $NODE_EXTRA_CA_CERTS $REQUESTS_CA_BUNDLE $CURL_CA_BUNDLE "
	"$GIT_SSL_CAINFO $PIP_CERT $CARGO_HTTP_CAINFO";

const char search_variables[] =
	"LD_LIBRARY_PATH LIBRARY_PATH CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH PKG_CONFIG_PATH "
	"PYTHONPATH NODE_PATH PERL5LIB GEM_PATH PIP_FIND_LINKS";

const char installation_parts[] =
	"bin lib lib64 libexec include share conf jmods release boot pkg/tool pkg/include go.env "
	"VERSION pyvenv.cfg versions ssl/cacert.pem";

const char mixed_settings[] =
	"/etc/gitconfig /etc/npmrc /etc/pip.conf /etc/maven/settings.xml /etc/environment "
	".gitconfig $XDG_CONFIG_HOME/git/config $GIT_CONFIG_GLOBAL $GIT_CONFIG_SYSTEM "
	".npmrc $NPM_CONFIG_USERCONFIG $npm_config_userconfig .yarnrc .yarnrc.yml .bunfig.toml "
	"$XDG_CONFIG_HOME/.bunfig.toml $XDG_CONFIG_HOME/pnpm/rc $XDG_CONFIG_HOME/pnpm/config.yaml "
	"$XDG_CONFIG_HOME/pip/pip.conf .pip/pip.conf $PIP_CONFIG_FILE .pydistutils.cfg "
	"$XDG_CONFIG_HOME/uv/uv.toml $UV_CONFIG_FILE $XDG_CONFIG_HOME/pypoetry/config.toml "
	"$XDG_CONFIG_HOME/pdm/config.toml .condarc $CARGO_HOME/config.toml $CARGO_HOME/config $GOENV "
	".m2/settings.xml .mavenrc $GRADLE_USER_HOME/gradle.properties .sbt/repositories "
	".nuget/NuGet/NuGet.Config .gemrc .asdfrc $XDG_CONFIG_HOME/mise/config.toml "
	"$XDG_CONFIG_HOME/direnv/direnv.toml $XDG_CONFIG_HOME/direnv/config.toml "
	"$XDG_CONFIG_HOME/direnv/direnvrc $XDG_CONFIG_HOME/direnv/lib .direnvrc";

const char inherited_settings[] =
	".editorconfig .tool-versions .nvmrc .node-version .python-version .ruby-version .java-version "
	"rust-toolchain rust-toolchain.toml rustfmt.toml .rustfmt.toml clippy.toml .clippy.toml "
	"Cargo.toml go.work go.mod package.json pnpm-workspace.yaml tsconfig.json jsconfig.json "
	".browserslistrc .prettierrc .prettierrc.json .eslintrc .eslintrc.json pyproject.toml ruff.toml "
	".ruff.toml .clang-format .clang-tidy .ignore .rgignore .gitignore global.json";

const char inherited_mixed_settings[] =
	".npmrc .yarnrc .yarnrc.yml .cargo/config.toml .cargo/config uv.toml setup.cfg tox.ini "
	"pytest.ini mise.toml .mise.toml";

const char shell_start_files[] =
	".profile .bashrc .bash_profile .bash_login .bash_logout .bash_aliases $ZDOTDIR/.zshenv "
	"$ZDOTDIR/.zprofile $ZDOTDIR/.zshrc $ZDOTDIR/.zlogin $ZDOTDIR/.zlogout .kshrc .cshrc .tcshrc "
	"$XDG_CONFIG_HOME/fish/config.fish .curlrc .wgetrc .psqlrc .sqliterc";

const char other_start_files[] =
	".bashrc.d .bash_completion .oh-my-zsh .zsh .login .xprofile .xinitrc .xsession .xsessionrc "
	".pam_environment .forward .tmux.conf .screenrc .vimrc .vim .emacs .emacs.d .gdbinit .lldbinit "
	".irbrc .pdbrc .ipython .Rprofile .hgrc .vscode-server .cursor-server bin "
	"$XDG_CONFIG_HOME/fish $XDG_CONFIG_HOME/nvim $XDG_CONFIG_HOME/autostart "
	"$XDG_CONFIG_HOME/systemd $XDG_CONFIG_HOME/environment.d";

/* clang-format on */
