# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Each allocation of the five core modules fails in turn, on rxe and siw: in loading, adding a device,
# listening, connecting, accepting, disconnecting and unloading. Debian's 6.12 has no hook for it.
# kernels: 6.1 debug
# vm: --cpus 1
# needs: test-modules
# coverage
# shellcheck source=tests/guest/lib/cm-actors.sh
. "$(dirname "$0")/lib/cm-actors.sh"
# shellcheck source=tests/guest/lib/fail-alloc.sh
. "$HERE/lib/fail-alloc.sh"

exists() { [ -e "/sys/class/infiniband/$1" ]; }

# The command was carried out or not, but there was no memory for the answer.
answer_was_lost() { grep -q 'No buffer space' "$T/run"; }

# adding TYPE NAME. The core does without a client that fails, so the device may come anyway.
adding() {
	if failing rdma link add "$2" type "$1" netdev v0; then
		rdma link del "$2" || return
	elif [ -z "$site" ]; then
		return 1
	elif answer_was_lost; then
		rdma link del "$2"
	fi
	! exists "$2"
}

# removing TYPE NAME: a command that is refused changes nothing.
removing() {
	rdma link add "$2" type "$1" netdev v0 || return
	failing rdma link del "$2" || rdma link del "$2" || answer_was_lost || return
	! exists "$2"
}

has_gid() { grep -qs "ffff:c633:$1\$" /sys/class/infiniband/rxe0/ports/1/gids/{0..15}; }
lacks_gid() { ! has_gid "$1"; }
address_comes_and_goes() { ip addr add 198.51.100.1/24 dev v0 && sleep 0.3 && ip addr del 198.51.100.1/24 dev v0 && sleep 0.3; }

# However a change was lost, the table must come to agree with the addresses.
addressing() { failing address_comes_and_goes && await 10 lacks_gid 6401; }

namespace_comes_and_goes() { unshare -n rdma dev show rxe0 && sleep 0.5; }
visiting() { failing namespace_comes_and_goes || [ -n "$site" ]; }

renaming() {
	failing rdma dev set rxe0 name other && rdma dev set other name rxe0
	exists rxe0
}

# Nothing can refuse an unload.
unloading() {
	stack_load ib_ucm rdma_ucm rdma_rxe && rxe_add && failing unload_all
}

unload_all() { rmmod rdma_rxe rdma_ucm ib_ucm rdma_cm iw_cm ib_cm ib_uverbs ib_core; }

fail_start
modprobe -a configfs crc32_generic crc32c_generic || die "loading what the stack needs"
check loads 15 ib_core
check loads 2 ib_cm
check loads 1 iw_cm
check loads 2 rdma_cm
modprobe ib_uverbs || die "loading ib_uverbs"
check loads 2 ib_ucm
# The shortest receive queue makes a device several times quicker to add.
{ stack_unload && modprobe ib_core recv_queue_size=64 && modprobe -a ib_ucm rdma_rxe siw; } || die "loading the stack"
net_up
find /etc/libibverbs.d -name '*.driver' ! -name rxe.driver -delete

check walk 40 adding rxe rxe0
check walk 0 removing rxe rxe0
check walk 0 adding siw siw0

wire_up
{ rxe_add && client_link_add; } || die "adding rxe0 and rxe1"
check connects 20 rc $PEER $IP
check connects 3 ud $PEER $IP
check walk 5 running rate qp $IP 1
check walk 1 addressing
check walk 2 visiting
check walk 1 renaming
{ rdma link del rxe0 && rdma link del rxe1; } || die "removing rxe0 and rxe1"

{ rdma link add siw0 type siw netdev v0 && rdma link add siw1 type siw netdev v1; } || die "adding siw0 and siw1"
siw_delay_on v0
check connects 5 rc $PEER $IP

stack_unload || die "unloading the stack"
check walk 0 unloading
fail_summary summary
