# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Changing the network, and reading the GID tables once they have caught up.

# Changes reach the tables in order. So when an address that was configured last, on a netdev kept
# for the purpose, shows up in that netdev's table, everything before it has arrived too.
fence=1

# New netdevs get no link-local address, which would come at a time of the kernel's choosing.
gids_begin() {
	modprobe -a 8021q macvlan && modprobe bonding max_bonds=0 &&
		echo 1 >/proc/sys/net/ipv6/conf/default/addr_gen_mode &&
		ip -batch - <<-EOT && rdma link add fence type rxe netdev fence
			link add fence type veth peer name fence1
			addr add 203.0.113.$fence/32 dev fence
		EOT
}

gids_end() {
	rdma link del fence && ip link del fence && echo 0 >/proc/sys/net/ipv6/conf/default/addr_gen_mode
}

fence_passed() {
	local gid host
	printf -v host %02x $fence
	read -r gid </sys/class/infiniband/fence/ports/1/gids/1 && [[ $gid = *:cb00:71$host ]]
}

# change IP-COMMAND...: runs the commands, and waits for the tables.
change() {
	local commands
	printf -v commands '%s\n' "$@" "addr del 203.0.113.$fence/32 dev fence" \
		"addr add 203.0.113.$((fence + 1))/32 dev fence"
	ip -batch - <<<"$commands" && fence=$((fence + 1)) && await 10 fence_passed
}

# gids_read DEVICE: sets $gids to "INDEX=GID/TYPE/NETDEV ...", leaving out a GID's groups of zeros.
gids_read() {
	local port=/sys/class/infiniband/$1/ports/1 index gid type netdev
	gids=
	for index in {0..9}; do
		read -r gid <"$port/gids/$index" || break
		[ "${gid//0000:/}" != 0000 ] || continue
		read -r type <"$port/gid_attrs/types/$index" || type=none
		read -r netdev <"$port/gid_attrs/ndevs/$index" || netdev=none
		gids+="${gids:+ }$index=${gid//0000:/}/${type##* }/$netdev"
	done 2>/dev/null
}

# probe_start DEVICE, probe_stop: a gidprobe that `probe` talks to.
probe_start() {
	coproc PROBE { exec gidprobe "$1"; }
	probe_pid=$!
}

probe_stop() {
	kill "$probe_pid"
	wait "$probe_pid"
}

# probe COMMAND...: sets $reply.
probe() {
	local line
	reply="no reply to: $*"
	echo "$*" >&"${PROBE[1]}" && read -r -t $((10 * PATIENCE)) line <&"${PROBE[0]}" && reply=$line
	[[ $reply != "no reply"* ]]
}
