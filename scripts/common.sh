# shellcheck shell=bash
# Sourced by the other scripts: strict mode, and where things are.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export PG_CONFIG=${PG_CONFIG:-pg_config}

say() { printf '==> %s\n' "$*" >&2; }

die() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 1
}

have() { command -v "$1" >/dev/null; }

pg_major() { "$PG_CONFIG" --version | sed -E 's/^PostgreSQL ([0-9]+).*/\1/'; }

# Where a flavor (test, release) is built for the PostgreSQL of PG_CONFIG.
build_dir() { echo "$root/build/pg$(pg_major)-$1"; }

# Downloads outlive the checkout.  Root's home is closed to the user that runs
# root's servers, so root's downloads go elsewhere.
cache_dir() {
    if [[ -n ${HARNESS_CACHE:-} ]]; then
        echo "$HARNESS_CACHE"
    elif ((EUID == 0)); then
        echo /var/cache/harness
    else
        echo "${XDG_CACHE_HOME:-$HOME/.cache}/harness"
    fi
}
