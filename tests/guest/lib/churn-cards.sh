# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Churn on two cards, under NVMe writes that src/ledger.c verifies and pairs of rping. Card 0 has the
# target. Each round has every fault once; $SEED decides their order and which card they strike.
#
# The script gives: SLOT, DRIVER_MODULE, and the functions netdev_name CARD, cards_restore (brings back
# whatever is missing, and may be called again if it fails) and before_unload.
# shellcheck source=tests/guest/lib/churn.sh
. "$HERE/lib/churn.sh"
# shellcheck source=tests/guest/lib/storage.sh
. "$HERE/lib/storage.sh"

FAULTS=(pci_removal module_unload_under_load cable_flap netdev_flap address_change namespace_deletion kill_9)
BOOK=$T/book DISK='/dev/nvme*n1'
RANDOM=${SEED:-1}
writer='' rping_port=10000

pci_removal() { echo 1 >"/sys/bus/pci/devices/${SLOT[$1]}/remove" && echo 1 >/sys/bus/pci/rescan; }
cable_flap() { fabric cable "$1/1" out && sleep 1.$((RANDOM % 10)) && fabric cable "$1/1" in; }
netdev_flap() { ip link set "$(netdev_name "$1")" down; }

driver_unload() { before_unload && await 20 rmmod "$DRIVER_MODULE"; }

# If the target's card goes first, the host is reconnecting when its own does. nvme_rdma then reads
# its freed record of the device, which only KASAN minds. There the host is kept from reconnecting.
module_unload_under_load() {
	[ "$KERNEL" = debug ] || { driver_unload; return; }
	echo 3600 | tee /sys/class/nvme/*/reconnect_delay >/dev/null && driver_unload && nvme_detach
}

address_change() {
	local netdev
	netdev=$(netdev_name "$1") && ip -4 addr flush dev "$netdev" && ip addr add 192.0.2.99/24 dev "$netdev" &&
		sleep 0.3 && ip addr del 192.0.2.99/24 dev "$netdev"
}

has_device() { compgen -G "/sys/bus/pci/devices/${SLOT[$1]}/infiniband/*"; }

# The device leaves NVMe for a namespace, whose last user is a listener that is killed.
namespace_deletion() {
	local device listener status=0
	device=$(has_device "$1") && ip netns add away && within 30 rdma dev set "${device##*/}" netns away || return
	ip netns exec away cm-actor listen=0.0.0.0,7000 hang >"$T/listener" 2>&1 &
	listener=$!
	await 10 grep hanging "$T/listener" && ip netns del away || status=1
	kill -9 $listener
	wait $listener
	await 20 has_device "$1" && return $status
}

writer_start() {
	ledger run "$BOOK" "$DISK" "$RANDOM" >>"$T/ledger" 2>&1 &
	writer=$!
}

# Fails if the writer had ended by itself, which it does at a wrong block.
writer_kill() {
	kill -9 "$writer"
	wait "$writer"
	(($? == 137)) || ! cat "$T/ledger"
} 2>/dev/null

kill_9() {
	local file
	for file in "$T"/pid.*; do
		kill -9 "$(<"$file")"
	done 2>/dev/null
	writer_kill && writer_start
}

# rping_end NAME OPTION...
rping_end() {
	# shellcheck disable=SC2016
	briefly sh -c 'echo $$ >"$0"; exec "$@"' "$T/pid.$1" rping -a "$IP" -p $rping_port -C 5 -S 4096 -V "${@:2}"
}

rpings() {
	local output
	rping_port=$((rping_port + 1))
	rping_end server -s &
	sleep "0.$PATIENCE"
	output=$(rping_end client -c -v -I "$PEER") || kill -9 "$(<"$T/pid.server")"
	wait
	rm -f "$T"/pid.*
	echo "$output"
	[ "$(grep -c '^ping data' <<<"$output")" = 5 ]
}

# The host deletes a controller whose device goes, and reconnects by itself after all else.
nvme_connected() {
	grep -qsE 'live|connecting|resetting' /sys/class/nvme/*/state ||
		within 30 nvme connect -t rdma -s 4420 -n test -a "$IP" -w "$PEER" --nr-io-queues=1 --queue-size=16 \
			--reconnect-delay=1 --ctrl-loss-tmo=-1 --keep-alive-tmo=$((PATIENCE + 2))
}

has_written() { nvme_connected && (($(ledger count "$BOOK") >= $1)); }

recovers() {
	await 30 cards_restore && await 40 has_written $(($(ledger count "$BOOK") + 10)) && loads_recover &&
		kill -0 "$writer" && return
	cat "$T/ledger" /sys/class/nvme/*/state
	return 1
}

survives_round() {
	local left=("${FAULTS[@]}") pick card
	while ((${#left[@]})); do
		pick=$((RANDOM % ${#left[@]})) card=$((RANDOM % 2))
		echo "$SECONDS s: ${left[pick]} $card" | tee -a /out/faults.txt
		"${left[pick]}" $card && recovers || return
		left=("${left[@]:0:pick}" "${left[@]:pick+1}")
	done
}

no_acknowledged_write_is_lost() { writer_kill && ledger audit "$BOOK" "$T/nvme"; }

# One flipped bit, and one block of an older store, must each be noticed.
the_audit_can_fail() {
	cp "$T/nvme" "$T/copy" && printf '\xff\0' | dd of="$T/copy" bs=1 seek=41000 conv=notrunc status=none &&
		! ledger audit "$BOOK" "$T/copy" && ! ledger audit "$BOOK" "$T/older"
}

nothing_is_left_over() { nvme_detach && nvme_target_stop && nvme_target_destroy && await 20 no_cm_ids; }

# The stack must be in its exclusive mode. A wildcard listener outlives its devices.
churn_cards() {
	{ blocking_is_fatal && modprobe nvme_core io_timeout=$((PATIENCE * 3)) admin_timeout=$((PATIENCE * 3)) &&
		IP=0.0.0.0 nvme_target_create && nvme_target_start; } || die "starting the NVMe target"
	writer_start
	load_start rping rpings
	check recovers
	cp "$T/nvme" "$T/older"
	rounds survives_round
	check no_acknowledged_write_is_lost
	echo "     $(ledger count "$BOOK") writes were acknowledged"
	check the_audit_can_fail
	check nothing_is_left_over
}
