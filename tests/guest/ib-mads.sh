# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Truncated, oversized and out-of-order MADs and RMPP segments from the outside tester: what is
# answered on the wire, and what reaches an agent. Also a flood of RMPP transfers that never finish.
# Documentation/mad.md has the limits.
# hca: arbel tavor arbel-compat
# stacks: verbena stock-driver
# soak: 6.1 stock-driver
# shellcheck source=tests/guest/lib/ib.sh
. "$(dirname "$0")/lib/ib.sh"
# shellcheck source=tests/guest/lib/ipoib.sh
. "$(dirname "$0")/lib/ipoib.sh"

SUBNET=0x01 PERFORMANCE=0x04 CM=0x07 VENDOR=0x30 UNSERVED=0x31 FLOODED=0x32 DIRECTED=0x81
GET=0x01 SET=0x02 GET_RESP=0x81
CLASS_PORT_INFO=0x01 CM_REQ=0x10 NODE_INFO=0x11
DATA=1 ACK=2
TYPE_NAME=([2]=ACK [3]=STOP [4]=ABORT)
ACTIVE=1 FIRST=2 LAST=4
# A segment holds the vendor header, with mad-agent's OUI, and then the data.
VENDOR_HEADER=00001405 SEGMENT_BYTES=216 FULL=220
# The first ACK opens a window of 64 segments.
WINDOW=65
MAX_TRANSFERS=1024 MAX_SEGMENTS=131072
# What those take, and what the rest of the guest may add or free meanwhile.
MAX_KIB=$((65 * 1024)) NOISE_KIB=2048
FENCE=0xfe0000

tid=0 fences=0 seen=0

# inject QP PAYLOAD [BYTES]: cut or padded to that length.
inject() { fabric inject "dlid=$lid" "qp=$1" "length=${3:-256}" "payload=${2:0:2*${3:-256}}"; }

probe() {
	if (($1)); then
		mad_header "$PERFORMANCE" 1 "$GET" "$2" "$CLASS_PORT_INFO"
	else
		mad_header "$SUBNET" 1 "$GET" "$2" "$NODE_INFO"
	fi
}

# describe PAYLOAD: "METHOD STATUS", or for RMPP "ACK SEGMENT WINDOW" or "STOP|ABORT STATUS".
describe() {
	if ((0x${1:2:2} != VENDOR)); then
		echo "0x${1:6:2} 0x${1:8:4}"
	elif ((0x${1:50:2} == ACK)); then
		echo "ACK $((0x${1:56:8})) $((0x${1:64:8}))"
	else
		echo "${TYPE_NAME[0x${1:50:2}]:-type 0x${1:50:2}} $((0x${1:54:2}))"
	fi
}

fence_is_back() {
	local fence
	printf -v fence %016x $((FENCE + fences))
	inject "$1" "$(probe "$1" $((FENCE + fences)))" && mapfile -t packets < <(fabric seen "$watch") &&
		[[ ${packets[*]} =~ payload=.{16}$fence ]]
}

