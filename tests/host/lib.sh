# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Running checks on the host. A script calls `check FUNCTION` for each case, and exits with $failed.
set -uo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
cd "$TOP" || exit 2

T=$(mktemp -d)
trap 'rm -rf "$T"' EXIT
failed=0

check() {
	if "$@" >"$T/log" 2>&1; then
		echo "ok   $*"
	else
		echo "FAIL $*"
		tail -n 60 "$T/log" | sed 's/^/     /'
		failed=$((failed + 1))
	fi
}

# exits STATUS COMMAND...: its output stays in $T/output.
exits() {
	local status=0
	"${@:2}" >"$T/output" 2>&1 || status=$?
	cat "$T/output"
	((status == $1)) || { echo "status $status, expected $1"; return 1; }
}
