# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The churn of lib/churn-cards.sh on a Tavor and an Arbel. A third adapter has the subnet manager.
# vm: --cpus 1 --timeout 14400 --hca tavor,arbel,sinai
# soak: 6.1
# shellcheck source=tests/guest/lib/ib.sh
. "$(dirname "$0")/lib/ib.sh"
# shellcheck source=tests/guest/lib/mthca.sh
. "$HERE/lib/mthca.sh"
# shellcheck source=tests/guest/lib/ipoib-pair.sh
. "$HERE/lib/ipoib-pair.sh"
# shellcheck source=tests/guest/lib/churn-cards.sh
. "$HERE/lib/churn-cards.sh"

DRIVER_MODULE=ib_mthca
MTHCA_PARAMETERS=(fast_reg=1)

netdev_name() { first_netdev "$1"; }
before_unload() { sm_stop; }

# An adapter's name has the lowest free number, so they are bound in order.
adapters_bind() {
	local adapter
	echo 0 >/sys/bus/pci/drivers_autoprobe && driver_load "${MTHCA_PARAMETERS[@]}" || return
	for adapter in 0 1 2; do
		[ -e "$DRIVER/${SLOT[adapter]}" ] || driver_bind "$adapter" || return
	done
	echo 1 >/sys/bus/pci/drivers_autoprobe
}

# OpenSM soon ignores the traps of so restless a subnet, so it is asked to look.
cards_restore() {
	[ -n "$sm_pid" ] || { adapters_bind && await 20 ports_are 'INIT|ARMED|ACTIVE' && sm_start 2/1; } || return
	ports_are ACTIVE || { kill -HUP "$sm_pid" && sleep 0.5 && ports_are ACTIVE; } || return
	ipoib_pair_set 1 0
}

modprobe ib_core netns_mode=0 || die "loading ib_core"
ib_up 2/1
{ ipoib_pair_start && ipoib_pair_up 1 0; } || ib_die "bringing up IPoIB"
churn_cards
ib_summary