# answered QP [ANSWER...]: these came since the last call, and no others. A QP answers in order, so
# once a good request sent now has its answer, nothing more will come; and the QP still works.
answered() {
	local packet payload got=()
	fences=$((fences + 1))
	await 15 fence_is_back "$1" || return
	for packet in "${packets[@]:seen}"; do
		payload=${packet##*payload=}
		((0x${payload:16:16} >= FENCE)) || got+=("$(describe "$payload")")
	done
	seen=${#packets[@]}
	same "$(printf '[%s]' "${got[@]}")" "$(printf '[%s]' "${@:2}")"
}

good_requests_are_answered() {
	inject 0 "$(probe 0 1)" && answered 0 '0x81 0x0000' && inject 1 "$(probe 1 1)" && answered 1 '0x81 0x0000'
}

unserved_requests_are_declined() {
	inject 1 "$(mad_header "$UNSERVED" 1 "$GET" 1 1)" && answered 1 '0x81 0x000c'
}

# dropped_at_lengths QP BYTES...: a request that is good in all else.
dropped_at_lengths() {
	local length
	for length in "${@:2}"; do
		inject "$1" "$(probe "$1" 1)" "$length" && answered "$1" || return
	done
}

truncated_mads_are_dropped() {
	dropped_at_lengths 0 4 24 252 && dropped_at_lengths 1 4 24 252 && why_has 'it has 252 bytes'
}

oversized_mads_are_dropped() { dropped_at_lengths 0 260 && dropped_at_lengths 1 260 2048; }

wrong_headers_are_dropped() {
	local good
	good=$(probe 1 1)
	inject 1 "02${good:2}" && inject 1 "$(probe 0 1)" &&
		inject 1 "$(mad_header "$CM" 2 "$GET" 1 "$CM_REQ")" && answered 1 &&
		inject 0 "$good" && answered 0 && why_has 'base version 2'
}

# The class-specific field holds the hop pointer and the hop count.
impossible_routes_are_dropped() {
	inject 0 "$(mad_header "$DIRECTED" 1 "$GET" 1 "$NODE_INFO" 0x4040)" &&
		inject 0 "$(mad_header "$DIRECTED" 1 "$GET" 1 "$NODE_INFO" 0xff01)" && answered 0
}

responses_without_a_request_are_dropped() {
	inject 1 "$(mad_header "$PERFORMANCE" 1 "$GET_RESP" 1 "$CLASS_PORT_INFO")" && answered 1 &&
		inject 0 "$(mad_header "$SUBNET" 1 "$GET_RESP" 1 "$NODE_INFO")" && answered 0
}

# fill NUMBER [BYTES]: the data of that segment, in which every byte is the segment's number.
fill() {
	local blanks byte
	printf -v blanks '%*s' "${2:-$SEGMENT_BYTES}" ''
	printf -v byte %02x "$1"
	echo "${blanks// /$byte}"
}

# rmpp VERSION TYPE FLAGS STATUS NUMBER LENGTH [BYTES]: sends a packet of transaction $tid.
rmpp() {
	local header
	printf -v header '%02x%02x%02x%02x%08x%08x' "$1" "$2" $((ACTIVE | $3)) "$4" "$5" "$6"
	inject 1 "$(mad_header $VENDOR 1 $SET $tid 1)$header$VENDOR_HEADER$(fill "$5")" "${7:-256}"
}

# segments NUMBER...: of a transfer of three segments, whose last has 100 bytes of data.
segments() {
	local number
	for number; do
		case $number in
		1) rmpp 1 $DATA $FIRST 0 1 $((2 * FULL + 104)) ;;
		3) rmpp 1 $DATA $LAST 0 3 104 ;;
		*) rmpp 1 $DATA 0 0 "$number" 0 ;;
		esac || return
	done
}

deliveries() { sed -n "s/^transaction $tid //p" "$T/agent0"; }
has_arrived() { [ -n "$(deliveries)" ]; }
# delivered [DATA]: once, and with this data or that of the three segments.
delivered() { await 10 has_arrived && same "$(deliveries)" "${1:-$(fill 1)$(fill 2)$(fill 3 100)}"; }

begin() { tid=$((tid + 1)); }

# transfer_completes NUMBER...
transfer_completes() { begin && segments "$@" && answered 1 "ACK 1 $WINDOW" "ACK 3 $WINDOW" && delivered; }

segments_in_order() { transfer_completes 1 2 3; }
segments_out_of_order() { transfer_completes 1 3 3 2; }
segments_before_the_first_are_dropped() { transfer_completes 2 3 1 2 3 && why_has 'belongs to no transfer'; }

segments_beyond_the_window_are_dropped() {
	transfer_completes 1 $((WINDOW + 1)) 2 3 && why_has "segment $((WINDOW + 1)) is beyond the window"
}

repeats_are_acknowledged_again() {
	begin && segments 1 1 2 3 3 &&
		answered 1 "ACK 1 $WINDOW" "ACK 1 $WINDOW" "ACK 3 $WINDOW" "ACK 3 $WINDOW" && delivered
}

segments_of_a_wrong_size_leave_a_gap() {
	begin && segments 1 && rmpp 1 "$DATA" 0 0 2 0 100 && segments 3 && rmpp 1 "$DATA" 0 0 2 0 260 &&
		answered 1 "ACK 1 $WINDOW" && ! has_arrived &&
		segments 2 && answered 1 "ACK 3 $WINDOW" && delivered
}

overstated_length_means_a_full_segment() {
	begin && rmpp 1 "$DATA" $((FIRST | LAST)) 0 1 0xffffffff && answered 1 'ACK 1 1' && delivered "$(fill 1)"
}

