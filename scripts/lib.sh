# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the scripts share: where things live, and how to report progress.

TOP=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
CACHE=$(realpath -m "${VERBENA_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/verbena}")
# Each checkout builds in a folder of its own, so two never see each other's objects.
WORK=$CACHE/build/$(basename "$TOP")-$(cksum <<<"$TOP" | cut -d' ' -f1)
JOBS=${JOBS:-$(nproc)}
PATH=$PATH:/usr/sbin:/sbin
export TOP CACHE WORK JOBS

say() { echo "==> $*" >&2; }
die() { echo "${0##*/}: $*" >&2; exit 2; }

# lock NAME: waits for, then holds until the calling shell ends, a lock on part of the cache.
lock() {
	local fd
	mkdir -p "$CACHE/locks"
	exec {fd}>"$CACHE/locks/${1//\//_}"
	flock "$fd"
}

# step TITLE COMMAND...: runs a long command, with a sign of life every 20 seconds.
# The command's output is shown in full only if it fails.
step() {
	local title=$1 log line pid status=0 start=$SECONDS next=20
	shift
	log=$(mktemp)
	say "$title"
	"$@" >"$log" 2>&1 </dev/null &
	pid=$!
	while kill -0 "$pid" 2>/dev/null; do
		sleep 0.2
		((SECONDS - start >= next)) || continue
		line=$(tail -n 1 "$log" | tr -s ' \r' ' ')
		line=${line//"$WORK/"}
		echo "    $next s: ${line:0:70}" >&2
		next=$((next + 20))
	done
	wait "$pid" || { status=$?; tail -n 60 "$log" >&2; }
	rm -f "$log"
	return "$status"
}

# fetch DIR PACKAGE...: unpacks Debian packages into DIR. Nothing is installed and no hook runs.
fetch() {
	local dir=$1 debs deb
	shift
	mkdir -p "$dir" && debs=$(mktemp -d -p "$dir") || return
	(cd "$debs" && apt-get -o APT::Sandbox::User="$(id -un)" download "$@") || return
	for deb in "$debs"/*.deb; do
		dpkg-deb -x "$deb" "$dir" || return
	done
	rm -r "$debs"
}

# depends_on PACKAGE PATTERN: prints the dependencies of PACKAGE whose names match PATTERN.
depends_on() {
	LC_ALL=C apt-cache depends "$1" | awk -v want="$2" '$1 == "Depends:" && $2 ~ want { print $2 }'
}

# kmake TITLE ARGUMENT...: a kbuild run for a guest. Guests need line numbers, but no types or BTF.
kmake() {
	step "$1" env -u MAKEFLAGS make -j"$JOBS" W=1 KCFLAGS=-g1 CONFIG_DEBUG_INFO_BTF_MODULES= "${@:2}"
}
