# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The iWARP CM over siw: full backlogs, both ends disconnecting, and life with the real iwpmd.
# shellcheck source=tests/guest/lib/common.sh
. "$(dirname "$0")/lib/common.sh"

siw_up
ip link set lo up

# More listeners than fit into two of the messages that tell a new daemon of them.
FIRST_PORT=7200
LISTENERS=30

cases() { within 60 iw-cases "$1" "$IP" "${@:2}"; }
mapped_ports_are() { same "$(cases ask "$FIRST_PORT" "$LISTENERS")" "mapped: $1"; }

# The second answer shows that the daemon has also been through what the kernel sent it.
iwpmd_start() {
	daemon exec iwpmd --systemd >"$T/iwpmd" 2>&1 &
	iwpmd=$!
	await 20 cases ask 1 2
}

iwpmd_stop() { kill "-$1" "$iwpmd" && { wait "$iwpmd" || true; }; }

requests_within_the_backlog_arrive_and_the_rest_fail() {
	same "$(cases backlog 7100)" "$(
		cat <<-EOT
			backlog.0: connects
			backlog.1: connects
			backlog.1024: connects
			backlog.overflow: 8 connect, 9 are rejected, no more
			backlog.afterwards: connects
		EOT
	)" || return
	! is_ours iw_cm || same "$(</proc/sys/net/iw_cm/backlog_overflows)" 9 &&
		why_has "request from $IP.*backlog"
}

a_late_disconnect_succeeds_and_does_nothing() {
	same "$(cases disconnect 7110)" \
		"$(printf 'disconnect.%s: returns 0 0 0, one event each\n' 0 100 1000 10000 -1)"
}

listeners_are_mapped() {
	iwpmd_start && mapped_ports_are 0 || return
	iw-cases serve "$IP" "$FIRST_PORT" "$LISTENERS" >"$T/serve" 2>&1 &
	listeners=$!
	await 20 grep -q listening "$T/serve" && await 10 mapped_ports_are "$LISTENERS"
}

# connection_is_mapped_while_it_lasts SOURCE-PORT
connection_is_mapped_while_it_lasts() {
	same "$(cases dial "$FIRST_PORT" "$1")" "mapped: before 0, during 1, after 0" &&
		grep "request: from port $1" "$T/serve"
}

malformed_messages_are_refused() {
	cases malformed >"$T/verdicts" || return
	cat "$T/verdicts"
	same "$(grep -c ': EINVAL$' "$T/verdicts")" 17 &&
		why_has 'ADD_MAPPING ignored: attribute 3 \(mapped_local\) is too short' &&
		why_has 'MAPINFO ignored: version 2 is older than 3'
}

a_new_daemon_takes_over_the_mappings() {
	iwpmd_stop KILL && iwpmd_start && await 10 mapped_ports_are "$LISTENERS"
}

closing_listeners_unmaps_them() {
	kill "$listeners"
	wait "$listeners"
	await 10 mapped_ports_are 0
}

connections_work_after_the_daemon_has_gone() {
	iwpmd_stop TERM && siw_delay_on lo && rping_data "$IP" && tc qdisc del dev lo root
}

check requests_within_the_backlog_arrive_and_the_rest_fail
check a_late_disconnect_succeeds_and_does_nothing
check listeners_are_mapped
check connection_is_mapped_while_it_lasts 7300
check malformed_messages_are_refused
check connection_is_mapped_while_it_lasts 7301
check a_new_daemon_takes_over_the_mappings
check connection_is_mapped_while_it_lasts 7302
check closing_listeners_unmaps_them
check connections_work_after_the_daemon_has_gone
summary
