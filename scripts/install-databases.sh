#!/usr/bin/env bash
# Installs what "make test-cluster" and "make test-archive" need and cannot find, and prints the folders to add to PATH:
#
#   PATH="$(scripts/install-databases.sh):$PATH" make test-cluster
#
# PostgreSQL and PgBouncer come from Debian, which needs root. MongoDB, SeaweedFS (an S3 server)
# and DuckDB come from conda-forge, by micromamba, and are kept beside Go's build cache.
set -euo pipefail

MONGODB_VERSION=8.0
SEAWEEDFS_VERSION=4.18
DUCKDB_VERSION=1.5.1

# Prints nothing if there is no server. Debian keeps it off PATH.
postgres_folder() {
  local program
  program=$(command -v initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' | sort -V | tail -n 1) || return 0
  dirname "$program"
}

# from_debian PACKAGE PROGRAM
from_debian() {
  if ! command -v apt-get >/dev/null; then
    echo "$0: install $1, and put $2 on PATH" >&2
    exit 1
  fi
  apt-get update -qq >&2
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$1" >&2
}

# from_conda PACKAGE VERSION PROGRAM prints the program's folder.
from_conda() {
  if command -v "$3" >/dev/null; then
    dirname "$(command -v "$3")"
    return
  fi
  local prefix
  prefix="$(dirname "$(go env GOCACHE)")/edgehop-tools/$1-$2"
  if [[ ! -e $prefix/.complete ]]; then
    if ! command -v micromamba >/dev/null; then
      echo "$0: install micromamba, or put $3 of $1 $2 on PATH" >&2
      exit 1
    fi
    rm -rf "$prefix"
    micromamba create -y -q -p "$prefix" -c conda-forge "$1=$2" >&2 || exit
    touch "$prefix/.complete"
  fi
  echo "$prefix/bin"
}

if [[ -z $(postgres_folder) ]]; then
  from_debian postgresql initdb
fi

# Debian puts it here, which only root has on PATH.
PATH=$PATH:/usr/sbin
if ! command -v pgbouncer >/dev/null; then
  from_debian pgbouncer pgbouncer
fi

mongodb_folder=$(from_conda mongodb "$MONGODB_VERSION" mongos)
seaweedfs_folder=$(from_conda seaweedfs "$SEAWEEDFS_VERSION" weed)
duckdb_folder=$(from_conda duckdb-cli "$DUCKDB_VERSION" duckdb)

echo "$(postgres_folder):$mongodb_folder:$seaweedfs_folder:$duckdb_folder:$(dirname "$(command -v pgbouncer)")"
