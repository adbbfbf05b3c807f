# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What every guest script sources: the checks, a veth pair, and soft RDMA links on it.

HERE=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
# shellcheck source=tests/guest/lib/check.sh
. "$HERE/lib/check.sh"

IP=192.0.2.1 PEER=192.0.2.2

configfs_mount() {
	modprobe configfs && { mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config; }
}

# daemon PROGRAM...: runs a program that was unpacked for guests rather than installed.
daemon() {
	LD_LIBRARY_PATH=$GUEST_ROOT/usr/lib/x86_64-linux-gnu:$GUEST_ROOT/lib/x86_64-linux-gnu "$@"
}

# Loads the stack, and makes the veth pair v0 and v1 with $IP on v0.
net_up() {
	# In this order, a removal reaches rdma_cm's users before it waits for those of ib_uverbs.
	stack_load veth crc32_generic crc32c_generic ib_uverbs rdma_ucm
	ip -batch - <<-EOT || die "making the veth pair"
		link add v0 address 02:00:00:00:00:01 type veth peer name v1 address 02:00:00:00:00:02
		addr add $IP/24 dev v0
		link set v0 up
		link set v1 up
	EOT
}

# Prints the index of rxe0's RoCE v2 GID for 192.0.2.1.
gid_index() {
	local file
	file=$(grep -ls 'ffff:c000:0201$' /sys/class/infiniband/rxe0/ports/1/gids/{0..7})
	[ -n "$file" ] && echo "${file##*/}"
}

rxe_add() { rdma link add rxe0 type rxe netdev v0 && await 10 gid_index; }

rxe_up() {
	net_up
	{ modprobe rdma_rxe && rxe_add; } || die "adding rxe0"
}

siw_up() {
	net_up
	{ modprobe siw && rdma link add siw0 type siw netdev v0; } || die "adding siw0"
}

# rxe short-cuts traffic to its own address. This puts $PEER on v1, and routes between
# the two addresses over the veth pair.
wire_up() {
	sysctl -qw net.ipv4.conf.all.{accept_local=1,rp_filter=0,arp_ignore=1} || die "sysctl"
	ip -batch - <<-EOT || die "routing over the veth pair"
		addr add $PEER/24 dev v1 metric 9
		rule add pref 1 iif v0 to $IP lookup local
		rule add pref 1 iif v1 to $PEER lookup local
		rule add pref 2 from $IP to $PEER lookup 100
		rule add pref 2 from $PEER to $IP lookup 100
		rule add pref 3 lookup local
		rule del pref 0
	EOT
	wire_routes || die "routing over the veth pair"
}

wire_routes() {
	ip route replace $PEER dev v0 table 100 && ip route replace $IP dev v1 table 100
}

cm_retries() { awk '{ n += $1 } END { print n + 0 }' /sys/class/infiniband/*/ports/1/cm_tx_retries/*; }
tcp_listening() { ss -Hltn | grep -q .; }
no_cm_ids() { local ids; ids=$(rdma resource show cm_id) && same "$ids" ""; }

cm_listening() {
	# Our rdma_cm on a stock ib_core is untracked, so all that can be done is to wait.
	if [[ $MODULES = *rdma_cm* && $MODULES != *ib_core* ]]; then
		sleep "$PATIENCE"
	else
		rdma resource show cm_id | grep -q LISTEN
	fi
}

# pair READY SERVER CLIENT: runs both command lines, which must exit 0. Their output stays in
# $T/server and $T/client.
pair() {
	local server client pid status=0
	read -ra server <<<"$2"
	read -ra client <<<"$3"
	timeout $((40 * PATIENCE)) "${server[@]}" >"$T/server" 2>&1 &
	pid=$!
	if ! { await 15 "$1" && within 40 "${client[@]}" >"$T/client" 2>&1; }; then
		status=1
		kill $pid 2>/dev/null
	fi
	wait $pid || status=1
	tail -n 8 "$T/server" "$T/client" | cut -c1-160
	return $status
}

# rping -V compares every buffer, but exits 0 after some errors, so the pings are counted too.
rping_data() {
	local address=${1:-$IP}
	pair cm_listening "rping -s -a $address -C 20 -S 4096 -V" "rping -c -a $address -C 20 -S 4096 -V -v" &&
		same "$(grep -c '^ping data' "$T/client")" 20
}

# siw sends its MPA reply before it watches the socket for data, and never reads a message that
# arrives in between. A guest that loses the host's CPU just then would stall on either stack, so
# scripts that move data over siw delay the packets of that netdev.
siw_delay_on() { tc qdisc add dev "$1" root netem delay 30ms limit 100000 || die "delaying $1"; }
