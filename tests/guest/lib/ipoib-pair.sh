# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Two IPoIB interfaces in the first network namespace, which is the only one that NVMe knows, for
# scripts that have sourced ib.sh and mthca.sh. Rules route between them as if on two hosts.

pairs_down=0

first_netdev() {
	local netdev
	for netdev in "/sys/bus/pci/devices/${SLOT[$1]}/net"/*; do
		[ "$(<"$netdev/dev_port")" != 0 ] || { echo "${netdev##*/}"; return; }
	done
	return 1
}

ipoib_pair_start() {
	modprobe ib_ipoib &&
		sysctl -qw net.ipv4.conf.{all,default}.{accept_local=1,rp_filter=0,arp_ignore=1} &&
		ip -batch - <<-EOT
			rule add pref 1 iif server to $IP lookup local
			rule add pref 1 iif client to $PEER lookup local
			rule add pref 2 to $IP lookup 100
			rule add pref 2 to $PEER lookup 100
			rule add pref 3 lookup local
			rule del pref 0
		EOT
}

# ipoib_end_up ADAPTER NAME ADDRESS OTHER-ADDRESS METRIC
ipoib_end_up() {
	local netdev
	netdev=$(first_netdev "$1") && { [ "$netdev" = "$2" ] || ip link set "$netdev" name "$2"; } &&
		ip -batch - <<-EOT
			addr replace $3/24 dev $2 metric $5
			link set $2 up
			route replace $4 dev $2 src $3 table 100
		EOT
}

# ipoib_pair_set CLIENT SERVER: gives the server $IP and the client $PEER, if they lack them.
ipoib_pair_set() { ipoib_end_up "$2" server "$IP" "$PEER" 1 && ipoib_end_up "$1" client "$PEER" "$IP" 9; }

# ipoib_pair_up CLIENT SERVER: the same, and returns once they reach each other.
ipoib_pair_up() { ipoib_pair_set "$@" && await 30 ping -n -c 1 -W 1 "$IP"; }

# Frees the names and the addresses for another pair.
ipoib_pair_down() {
	pairs_down=$((pairs_down + 1))
	ip -batch - <<-EOT
		addr flush dev server
		addr flush dev client
		link set server down
		link set client down
		link set server name server$pairs_down
		link set client name client$pairs_down
	EOT
}
