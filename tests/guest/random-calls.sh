# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Seeded random calls to rdma_ucm, ib_ucm and netlink, from threads that share files and IDs, on rxe,
# siw and an adapter. SEED and CALLS choose the run, and SOAK=1 a long one. The program is
# src/random-calls/, whose places.c has the same addresses.
# hca: arbel
# coverage
# soak: 6.1
# shellcheck source=tests/guest/lib/ib.sh
. "$(dirname "$0")/lib/ib.sh"

SIW_IP=198.51.100.1 SPARE_IP=203.0.113.1 IPOIB_IP=198.18.0.1
SEED=${SEED:-1}
SOAK_CALLS=300000
[ "$KERNEL" != debug ] || SOAK_CALLS=14000
CALLS=${CALLS:-$((${SOAK:-0} ? SOAK_CALLS : 20000))}

# The objects of each device, the connection managers' IDs, and the number of IP groups.
holdings() {
	rdma resource show && cat /proc/driver/verbena/{ib_cm,iw_cm} && grep -c . /proc/net/igmp
}

set_up() {
	local netdev=/sys/class/infiniband/mthca0/device/net
	modprobe -a rdma_rxe siw ib_ipoib ib_ucm && is_ours ib_ucm || return
	echo 'driver rxe' >/etc/libibverbs.d/rxe.driver && echo 'driver siw' >/etc/libibverbs.d/siw.driver &&
		netdev=$(grep -lx 0 "$netdev"/*/dev_port) && netdev=${netdev%/*} || return
	# A connect to a siw listener whose queue is full would otherwise take two minutes.
	sysctl -qw net.ipv4.tcp_syn_retries=1 && ip -batch - <<-EOT || return
		addr add 2001:db8::1/64 dev v0 nodad
		addr add $SIW_IP/24 dev v1
		link add s0 type veth peer name s1
		addr add $SPARE_IP/24 dev s0
		link set s0 up
		link set s1 up
		link set ${netdev##*/} name ipoib0
		addr add $IPOIB_IP/24 dev ipoib0
		link set ipoib0 up
		route add 198.19.0.0/24 via 198.18.0.254
	EOT
	rxe_add && rdma link add siw0 type siw netdev v1 && await 30 grep -x 1 /sys/class/net/ipoib0/carrier
}

every_call_gets_through() {
	within 1000 random-calls "$SEED" "$CALLS" $((30 + 5 * PATIENCE)) >"$T/counts" 2>&1
}

# siw takes a socket's callback lock with softirqs enabled. lockdep reports that once a listener is
# closed with a connection waiting, and then checks nothing more. So it first gets a run without TCP.
calls_without_tcp() {
	ip -batch - <<-EOT || return
		rule add pref 1 ipproto tcp prohibit
		rule add pref 2 lookup local
		rule del pref 0
	EOT
	within 1000 random-calls $((SEED + 1)) "$CALLS" $((30 + 5 * PATIENCE)) any && ip rule del pref 1 &&
		grep 'debug_locks: *1' /proc/lockdep_stats
}

# The log loses the first line of just that report, so that any other still counts.
# shellcheck disable=SC2120
dmesg() {
	command dmesg "$@" | awk '
		{ lines[NR] = $0 }
		/WARNING:/ { suspect = /SOFTIRQ-safe -> SOFTIRQ-unsafe/ ? NR : 0 }
		/became SOFTIRQ-irq-unsafe at/ { cause = NR }
		suspect && NR <= cause + 4 && / siw_[a-z]+_llp_[a-z_]+\+.*\[siw\]/ { delete lines[suspect] }
		END { for (i = 1; i <= NR; i++) if (i in lines) print lines[i] }'
}

holds_as_before() { same "$(holdings)" "$before"; }
nothing_is_left() { await 20 holds_as_before || holds_as_before; }

rping_works_on_rxe() { rping_data; }
rping_works_on_siw() { siw_delay_on lo && rping_data "$SIW_IP"; }
rping_works_on_the_adapter() { rping_data "$IPOIB_IP"; }

ib_up 0/1
net_up
set_up || ib_die "setting up the devices"
before=$(holdings) || die "listing the resources"

echo "     SEED=$SEED CALLS=$CALLS"
[ "$KERNEL" != debug ] || check calls_without_tcp
check every_call_gets_through
[ ! -e "$T/counts" ] || sed 's/^/     /' "$T/counts"
check nothing_is_left
check rping_works_on_rxe
check rping_works_on_siw
check rping_works_on_the_adapter
ib_summary
