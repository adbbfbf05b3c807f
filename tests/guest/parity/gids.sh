# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The GID tables of two RoCE ports after each of a series of changes to the network.
# shellcheck source=tests/guest/lib/gids.sh
. "$HERE/lib/gids.sh"

# step KEY IP-COMMAND...
step() {
	local device
	change "${@:2}" || exit
	for device in first second; do
		gids_read $device
		echo "gids.$1.$device: $gids"
	done
}

links_add() {
	rdma -b - <<<$'link add first type rxe netdev a0\nlink add second type rxe netdev a2' || exit
}

links_del() { rdma -b - <<<$'link del first\nlink del second' || exit; }

gids_begin || exit
change "link add a0 address 02:00:00:00:00:a0 type veth peer name a1" \
	"link add a2 address 02:00:00:00:00:a2 type veth peer name a3" "link set a1 up" "link set a3 up" \
	"link add link a0 name a0.9 type vlan id 9" "link add link a0 name a0.7 type vlan id 7" \
	"link add link a0.9 name mv0 type macvlan" "addr add 198.51.100.3/32 dev mv0" \
	"addr add 198.51.100.7/32 dev a0.7" "addr add 198.51.100.9/32 dev a0.9" \
	"addr add 2001:db8::1/64 dev a0 nodad" "addr add 198.51.100.1/32 dev a0" || exit
links_add
step found
step up "link set a0 up"
step address_removed "addr del 198.51.100.9/32 dev a0.9"
step in_order "addr add 2001:db8::2/64 dev a0 nodad" "addr add 198.51.100.2/32 dev a0"
step link_local "addr add fe80::ff:fe00:a0/64 dev a0 nodad" "addr add fe80::5/64 dev a0 nodad"
step down "link set a0 down"
step vlans_deleted "link del a0.9" "link del a0.7"
step flushed "addr flush dev a0"
step two_addresses "addr add 198.51.100.11/32 dev a0" "addr add 198.51.100.12/32 dev a0"
step new_mac "link set a0 address 02:00:00:00:00:aa"
step returning "addr flush dev a0" "addr add 198.51.100.12/32 dev a0"
step two_prefixes "addr flush dev a0" "addr add 198.51.100.13/32 dev a0" \
	"addr add 198.51.100.13/24 dev a0" "addr del 198.51.100.13/32 dev a0"

step bonded "addr flush dev a0" "link add bond0 address 02:00:00:00:00:b0 type bond mode active-backup" \
	"link set a0 master bond0" "link set a2 master bond0" "link set bond0 up"
# A worker that came late to the new VLAN would find its address, and give that the earlier slot.
change "link add link bond0 name bond0.7 up type vlan id 7" || exit
step bond_addresses "addr add 198.51.100.21/32 dev bond0" "addr add 198.51.100.22/32 dev bond0.7"
step failed_over "link set bond0 type bond active_slave a2"
links_del
links_add
step bond_found
step bond_macvlan "link add link bond0 name mv0 type macvlan" "addr add 198.51.100.23/32 dev mv0"
step bond_deleted "link del bond0"
links_del

rdma link add siw0 type siw netdev a0 || exit
gids_read siw0
echo "gids.iwarp: $gids"
rdma link del siw0 && change "link del a0" "link del a2" && gids_end
