#!/usr/bin/env bash
# Installs what "make check-monitoring", "make check-dist" and "make test-steering" need and cannot
# find, from Debian, which needs root. It prints the folder to add to PATH.
set -euo pipefail

folder="$(dirname "$(go env GOCACHE)")/edgehop-tools/promtool"
PATH="$folder:$PATH"

missing=()
command -v curl >/dev/null || missing+=(curl)
command -v jq >/dev/null || missing+=(jq)
PATH="$PATH:/usr/sbin:/sbin"
command -v ip >/dev/null || missing+=(iproute2)
command -v unbound >/dev/null || missing+=(unbound)
command -v systemd-analyze >/dev/null || missing+=(systemd)
if [[ ${#missing[@]} -gt 0 ]]; then
  apt-get update -qq >&2
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
fi

# Before Debian 13 promtool comes with the server, so it is only unpacked: installing would start that.
if ! command -v promtool >/dev/null; then
  apt-get update -qq >&2
  download=$(mktemp -d)
  trap 'rm -rf "$download"' EXIT
  cd "$download"
  apt-get download -qq promtool 2>/dev/null || apt-get download -qq prometheus >&2
  dpkg-deb --extract ./*.deb .
  install -D usr/bin/promtool "$folder/promtool"
fi

echo "$folder"
