# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the churn scripts share: loads that run without pause, and rounds of faults.

ROUNDS=${ROUNDS:-$((${SOAK:-0} ? 20 : 1))}
# A run of a load that takes longer is killed, wherever it is.
LOAD_SECONDS=$((PATIENCE > 3 ? 12 : 3))
# The seconds that a load waits besides, after a run that failed.
LOAD_REST=0
declare -A load_pid

# load_start NAME COMMAND...: repeats the command, and leaves $T/done.NAME whenever it succeeds.
load_start() {
	rm -f "$T/stop"
	until [ -e "$T/stop" ]; do
		if "${@:2}" >"$T/load.$1" 2>&1; then : >"$T/done.$1"; elif ((LOAD_REST)); then sleep $LOAD_REST; fi
		sleep 0.2
	done 2>/dev/null &
	load_pid[$1]=$!
}

loads_stop() {
	: >"$T/stop"
	((${#load_pid[@]} == 0)) || wait "${load_pid[@]}"
	load_pid=()
}

briefly() { timeout -s KILL $LOAD_SECONDS "$@"; }

loads_are_done() {
	local name
	for name in "${!load_pid[@]}"; do
		[ -e "$T/done.$name" ] || return
	done
}

loads_recover() { rm -f "$T"/done.* && { await 30 loads_are_done || ! tail -n 4 "$T"/load.*; }; }

# Stops at the first round that fails, since the next would have nothing to start from.
rounds() {
	# shellcheck disable=SC2154
	local round before=$failed
	for ((round = 1; round <= ROUNDS && failed == before; round++)); do
		check "$@" "$round"
	done
	loads_stop
}