# aborts STATUS RMPP-ARGUMENT...: the packet ends a transfer, so the rest of that is dropped.
aborts() {
	begin && segments 1 && rmpp "${@:2}" && segments 2 3 &&
		answered 1 "ACK 1 $WINDOW" "ABORT $1" && ! has_arrived
}

short_last_segment_aborts() { aborts 119 1 "$DATA" "$LAST" 0 2 2; }
misplaced_first_flag_aborts() { aborts 120 1 "$DATA" "$FIRST" 0 2 0; }
unknown_type_aborts() { aborts 121 1 9 0 0 2 0; }
window_behind_its_segment_aborts() { aborts 122 1 "$ACK" 0 0 5 4; }
status_on_data_aborts() { aborts 124 1 "$DATA" 0 1 2 0; }
unknown_version_aborts() { aborts 125 2 "$DATA" 0 0 2 0; }

# agent_start N [PORT CLASS]: a new agent, by default on port N + 1, which prints to $T/agentN.
agent_start() {
	[ -z "${agents[$1]}" ] || end_process "${agents[$1]}"
	: >"$T/agent$1"
	mad-agent "/dev/infiniband/umad$((${2:-$1 + 1} - 1))" receive "${3:-$VENDOR}" >>"$T/agent$1" 2>&1 &
	agents[$1]=$!
	await 10 grep -x ready "$T/agent$1"
}

# The tester would need a process for each packet, so these come from the adapter's other port.
unfinished_transfers_are_limited() {
	agent_start 0 &&
		same "$(within 60 mad-agent /dev/infiniband/umad1 begin "$lid")" "STOP 1 with $MAX_TRANSFERS open" &&
		why_has "limit of $MAX_TRANSFERS unfinished transfers" && agent_start 0 && segments_in_order
}

# Host 1 gets the adapter's second port, so traffic between the hosts crosses the switch.
two_hosts_up() {
	local netdev
	ipoib_start 0 && host_create 1 &&
		netdev=$(grep -lx 1 /sys/class/infiniband/mthca0/device/net/*/dev_port) && netdev=${netdev%/*} &&
		ip link set "${netdev##*/}" netns host1 name ipoib0 &&
		on 1 ip -batch - <<<"addr add ${ADDRESS[1]}/24 dev ipoib0"$'\nlink set ipoib0 up' && ipoib_ready 0 1
}

listens_on() { [[ $(rdma resource show cm_id) =~ LISTEN[^$'\n']*:$1 ]]; }
pings_so_far() { grep -c '^ping data' "$T/pings"; }
has_pinged() { (($(pings_so_far) >= $1)); }
# rping -V stops at the first buffer that differs.
connection_goes_on() { await 10 has_pinged $(($(pings_so_far) + 20)); }

# It pings without a pause, so it gives way to the flood.
connection_start() {
	: >"$T/pings"
	${ON[1]} nice rping -s -a "${ADDRESS[1]}" -p 7000 -V >"$T/ponger" 2>&1 &
	flood_processes+=($!)
	await 15 listens_on 7000 || return
	nice stdbuf -oL rping -c -a "${ADDRESS[1]}" -p 7000 -V -v >>"$T/pings" 2>&1 &
	flood_processes+=($!)
	connection_goes_on
}

slab_kib() { awk '$1 == "SUnreclaim:" { print $2 }' /proc/meminfo; }

# slab_has_grown_by KIB: since before the flood, give or take the noise.
slab_has_grown_by() {
	local grown=$(($(slab_kib) - ${slab_before:?}))
	echo "the kernel has grown by $grown KiB" | tee -a "$T/figures"
	((grown >= $1 - NOISE_KIB && grown <= $1 + NOISE_KIB))
}

flood_says() { grep "^$1" "$T/flood" || [ ! -d "/proc/$flood" ]; }

# The flood goes from the first port to an agent of its own on the second, until flood_stop.
flood_meets_both_limits() {
	local held
	two_hosts_up && agent_start 2 2 "$FLOODED" && connection_start || return
	slab_before=$(slab_kib)
	rmpp-flood mthca0 "$(lid_of 0/2)" "$FLOODED" >"$T/flood" 2>&1 &
	flood=$!
	await 20 flood_says full
	tee -a "$T/figures" <"$T/flood"
	read -r _ held _ <"$T/flood"
	# The sender learns what is held a window at a time.
	grep "^full: [0-9]* segments in $MAX_TRANSFERS transfers" "$T/flood" &&
		((held > MAX_SEGMENTS - WINDOW && held <= MAX_SEGMENTS)) &&
		why_has "limit of $MAX_SEGMENTS segments"
}

