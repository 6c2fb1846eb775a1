# shellcheck shell=bash
# What each job of ./bootstrap needs, and how it is installed. Sourced, with $root set.
: "${root:?}"
cache=${XDG_CACHE_HOME:-${HOME:-$root/build}/.cache}/signalbox

# Lines of "JOB DEBIAN-PACKAGE PROBE". A probe is a program, or KIND:NAME as is_present knows them.
# A project of tests/clients counts as a job.
requirements() {
	cat <<'EOF'
build gcc cc
build libc6-dev header:stdio.h
build make make
build autoconf autoreconf
build automake automake
build pkg-config pkg-config
build libevent-dev pc:libevent_extra
build libcurl4-openssl-dev pc:libcurl
build libjansson-dev pc:jansson
build libsqlite3-dev pc:sqlite3
build libpcre2-dev pc:libpcre2-8
build libyaml-dev pc:yaml-0.1
build libmd-dev pc:libmd
build libunistring-dev header:unistr.h
build libgumbo-dev pc:gumbo
build libedit-dev pc:libedit
build libseccomp-dev pc:libseccomp
build libmimalloc-dev header:mimalloc.h
build ripgrep rg
node nodejs node
node npm npm
deb dpkg-dev dpkg-shlibdeps
test libcmocka-dev pc:cmocka
test clang-format clang-format
test clang-tidy clang-tidy
test shellcheck shellcheck
test acl setfacl
test chromium chromium
test curl curl
test direnv direnv
test faketime faketime
test fish fish
test git git
test iproute2 ip
test less less
test nginx-light /usr/sbin/nginx
test openssl openssl
test procps ps
test python3 python3
test tmux tmux
test zsh zsh
python python3-venv python:ensurepip
cargo cargo cargo
go golang-go go
maven default-jdk-headless javac
maven maven mvn
postgres postgresql file:/usr/lib/postgresql/*/bin/initdb
fuzz clang clang
fuzz libclang-rt-dev fuzzer:
EOF
}

is_present() {
	case $1 in
	pc:*) pkg-config --exists "${1#pc:}" ;;
	header:*) echo "#include <${1#header:}>" | cc -E - ;;
	python:*) /usr/bin/python3 -c "import ${1#python:}" ;;
	file:*) compgen -G "${1#file:}" ;;
	fuzzer:) compgen -G "$(clang -print-resource-dir)/lib/*/libclang_rt.fuzzer*" ;;
	*) command -v "$1" ;;
	esac >/dev/null 2>&1
}

# Runs a command, and shows its output only if it fails.
quietly() {
	local output
	output=$("$@" 2>&1) || {
		printf '%s\nbootstrap: failed: %s\n' "$output" "$*" >&2
		return 1
	}
}

