# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Connections come and go without pause on rxe, some over a wire that loses one packet in twenty,
# while links, addresses and modules are taken away. They must resume after each, and leave nothing.
# vm: --cpus 1 --timeout 7200
# soak: 6.12
# shellcheck source=tests/guest/lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=tests/guest/lib/churn.sh
. "$HERE/lib/churn.sh"

# The debug kernel takes a fifth of a second for each connection, and three loads share it.
# It takes as long to start any program, even sleep, so eager waiting would starve them.
BURST=40
[ "$KERNEL" != debug ] || BURST=8 LOAD_SECONDS=15 LOAD_REST=5 AWAIT_REST=1.5

links_add() { within 20 rdma link add rxe1 type rxe netdev v1 && rxe_add; }
links_del() { within 20 rdma link del rxe0 && within 20 rdma link del rxe1; }

links_go() { links_del && links_add; }
address_goes() { ip addr del "$IP"/24 dev v0 && sleep 0.5 && ip addr add "$IP"/24 dev v0 && wire_routes; }
netdev_flaps() { ip link set v0 down && sleep 0.5 && ip link set v0 up && wire_routes; }
links_go_after_a_flap() { netdev_flaps && links_go; }
driver_goes() { links_del && await 10 rmmod rdma_rxe && modprobe rdma_rxe && links_add; }

survives_round() {
	local fault
	load_start qp briefly rate qp "$IP" 8 4
	load_start cm briefly rate cm "$IP" "$BURST"
	load_start wire briefly rate cm "$PEER" 3 3 "$IP"
	for fault in true links_go address_goes links_go_after_a_flap driver_goes; do
		echo "$SECONDS s: $fault" | tee -a /out/faults.txt
		$fault && loads_recover || return
	done
	loads_stop
	await 20 no_cm_ids && stack_unload && stack_load rdma_ucm rdma_rxe && links_add && rping_data "$IP"
}

rxe_up
wire_up
find /etc/libibverbs.d -name '*.driver' ! -name rxe.driver -delete
{ blocking_is_fatal && rdma link add rxe1 type rxe netdev v1 && tc -batch -; } <<-EOT || die "making a lossy wire"
	qdisc add dev v0 root netem loss 5%
	qdisc add dev v1 root netem loss 5%
EOT
rounds survives_round
summary
