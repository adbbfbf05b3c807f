# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A T3 against the kernel's siw, which shares no code and no author with the driver or the model.
# Each is the server in turn, and data is compared. Plain TCP sockets also flood the T3's listener.
# hca: t3,t3:nic
# soak: 6.1
# shellcheck source=tests/guest/lib/t3-play.sh
. "$(dirname "$0")/lib/t3-play.sh"
# shellcheck source=tests/guest/lib/t3-storage.sh
. "$HERE/lib/t3-storage.sh"

play_up
{ modprobe siw && rdma link add siw0 type siw netdev t3p1; } || t3_die "adding siw0"
! is_ours siw || die "siw is not the kernel's"
siw_delay_on t3p1

rping_served_by_the_t3() { tidy carries 40 rping_data "$IP"; }
rping_served_by_siw() { tidy carries 40 rping_data "$PEER"; }
nvme_served_by_the_t3() { nvme_served_at "$IP"; }
nvme_served_by_siw() { nvme_served_at "$PEER"; }

# flood COUNT TAKEN
flood() { echo "t:flood=$PEER,$IP,PORT,$1,$2"; }
# holds COUNT: a step that waits until card 0 has so many connections, each of which the driver keeps.
holds() { echo "run=until fabric report 0 | grep -qx 'connections $1'; do sleep 0.2; done"; }

# The limit is the backlog and 256 more. A third of the flood says nothing, a third stops within its
# request, and a third asks a listener that reads no event. The peer resets that flood; the next,
# which needs the whole limit again, must time out. Meanwhile s writes to and reads from c; not the
# other way, since siw completes a later request before a READ.
a_flood_meets_the_limit() {
	local backlog=8 limit=264 stale=() i
	for ((i = 0; i < backlog; i++)); do
		stale+=('x:request=l x:destroy')
	done
	tune ep_timeout_secs=3600 &&
		play "${CONNECTED/PORT/PORT,$backlog} c:send s:receive c:done s:stream=c" \
			"$(flood 88 88) t:frame=Req,0x50,2,4 $(flood 88 88)" \
			"$REQUEST $(flood 108 88)" "$(holds $((limit + 1)))" \
			"s:flowing $(flood 100 0)" "$(holds $((limit + 1)))" 's:settle s:exchange=c' \
			t:ebb "$(holds 1)" "$IMPATIENT" "$(flood "$limit" "$limit")" "$(holds 1)" s:exchange=c \
			"run=echo 60 >$PARAMETERS/ep_timeout_secs" "${stale[@]}" \
			"d:resolve=$PEER,$IP,PORT d:connect e:request=l e:accept d:ESTABLISHED e:ESTABLISHED" \
			'd:send e:receive d:done e:exchange=d' || return
	same "$(reason "has its limit of $limit handshakes" | wc -l)" 120 &&
		same "$(reason 'ended while .*: timed out' | wc -l)" "$limit"
}

check rping_served_by_the_t3
check rping_served_by_siw
# Before NVMe, whose pool of CQs stays until the module is unloaded.
check a_flood_meets_the_limit
check nvme_served_by_the_t3
check nvme_served_by_siw
check unloading_leaves_nothing
t3_summary
