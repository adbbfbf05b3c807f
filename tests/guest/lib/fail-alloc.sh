# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Failing each allocation in turn, with tests/modules/fail_alloc.c, for scripts that have sourced
# common.sh. A stage is repeated until a run of it meets no allocation that has yet to fail.

FAIL=/sys/module/fail_alloc/parameters
CYCLE=/sys/module/cm_cycle/parameters
injected=0 site=''

# The quick form fails a site's first allocation. The long one fails its second too, which is where
# a loop has something to undo.
fail_start() {
	modprobe fail_alloc depth=$((${SOAK:-0} + 1)) || die "loading fail_alloc"
	# The errors that follow are expected. An oops turns the console up again.
	dmesg -n 3
	blocking_is_fatal
}

# failing COMMAND...: runs it with one failure armed. Sets $site to where that struck, if it did.
failing() {
	local status=0
	echo 1 >$FAIL/armed
	"$@" || status=$?
	echo 0 >$FAIL/armed
	read -r site <$FAIL/failed
	return $status
}

# walk LEAST STAGE [ARGUMENT...]: the stage calls `failing` once, and fails if the outcome is not
# clean. Without a failure, only success is. It must meet at least LEAST, so a deaf hook is noticed.
walk() {
	local count=0 status=0
	while :; do
		site=''
		"${@:2}" >"$T/run" 2>&1 || { echo "with a failure at ${site:-no place}:"; cat "$T/run"; status=1; }
		[ -n "$site" ] || break
		echo "${*:2}: $site" >>/out/sites.txt
		count=$((count + 1))
	done
	injected=$((injected + count))
	((count >= $1)) || { echo "only $count allocations failed"; return 1; }
	return $status
}

# refused_for_memory: for a stage whose command has failed. That needs a cause, and the right errno.
refused_for_memory() { [ -n "$site" ] && grep -q 'Cannot allocate memory' "$T/run"; }

loading() {
	if failing insmod "$T/$1.ko" "${@:2}"; then is_ours "$1" && rmmod "$1"; else refused_for_memory; fi &&
		[ ! -d "/sys/module/$1" ]
}

# loads LEAST MODULE: what it needs is loaded already. It is left loaded.
loads() { cp "$(modinfo -n "$2")" "$T/" && walk "$1" loading "$2" && modprobe "$2"; }

# cycling rc|ud SOURCE DESTINATION. If TCP has no memory for the FIN that siw asks for, it never sends one.
cycling() {
	local outcome
	failing eval "echo $* >$CYCLE/run" && read -r outcome <$CYCLE/outcome && echo "$outcome" &&
		[[ $outcome = 'done' || ( $site && $outcome = error* ) ||
			( $site = *'[siw]' && $outcome = 'silence in disconnect' ) ]]
}

# IPoIB has listeners.
no_ib_cm_ids() { ! grep -v LISTEN /proc/driver/verbena/ib_cm; }

# connects LEAST rc|ud SOURCE DESTINATION
connects() {
	modprobe cm_cycle patience_s=$((PATIENCE + 7)) && walk "$1" cycling "${@:2}" && await 10 no_cm_ids &&
		await 10 no_ib_cm_ids
}

# running PROGRAM...: a program loses an event for which rdma_ucm or ib_uverbs has no memory, and
# may then wait for ever. So it is killed, which must work.
running() { failing timeout -s KILL $((PATIENCE / 2 + 2)) "$@" || [ -n "$site" ]; }

fail_summary() {
	echo "     $injected allocations failed"
	"$@"
}
