#!/usr/bin/env bash
# Warns if Go is older than the toolchain that go.mod names.
set -euo pipefail
cd "$(dirname "$0")/../.."

used=$("${GO:-go}" env GOVERSION)
wanted=$(awk '$1 == "toolchain" { print $2 }' go.mod)
if ! printf '%s\n' "$wanted" "$used" | sort -CV; then
  echo "warning: built with $used, which may lack the security fixes of $wanted: set GOTOOLCHAIN=auto, and see docs/install.md" >&2
fi
