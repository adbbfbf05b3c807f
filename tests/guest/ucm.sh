# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# ib_ucm between the two ports of an adapter: its nodes, every command, bad input, the limits,
# races and removal. The cases are in src/ucm-cases/.
# hca: arbel
# soak: 6.1
# shellcheck source=tests/guest/lib/ib.sh
. "$(dirname "$0")/lib/ib.sh"

CLASS=/sys/class/infiniband_cm
NODE=/dev/infiniband/ucm0

no_ids_are_left() { same "$(</proc/driver/verbena/ib_cm)" ""; }
absent() { [ ! -e "$1" ] || { echo "$1 exists"; return 1; }; }
ucm() { within 100 ucm-cases "$1" && await 10 no_ids_are_left; }

ucm_load() { modprobe ib_ucm && is_ours ib_ucm; }

loading_makes_the_nodes() {
	absent "$CLASS" && absent "$NODE" && ucm_load && same "$(<"$CLASS/abi_version")" 5 &&
		same "$(<"$CLASS/ucm0/ibdev")" mthca0 &&
		same "$(stat -c '%F %a %u %t:%T' "$NODE")" "character special file 600 0 e7:e0"
}

an_open_file_holds_the_module() {
	# shellcheck disable=SC2094
	{ ! rmmod ib_ucm && [ -c "$NODE" ]; } 3<>"$NODE" && rmmod ib_ucm && absent "$CLASS" && absent "$NODE" && ucm_load
}

roce_can_accept_but_not_connect() {
	echo 'driver rxe' >/etc/libibverbs.d/rxe.driver && rxe_add && same "$(<"$CLASS/ucm1/ibdev")" rxe0 &&
		ucm roce
}

the_node_follows_its_device() {
	rdma dev set rxe0 name other && same "$(<"$CLASS/ucm1/ibdev")" other && rdma link del other &&
		absent "$CLASS/ucm1" && absent /dev/infiniband/ucm1
}

iwarp_has_no_node() {
	modprobe siw && rdma link add siw0 type siw netdev v0 && absent "$CLASS/ucm1" && rdma link del siw0
}

removal_waits_for_no_program() {
	local slot
	slot=$(realpath /sys/class/infiniband/mthca0/device) && ucm removal && absent "$CLASS/ucm0" &&
		echo "${slot##*/}" >/sys/bus/pci/drivers/ib_mthca/bind && same "$(<"$CLASS/ucm0/ibdev")" mthca0 &&
		[ -c "$NODE" ]
}

export IP
ib_up 0/1
# The ports stay active, and the cases make their own paths.
sm_stop
net_up
modprobe rdma_rxe || die "loading rdma_rxe"

check loading_makes_the_nodes
ucm_load || die "loading our ib_ucm"
check an_open_file_holds_the_module
for name in listen masks connection reject unread withdrawal notify paths sidr \
	framing handles values faults credentials ids pause; do
	check ucm "$name"
done
check roce_can_accept_but_not_connect
check the_node_follows_its_device
check iwarp_has_no_node
# These two leave packets in flight, and fill the refusal log.
check ucm flood
check ucm races
check removal_waits_for_no_program
ib_summary
