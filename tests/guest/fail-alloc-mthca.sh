# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Each allocation fails in turn on InfiniBand: in probing and removing both kinds of adapter, in
# connections through rdma_cm and ib_ucm, and in what a program asks of the driver.
# kernels: 6.1 debug
# vm: --cpus 1 --hca tavor,arbel --timeout 7200
# needs: test-modules
# soak
# shellcheck source=tests/guest/lib/ib.sh
. "$(dirname "$0")/lib/ib.sh"
# shellcheck source=tests/guest/lib/mthca.sh
. "$HERE/lib/mthca.sh"
# shellcheck source=tests/guest/lib/ipoib-pair.sh
. "$HERE/lib/ipoib-pair.sh"
# shellcheck source=tests/guest/lib/fail-alloc.sh
. "$HERE/lib/fail-alloc.sh"

# A command that cannot get its mailbox leaves the adapter with objects, which its reset clears.
nothing_is_held() { is_released "$1" && same "$(fabric complaints)" ''; }

probing() {
	if failing driver_bind "$1"; then driver_unbind "$1"; else [ -n "$site" ]; fi && nothing_is_held "$1"
}

removing() { driver_bind "$1" && failing driver_unbind "$1" && nothing_is_held "$1"; }

# Without memory, ib_umad drops an answer and reports no time-out, and OpenSM waits for it for ever.
sm_restart() { sm_stop && sm_start 0/1; }
is_dropped_by_umad() { read -r site <"$FAIL/failed"; [[ $site = *'[ib_umad]' ]]; }
is_active_again() { ports_are ACTIVE || is_dropped_by_umad || { kill -HUP "$sm_pid" && sleep 0.5 && false; }; }

replug() {
	fabric cable 1/1 out && await 10 ports_are DOWN 1/1 && fabric cable 1/1 in && await 10 is_active_again &&
		sleep 0.5
}

works() { echo "rc $PEER $IP" >"$CYCLE/run" && same "$(<"$CYCLE/outcome")" 'done'; }

# A port's events come only once, so none may be lost.
replugging() {
	log_mark && failing replug && { ! is_dropped_by_umad || sm_restart; } || return
	# IPoIB never tries again to make the address handle of a group that it is attached to.
	! log_since_mark | grep 'ib_address_create failed' || replug || return
	await 10 works
}

fail_start
modprobe ib_core recv_queue_size=64 || die "loading ib_core"
MTHCA_PARAMETERS=(fast_reg=1)
ib_load
{ modprobe ib_ucm && driver_unbind 0 && driver_unbind 1; } || ib_die "unbinding the adapters"
for adapter in 0 1; do
	check walk 10 probing $adapter
	check walk 0 removing $adapter
	driver_bind $adapter || ib_die "binding adapter $adapter"
done

{ sm_start 0/1 && ipoib_pair_start && ipoib_pair_up 1 0; } || ib_die "bringing up the subnet"
check connects 20 rc $PEER $IP
check connects 5 ud $PEER $IP
sm_restart || ib_die "starting OpenSM again"
check walk 3 replugging
check walk 1 running saquery -C mthca1 -P 1 NodeRecord
sm_stop
check walk 5 running hca-cases mthca0 mthca1 srq_limit
check walk 1 running hca-cases mthca1 mthca0 cq_resize
check walk 5 running ucm-cases paths
check walk 0 running ucm-cases sidr
fail_summary ib_summary
