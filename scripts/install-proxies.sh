#!/usr/bin/env bash
# Installs nginx and Caddy unless they are there, for the test of the recipes in docs/configuration.md
# and for "make bench". It prints the folders to add to PATH:
#
#   PATH="$(scripts/install-proxies.sh):$PATH" make test
#
# nginx comes from Debian, and Caddy from conda-forge, by micromamba. Both are kept beside Go's build cache.
set -euo pipefail

CADDY_VERSION=2.11

tools="$(dirname "$(go env GOCACHE)")/edgehop-tools"
nginx_folder="$tools/nginx"
caddy_prefix="$tools/caddy-$CADDY_VERSION"
PATH="$PATH:/usr/sbin:$nginx_folder:$caddy_prefix/bin"

# The package is only unpacked: installing it would start a server on port 80.
if ! command -v nginx >/dev/null; then
  apt-get update -qq >&2
  download=$(mktemp -d)
  trap 'rm -rf "$download"' EXIT
  cd "$download"
  apt-get download -qq nginx >&2
  dpkg-deb --extract ./*.deb .
  install -D usr/sbin/nginx "$nginx_folder/nginx"
fi

if ! command -v caddy >/dev/null; then
  if ! command -v micromamba >/dev/null; then
    echo "$0: install micromamba, or put caddy on PATH" >&2
    exit 1
  fi
  rm -rf "$caddy_prefix"
  micromamba create -y -q -p "$caddy_prefix" -c conda-forge "caddy=$CADDY_VERSION" >&2
fi

echo "$(dirname "$(command -v nginx)"):$(dirname "$(command -v caddy)")"
