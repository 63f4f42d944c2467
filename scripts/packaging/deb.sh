#!/usr/bin/env bash
# Makes a Debian package from the contents of a release's archive.
set -euo pipefail

if [[ $# -ne 4 ]]; then
  echo "usage: $0 FOLDER VERSION ARCH FILE.deb" >&2
  exit 2
fi
release=$1 version=$2 arch=$3 package=$4
parts=$(dirname "$0")/deb

umask 022
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"
mkdir -p "$root"/{DEBIAN,etc/edgehop,lib/systemd/system,usr/bin,usr/share/doc/edgehop}

install -m 755 "$release"/{edgehop,edgehop-edge} "$root/usr/bin"
install -m 644 "$parts"/*.{service,socket} "$root/lib/systemd/system"
install -m 600 "$parts"/*.env "$root/etc/edgehop"
cp -R "$release"/{README.md,CHANGELOG.md,docs,scripts} "$root/usr/share/doc/edgehop"

install -m 755 "$parts"/{preinst,postinst,prerm,postrm} "$root/DEBIAN"
(cd "$root" && printf '/%s\n' etc/edgehop/*) >"$root/DEBIAN/conffiles"
# To dpkg it is a tilde that sorts 1.0.0-rc.1 before 1.0.0.
cat >"$root/DEBIAN/control" <<END
Package: edgehop
Version: $(tr - '~' <<<"$version")
Architecture: $arch
Maintainer: The Edgehop project
Installed-Size: $(du -sk "$root" | cut -f 1)
Depends: passwd
Recommends: ca-certificates
Section: web
Priority: optional
Description: link shortener whose redirects are answered at the edge
 It has the control plane with its command-line client, edgehop, and the PoP,
 edgehop-edge. Each has a systemd unit, which is off until it is enabled.
END
dpkg-deb --root-owner-group -Zgzip -z6 --build "$root" "$package" >/dev/null
