#!/usr/bin/env bash
# Usage: fuzz.sh [SECONDS] [NAME…]. Builds tests/fuzz/NAME.c with libFuzzer, ASan and UBSan, and runs
# each for that long (default 600). What it learns, and any input that fails, stays in build/fuzz.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
folder=$root/build/fuzz

seconds=600
if [[ ${1:-} =~ ^[0-9]+$ ]]; then
	seconds=$1
	shift
fi
names=("$@")
((${#names[@]} > 0)) || mapfile -t names < <(basename -s .c "$root"/tests/fuzz/*.c)
for name in "${names[@]}"; do
	if [[ ! -f $root/tests/fuzz/$name.c ]]; then
		echo "fuzz: there is no tests/fuzz/$name.c" >&2
		exit 2
	fi
done

flags=(-O1 -g '-fsanitize=address,undefined' -fno-sanitize-recover=all
	-Wno-unknown-warning-option -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
libraries=(libagent.a libpolicy.a libprotocol.a libbase.a)

mkdir -p "$folder"
cd "$folder"
[[ -f Makefile ]] || "$root/configure" -q CC=clang CFLAGS="${flags[*]} -fsanitize=fuzzer-no-link"
make -s -j"$(getconf _NPROCESSORS_ONLN)" "${libraries[@]}" >/dev/null
read -ra deps <<<"$(sed -n 's/^\(DEPS_CFLAGS\|DEPS_LIBS\|LIBS\) = //p' Makefile | tr '\n' ' ')"

for name in "${names[@]}"; do
	echo "== fuzzing $name for $seconds s"
	clang "${flags[@]}" -fsanitize=fuzzer -D_GNU_SOURCE -I"$root" "$root/tests/fuzz/$name.c" \
		"${libraries[@]}" "${deps[@]}" -lm -o "fuzz_$name"
	options=(-max_total_time="$seconds" -max_len=1024 -timeout=20 -verbosity=0 -print_final_stats=1
		-print_funcs=0 -artifact_prefix="$name-")
	[[ ! -f $root/tests/fuzz/$name.dict ]] || options+=(-dict="$root/tests/fuzz/$name.dict")
	mkdir -p "corpus/$name"
	"./fuzz_$name" "${options[@]}" "corpus/$name"
done
