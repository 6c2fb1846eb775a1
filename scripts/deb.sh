#!/usr/bin/env bash
# Usage: deb.sh BUILD-FOLDER. Packs that build as a Debian package beside it, and prints its path.
set -euo pipefail
umask 022

source=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$(cd "$1" && pwd)
version=$("$build/signalbox" --version | cut -d' ' -f2)
architecture=$(dpkg --print-architecture)
package=$build/signalbox_${version}_$architecture.deb

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
tree=$scratch/debian/signalbox
mkdir -p "$tree/DEBIAN"

make -s -C "$build" install-strip DESTDIR="$tree" prefix=/usr \
	zshcompletiondir=/usr/share/zsh/vendor-completions >/dev/null
gzip -9n "$tree"/usr/share/man/man*/*
install -m 644 "$source/LICENSE" "$tree/usr/share/doc/signalbox/copyright"

# dpkg-shlibdeps names the libraries that the program really uses. It insists on a control file.
: >"$scratch/debian/control"
libraries=$(cd "$scratch" && dpkg-shlibdeps -O "$tree/usr/bin/signalbox")

# It goes by symbols, so it misses that the option against resending needs libcurl 7.80.
cat >"$tree/DEBIAN/control" <<CONTROL
Package: signalbox
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-The signalbox authors} <${DEBEMAIL:-signalbox@example.invalid}>
Installed-Size: $(du -sk --apparent-size "$tree/usr" | cut -f1)
Depends: ${libraries#shlibs:Depends=}, libcurl4 (>= 7.80), bash (>= 5.1), ripgrep
Recommends: ca-certificates
Suggests: libnotify-bin, python3, xdg-utils
Section: devel
Priority: optional
Description: local hub through which AI agents reach your workspaces
 It routes MCP and HTTP tool calls to terminals, files and a chat in each
 workspace. One policy allows, holds or denies every call, an audit log
 records it, and commands run in a sandbox.
CONTROL
(cd "$tree" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)

rm -f "$build"/signalbox_*.deb
dpkg-deb --root-owner-group -Zxz --build "$tree" "$package" >/dev/null
echo "$package"
