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

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

pg_major() { "$PG_CONFIG" --version | sed -E 's/^PostgreSQL ([0-9]+).*/\1/'; }

# The build that is staged and run: test, release, demo or sanitize.
# shellcheck disable=SC2034 # the scripts that source this use it
flavor=${HARNESS_FLAVOR:-test}

# Where a flavor is built for the PostgreSQL of PG_CONFIG.
build_dir() { echo "$root/build/pg$(pg_major)-$1"; }

is_conda() { [[ -d $("$PG_CONFIG" --bindir)/../conda-meta ]]; }

# The compiler of the sanitize flavor.  Debian's packages put no plain "clang" on the path.
clang_path() {
    command -v "${CLANG:-clang}" || printf '%s\n' /usr/lib/llvm-*/bin/clang | sort -V | tail -n 1
}

asan_runtime() { "$(clang_path)" -print-file-name="libclang_rt.asan-$(uname -m).so"; }

# PostgreSQL refuses to run as root.
server_user=nobody

as_server_user() {
    if ((EUID == 0)); then
        setpriv --reuid "$server_user" --regid "$(id -g "$server_user")" --clear-groups "$@"
    else
        "$@"
    fi
}

make_server_directory() {
    install -d -m 700 "$1"
    if ((EUID == 0)); then chown "$server_user" "$1"; fi
}

node_prefix() { "$root/scripts/conda-forge" nodejs-22 nodejs=22; }

# npm_install DIRECTORY [ARGUMENT...]
npm_install() {
    local node
    node=$(node_prefix)
    PATH=$node/bin:$PATH npm install --prefix "$@" --loglevel error --ignore-scripts --no-audit --no-fund
}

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
