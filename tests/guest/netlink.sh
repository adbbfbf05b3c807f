# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# RDMA netlink, where the stock modules are no yardstick: reasons, long dumps, events, autoloading.
# soak: 6.1
# shellcheck source=tests/guest/lib/common.sh
. "$(dirname "$0")/lib/common.sh"

# Message types: the client is in the top six bits.
GET=0x1401 PORT_GET=0x1405 SYS_GET=0x1406 SYS_SET=0x1407 IWPM_HELLO=0x0808

opening_the_socket_loads_ib_core() {
	[ ! -d /sys/module/ib_core ] && nldev send "$SYS_GET" | grep 'op=6 .* ack=0' && is_ours ib_core
}

a_port_mapper_message_loads_iw_cm() {
	[ ! -d /sys/module/iw_cm ] && nldev send "$IWPM_HELLO" && is_ours iw_cm
}

# refused TYPE PAYLOAD SENTENCE
refused() { same "$(nldev send "$1" "$2")" " ack=EINVAL" && why_has "netlink.$(($1)).-22.$3"; }

malformed_messages_are_explained() {
	local index device
	IFS=: read -r index _ < <(rdma dev show rxe0)
	printf -v device '08000100%02x000000' "$index"
	refused 0x0c00 "" "RDMA netlink has no client 3" &&
		refused 0x17ff "" "device operation 1023 is unknown" &&
		refused "$GET" "" "GET: attribute 1 \(DEV_INDEX\) is missing" &&
		refused "$GET" 0600010000000000 "GET: attribute 1 \(DEV_INDEX\), of 2 bytes" &&
		refused "$GET" 08000100e7030000 "GET: this network namespace has no device 999" &&
		refused "$PORT_GET" "${device}0800030009000000" "PORT_GET: there is no port 9: .* 1 to 1" &&
		refused "$SYS_SET" 0500420002000000 "SYS_SET: NETNS_MODE is 2, but must be 0 or 1"
}

mistakes_with_rdma_are_explained() {
	! rdma link add new0 type none netdev v1 && why_has 'no driver offers the link type "none"' &&
		! rdma link add new0 type rxe netdev v9 && why_has 'has no netdev "v9"' &&
		! rdma link add rxe0 type rxe netdev v1 && why_has '"rxe0" on v1: the name is taken' &&
		! rdma link add a/b type rxe netdev v1 && why_has '"a/b" has a slash' &&
		same "$(rdma resource show pd dev rxe0 pdn 99 2>&1 | grep 'has no')" "" &&
		same "$(rdma resource show pd dev rxe0 pdn 99)" "" && why_has 'has no pd 99' &&
		! rdma statistic qp bind link rxe0/1 lqpn 99 && why_has 'the device has no QP 99' &&
		! setpriv --reuid 65534 rdma link del rxe0 && why_has 'needs CAP_NET_ADMIN'
}

# The deletion would wait for ever for a reference, and no signal could end it.
a_refused_link_holds_no_netdev() {
	ip link add w0 type veth peer name w1 && ! rdma link add rxe0 type rxe netdev w0 &&
		! rdma link add new0 type none netdev w0 || return
	ip link del w0 >/dev/null 2>&1 &
	await 5 test ! -d "/proc/$!"
}

a_dump_under_churn_lists_each_object_once() { within 30 nldev churn; }

a_stalled_dump_does_not_keep_the_device() {
	within 30 nldev removal && [ ! -e /sys/class/infiniband/rxe0 ]
}

# Attribute 102 is the event: 0 register, 1 unregister, 2 attach, 3 detach.
the_monitor_follows_a_link() {
	local events from="[op=28 flags=0 seq=0 1/4=N 2/5=rxe1"
	events=$(nldev monitor "rdma link add rxe1 type rxe netdev v1 && rdma link del rxe1") || return
	if [ "$KERNEL" = 6.1 ]; then
		same "$events" " silence"
	else
		same "$events" " $from 102/1=00] $from 3/4=01 50/4=N 51/3=v1 102/1=02] $from 102/1=01]"
	fi
}

check opening_the_socket_loads_ib_core
check a_port_mapper_message_loads_iw_cm
rxe_up
check malformed_messages_are_explained
check mistakes_with_rdma_are_explained
check a_refused_link_holds_no_netdev
check the_monitor_follows_a_link
check a_dump_under_churn_lists_each_object_once
check a_stalled_dump_does_not_keep_the_device
summary
