# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Running checks in a guest. A script calls `check FUNCTION` for each case and ends with `summary`.
# With ONLY="a b", just those cases run.

T=$(mktemp -d -p /dev/shm)
WHY=/proc/driver/verbena/why
CORE_MODULES=(ib_core ib_cm iw_cm rdma_cm)
passed=0 failed=0

# Limits on waiting are multiplied by this. They catch hangs, and say nothing about speed.
declare -i PATIENCE=3
[ "$KERNEL" != debug ] || PATIENCE=20

die() { echo "FAIL set-up: $*"; exit 1; }

# await SECONDS COMMAND...: repeats the command until it succeeds.
await() {
	local end=$((SECONDS + $1 * PATIENCE))
	shift
	until "$@" >/dev/null 2>&1; do
		((SECONDS < end)) || { echo "gave up waiting for: $*"; return 1; }
		sleep "${AWAIT_REST:-0.1}"
	done
}

# within SECONDS PROGRAM...
within() { timeout -k 5 $(($1 * PATIENCE)) "${@:2}"; }

# same ACTUAL EXPECTED
same() { [ "$1" = "$2" ] || { printf 'expected: %s\n     got: %s\n' "$2" "$1"; return 1; }; }

# why_has PATTERN: the refusal log has a matching line. The stock modules keep none.
why_has() {
	[ -e $WHY ] || { [[ $STACK = stock || -n $MODULES ]]; return; }
	grep -E -- "$1" $WHY || { echo "no refusal matches: $1"; return 1; }
}

is_ours() { grep -qs ^verbena "/sys/module/$1/version"; }

# Loads the four core modules, and dies unless each comes from the stack under test.
stack_load() {
	local module expected
	modprobe -a "$@" "${CORE_MODULES[@]}" || die "loading the core modules"
	for module in "${CORE_MODULES[@]}"; do
		[[ $STACK = verbena && " ${MODULES:-$module} " = *" $module "* ]] && expected=0 || expected=1
		is_ours "$module"
		(($? ? expected : !expected)) || die "$module does not come from the $STACK stack"
	done
}

# driver_load [PARAMETER...]: loads ib_mthca, and dies unless it is the one under test.
driver_load() {
	local owner=stock
	modprobe ib_mthca "$@" || return
	! is_ours ib_mthca || owner=verbena
	[ $owner = "$MTHCA" ] || die "ib_mthca does not come from the $MTHCA stack"
}

# Removes every software link, then every module that needs ib_core, then ib_core.
stack_unload() {
	local link
	for link in /sys/class/infiniband/*; do
		# An adapter goes with its driver.
		[[ ! -e $link || -e $link/hca_type ]] || within 30 rdma link del "${link##*/}" || return
	done
	await 20 module_unload ib_core || { lsmod; return 1; }
}

module_unload() {
	local holder
	for holder in "/sys/module/$1/holders"/*; do
		[ ! -e "$holder" ] || module_unload "${holder##*/}" || return
	done
	[ ! -d "/sys/module/$1" ] || rmmod "$1"
}

# A task that blocks for 30 s, or 81 on the debug kernel, ends the guest with its stack.
blocking_is_fatal() { sysctl -qw kernel.hung_task_timeout_secs=$((PATIENCE * 3 + 21)) kernel.hung_task_panic=1; }

# Shows the first report, of which any others are often the results.
kernel_log_is_clean() {
	! grep -E -m1 -A59 <<<"$(dmesg)" \
		'WARNING:|BUG[: ]|Oops|INFO: |blocked for more than|general protection|ODEBUG:|refcount_t|DMAR:.*fault'
}

# kmemleak reports an object only once it is five seconds old and has stayed the same for two scans.
nothing_leaked() {
	local report=/sys/kernel/debug/kmemleak
	mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug
	echo scan >$report && sleep 5 && echo scan >$report && ! grep . $report
}

# A library may redefine this, to show what surrounded a failed case and to tidy up after it.
after_failure() { :; }

verdict() {
	local start=$SECONDS
	if "$@" >"$T/log" 2>&1; then
		echo "ok   $* ($((SECONDS - start)) s)"
		passed=$((passed + 1))
	else
		echo "FAIL $* ($((SECONDS - start)) s)"
		failed=$((failed + 1))
		{ tail -n 60 "$T/log"; tail -n 8 $WHY 2>/dev/null; after_failure 2>&1; } | cut -c1-240 |
			sed 's/^/     /'
	fi
}

check() {
	[[ -n ${ONLY:-} && " $ONLY " != *" $1 "* ]] || verdict "$@"
}

# On the debug kernel every script also has to leave a stack that unloads without a leak.
summary() {
	((passed + failed)) || die "no check ran"
	if [[ $KERNEL = debug && $STACK = verbena ]]; then
		verdict stack_unload
		verdict nothing_leaked
	fi
	verdict kernel_log_is_clean
	echo "$passed of $((passed + failed)) passed"
	exit $((failed > 0))
}
