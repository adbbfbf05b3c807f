# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Two rxe links that face each other across the veth pair, with a cm-actor on each.
# shellcheck source=tests/guest/lib/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

declare -A actor_pid

client_link_add() {
	rdma link add rxe1 type rxe netdev v1 &&
		await 10 grep -qs 'ffff:c000:0202$' /sys/class/infiniband/rxe1/ports/1/gids/{0..3}
}

# The server is rxe0 on v0, and the client rxe1 on v1. No case is about finding a neighbour.
actors_up() {
	rxe_up
	wire_up
	{ client_link_add && ip -batch -; } <<-EOT || die "adding rxe1"
		neigh replace $PEER lladdr 02:00:00:00:00:02 dev v0 nud permanent
		neigh replace $IP lladdr 02:00:00:00:00:01 dev v1 nud permanent
	EOT
}

# act server|client STEP...: starts an actor, whose output goes to $T/server or $T/client.
act() {
	: >"$T/$1"
	cm-actor "${@:2}" >>"$T/$1" 2>&1 &
	actor_pid[$1]=$!
}

has_said() { [[ $(<"$T/$1") = *"$2"* ]]; }
reaches() { await 60 has_said "$@" || { cat "$T/$1"; return 1; }; }
serve() { act server "$@" && reaches server listening; }

# finish ACTOR...: each must come to the end of its steps.
finish() {
	local actor status=0
	for actor; do
		wait "${actor_pid[$actor]}" || status=1
		unset "actor_pid[$actor]"
		echo "$actor: $(<"$T/$actor")"
	done
	return $status
}

strike() {
	local actor
	for actor; do
		kill -9 "${actor_pid[$actor]}"
		wait "${actor_pid[$actor]}"
		unset "actor_pid[$actor]"
	done 2>/dev/null
	return 0
}

# said ACTOR WORD: prints the number that followed the last such word.
said() {
	local word number found
	while read -r word number; do
		[ "$word" != "$2" ] || found=$number
	done <"$T/$1"
	echo "$found"
}
