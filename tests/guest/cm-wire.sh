# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Captures each kind of CM message that rdma_cm can cause. cm-wire.host has tshark decode them.
# vm: --fast-forward
# kernels: 6.12
# shellcheck source=tests/guest/lib/cm-actors.sh
. "$(dirname "$0")/lib/cm-actors.sh"

# note NAME VALUE: something that only the guest knows, for the host to compare.
note() { echo "$1 $2" >>/out/facts; }

connect_and_disconnect() {
	serve "listen=$IP,7001" CONNECT_REQUEST accept ESTABLISHED DISCONNECTED disconnect &&
		act client "connect=$PEER,$IP,7001" ESTABLISHED disconnect DISCONNECTED &&
		finish client server && note client_qpn "$(said client qpn)" &&
		note server_qpn "$(said server qpn)"
}

# The second REQ draws an MRA.
reject_slowly() {
	serve "listen=$IP,7002" CONNECT_REQUEST quiet=7 reject &&
		act client "connect=$PEER,$IP,7002" REJECTED=28 && finish client server
}

nobody_listens() {
	act client "connect=$PEER,$IP,7003" REJECTED=8 && finish client &&
		why_has "REQ from $PEER rejected, reason 8: nothing listens on service ID 0x1061b5b"
}

resolve_a_service() {
	serve udp "listen=$IP,7004" CONNECT_REQUEST accept &&
		act client udp "connect=$PEER,$IP,7004" ESTABLISHED && finish client server &&
		note datagram_qpn "$(said server qpn)"
}

captured() { wait "$capture" && grep "^$MESSAGES packets captured" "$T/tcpdump"; }

MESSAGES=13
actors_up
: >/out/facts || die "this script needs --out"
note server_guid "$(</sys/class/infiniband/rxe0/node_guid)"
note client_guid "$(</sys/class/infiniband/rxe1/node_guid)"
daemon timeout 120 tcpdump -Z root --immediate-mode -c $MESSAGES -i v0 -w - udp port 4791 \
	>/out/cm.pcap 2>"$T/tcpdump" &
capture=$!
await 20 grep listening "$T/tcpdump" || die "tcpdump: $(<"$T/tcpdump")"

# Being first, this also puts the client's QP numbers one ahead of the server's.
check nobody_listens
check connect_and_disconnect
check reject_slowly
check resolve_a_service
check captured
summary