flooded_port_answers_mads() {
	ask 0/1 smpquery nodeinfo "$(lid_of 0/2)" && answer_has "PortGuid=$(guid_of 0/2)" &&
		ask 0/1 perfquery "$(lid_of 0/2)" 2 && answer_has PortSelect=2
}

second_server_listens() { listens_on 7001; }

flooded_port_takes_a_new_connection() {
	local options="-a ${ADDRESS[1]} -p 7001 -C 3 -V"
	pair second_server_listens "${ON[1]} rping -s $options" "rping -c $options -v" &&
		same "$(grep -c '^ping data' "$T/client")" 3
}

# The flood is still running, and has sent a quarter more than was kept.
flood_takes_only_the_stated_memory() {
	await 20 flood_says beyond
	grep ^beyond "$T/flood" && [ -d "/proc/$flood" ] && slab_has_grown_by "$MAX_KIB"
}

flood_stop() {
	local pid
	for pid in $flood "${flood_processes[@]}"; do
		end_process "$pid"
	done
}

# Its agent is still there, so only their time limit can have ended the transfers.
flood_leaves_no_memory_behind() { [ -d "/proc/${agents[2]:?}" ] && slab_has_grown_by 0; }

stalled_is_over() { (($(fabric hits "$stalled") >= 2)); }

stalled_transfer_is_aborted() {
	local packet got=()
	sleep $((stalled_at + 38 > SECONDS ? stalled_at + 38 - SECONDS : 0))
	await 10 stalled_is_over && at_least $((SECONDS - stalled_at)) 40 seconds || return
	while read -r packet; do
		got+=("$(describe "${packet##*payload=}")")
	done < <(fabric seen "$stalled")
	same "${got[*]}" "ACK 1 $WINDOW ABORT 118"
}

fabric tester on || die "plugging in the tester"
ib_up 0/1
agents=() flood_processes=() flood=''

# The debug kernel is too slow to fill an agent before the first transfers run out of time.
if [ "$KERNEL" != debug ]; then
	check flood_meets_both_limits
	check connection_goes_on
	check flooded_port_answers_mads
	check flooded_port_takes_a_new_connection
	check flood_takes_only_the_stated_memory
	flood_stop
fi

# The routes stay, and from here on all traffic is the test's.
sm_stop
{ agent_start 0 && agent_start 1; } || ib_die "starting the agents: $(cat "$T"/agent?)"
# The watches have to outlive a failed case.
after_failure() { fabric complaints; dmesg | tail -n 15; }

# This transfer's 40 seconds, and the flood's, pass on the second port while the other cases use the first.
lid=$(lid_of 0/2) stalled_at=$SECONDS
{ stalled=$(fabric watch to=tester "slid=$lid") && segments 1; } || ib_die "starting a transfer"
lid=$(lid_of 0/1)
watch=$(fabric watch to=tester "slid=$lid") || ib_die "watching the tester"

check good_requests_are_answered
check unserved_requests_are_declined
check truncated_mads_are_dropped
check oversized_mads_are_dropped
check wrong_headers_are_dropped
check impossible_routes_are_dropped
check responses_without_a_request_are_dropped
check segments_in_order
check segments_out_of_order
check segments_before_the_first_are_dropped
check segments_beyond_the_window_are_dropped
check repeats_are_acknowledged_again
check segments_of_a_wrong_size_leave_a_gap
check overstated_length_means_a_full_segment
check short_last_segment_aborts
check misplaced_first_flag_aborts
check unknown_type_aborts
check window_behind_its_segment_aborts
check status_on_data_aborts
check unknown_version_aborts
check unfinished_transfers_are_limited
check stalled_transfer_is_aborted
[ "$KERNEL" = debug ] || check flood_leaves_no_memory_behind
[ ! -e "$T/figures" ] || cat "$T/figures"
for pid in "${agents[@]}"; do
	end_process "$pid"
done
ib_summary
