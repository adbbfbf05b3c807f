# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Each allocation fails in turn on the T3: in loading and unloading its driver, and in connections.
# kernels: 6.1 debug
# vm: --cpus 1 --hca t3,t3
# needs: test-modules
# soak
# shellcheck source=tests/guest/lib/t3.sh
. "$(dirname "$0")/lib/t3.sh"
# shellcheck source=tests/guest/lib/fail-alloc.sh
. "$HERE/lib/fail-alloc.sh"

holds_nothing() { same "$(reported 0 connections listeners qps cqs) $(reported 1 connections qps cqs)" '0 0 0 0 0 0 0'; }

# A worker registers the devices after insmod has returned, and rmmod is what waits for it.
# shellcheck disable=SC2317
driver_comes_and_goes() { insmod "$T/iw_cxgb3.ko" && rmmod iw_cxgb3; }

# A card that cannot be added does not fail the load.
reloading() {
	{ failing driver_comes_and_goes || refused_for_memory; } && [ ! -d /sys/module/iw_cxgb3 ] && no_complaint
}

# shellcheck disable=SC2317
rpings() {
	local run="timeout -s KILL $((PATIENCE / 2 + 2)) rping -a $IP -p $((port += 1)) -C 1 -V" server
	$run -s &
	server=$!
	await 1 cm_listening && $run -c -I "$PEER" && wait $server && return
	kill $server
	wait $server
	return 1
}

pinging() { failing rpings || [ -n "$site" ]; }

port=7000
fail_start
t3_up
{ cp "$(modinfo -n iw_cxgb3)" "$T/" && rmmod iw_cxgb3; } || t3_die "unloading iw_cxgb3"
check walk 40 reloading
# The last steps of a registration are its clients'.
check grep 'inside ib_uverbs_add_one' /out/sites.txt
{ modprobe iw_cxgb3 && await 10 t3_find_device 0 && await 10 t3_find_device 1; } || t3_die "loading iw_cxgb3"
check connects 20 rc "$PEER" "$IP"
check walk 5 pinging
check await 30 holds_nothing
check rmmod cm_cycle iw_cxgb3
fail_summary t3_summary