# need_packages JOB…
need_packages() {
	local missing=() as_root=() job package probe
	while read -r job package probe; do
		if [[ " $* " == *" $job "* ]] && ! is_present "$probe"; then
			missing+=("$package")
		fi
	done < <(requirements)
	((${#missing[@]} > 0)) || return 0

	if ! command -v apt-get >/dev/null; then
		echo "bootstrap: install your system's equivalents of these Debian packages, then run" \
			"this again: ${missing[*]}" >&2
		return 1
	fi
	if ((EUID != 0)); then
		if ! command -v sudo >/dev/null; then
			echo "bootstrap: as root, run: apt-get install ${missing[*]}" >&2
			return 1
		fi
		as_root=(sudo)
	fi
	echo "bootstrap: installing${as_root[*]:+ with sudo}: ${missing[*]}" >&2
	# One unreachable third-party source fails the update, yet the install may well succeed.
	quietly "${as_root[@]}" apt-get update || true
	quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get install -y --no-install-recommends "${missing[@]}"
	# What configure found, or failed to find, no longer holds.
	rm -f "$root/build/flags" "$root/build/asan/flags"
}

# conda_install PREFIX PROGRAM SPEC makes PREFIX/bin/PROGRAM work. It fails without micromamba.
conda_install() {
	"$1/bin/$2" --version >/dev/null 2>&1 && return 0
	command -v micromamba >/dev/null || return 1
	echo "bootstrap: installing ${3%%=*} from conda-forge into $1" >&2
	rm -rf "$1"
	quietly micromamba create -y -p "$1" --override-channels -c conda-forge "$3" && return 0
	rm -rf "$1"
	return 1
}

has_node() {
	[[ $(node --version 2>/dev/null) =~ ^v([0-9]+) ]] && ((BASH_REMATCH[1] >= $1)) &&
		is_present npm
}

# need_node MAJOR puts at least that version on the PATH. Debian 12 and Ubuntu 24.04 have only 18.
need_node() {
	has_node "$1" && return 0
	if conda_install "$cache/nodejs-20" node 'nodejs=20'; then
		PATH=$cache/nodejs-20/bin:$PATH
		return 0
	fi
	need_packages node
	has_node "$1" && return 0
	echo "bootstrap: this job needs Node.js $1 or later, and this system's is $(node --version)." \
		"Put a newer one first on the PATH, or install micromamba so that one can be fetched," \
		"and run this again." >&2
	return 1
}

# The console is bundled with Node.js, unless its bundle is up to date, as in a source archive.
need_bundler() {
	[[ -f $root/web/bundle.c &&
		-z $(find "$root/web" -name node_modules -prune -o -type f ! -name '*.mk' \
			! -name '.*' -newer "$root/web/bundle.c" -print) ]] || need_node 18
}

# npm_install FOLDER WHAT
npm_install() {
	need_node 20
	[[ $1/node_modules/.package-lock.json -nt $1/package-lock.json ]] && return 0
	echo "bootstrap: installing $2 from npm" >&2
	(cd "$1" && quietly npm ci --prefer-offline --no-audit --no-fund --ignore-scripts)
}

need_node_modules() {
	npm_install "$root/tests" "the test clients and linters"
}

need_extension_modules() {
	npm_install "$root/agent/vscode" "the tools that pack the extension"
}

# A real VS Code for tests/clients/vscode.test.js, which is skipped without it. About 450 MB.
need_code_server() {
	conda_install "$cache/code-server-4.114.0" node code-server=4.114.0 ||
		echo "bootstrap: micromamba or its code-server is missing, so the test in VS Code is skipped" >&2
}

# A real model server for tests/e2e/chat/llama.test.js, which is skipped without it. About 1 GB.
need_llama_server() {
	conda_install "$cache/llama-9222" llama-server 'llama.cpp=9222=cpu*' ||
		echo "bootstrap: micromamba or its llama.cpp is missing, so the test on llama-server is skipped" >&2
}

# need_coding_agent NAME installs what tests/clients/agents/NAME pins. The five take about 1.5 GB.
need_coding_agent() {
	export SIGNALBOX_TEST_CLIENTS=$cache/clients
	local pins=$root/tests/clients/agents/$1 folder=$SIGNALBOX_TEST_CLIENTS/$1
	(
		umask 022 # the tests run it as another user
		mkdir -p "$folder"
		cmp -s "$pins/package-lock.json" "$folder/package-lock.json" ||
			cp "$pins/package.json" "$pins/package-lock.json" "$folder"
		npm_install "$folder" "$1"
	)
}

# Its registry speaks the sparse protocol, which came with 1.68. Debian 12 has 1.65.
has_cargo() {
	[[ $(cargo --version 2>/dev/null) =~ ^cargo\ 1\.([0-9]+) ]] && ((BASH_REMATCH[1] >= 68))
}

need_cargo() {
	has_cargo && return 0
	if conda_install "$cache/rust" cargo rust; then
		PATH=$cache/rust/bin:$PATH
		return 0
	fi
	need_packages cargo
	has_cargo && return 0
	echo "bootstrap: this job needs cargo 1.68 or later. Put one first on the PATH, or install" \
		"micromamba so that one can be fetched, and run this again." >&2
	return 1
}

# Has the tests take their programs from an installation, which may lie in root's home folder.
use_toolchain() {
	[[ $1 == /usr ]] || export SIGNALBOX_TEST_TOOLCHAINS+=:$1
}

# need_client NAME installs what tests/clients/NAME.test.js drives.
need_client() {
	case $1 in
	claude | codex | copilot | gemini | opencode) need_coding_agent "$1" ;;
	vscode)
		need_extension_modules
		need_code_server
		;;
	cargo)
		need_cargo
		use_toolchain "$(rustc --print sysroot)"
		;;
	go)
		need_packages go
		use_toolchain "$(go env GOROOT)"
		;;
	maven)
		need_packages maven
		use_toolchain "$(installation_of javac)"
		use_toolchain "$(installation_of mvn)"
		;;
	npm | postgres)
		need_packages "$1"
		use_toolchain "$(installation_of node)"
		;;
	*) need_packages "$1" ;;
	esac
	node "$root/tests/clients/support/fill.js" "$1"
}

installation_of() {
	dirname "$(dirname "$(readlink -f "$(command -v "$1")")")"
}
