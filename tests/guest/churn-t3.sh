# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The churn of lib/churn-cards.sh on two T3s.
# vm: --cpus 1 --timeout 14400 --hca t3,t3:c
# soak: 6.1
# shellcheck source=tests/guest/lib/t3.sh
. "$(dirname "$0")/lib/t3.sh"
# shellcheck source=tests/guest/lib/churn-cards.sh
. "$HERE/lib/churn-cards.sh"

DRIVER_MODULE=iw_cxgb3

netdev_name() { echo "t3p$1"; }
before_unload() { :; }

cards_restore() {
	t3_port_up 0 && t3_port_up 1 && { [ -d /sys/module/iw_cxgb3 ] || modprobe iw_cxgb3; } &&
		t3_find_device 0 && t3_find_device 1
}

modprobe ib_core netns_mode=0 || die "loading ib_core"
t3_up
churn_cards
check rmmod iw_cxgb3
t3_summary
