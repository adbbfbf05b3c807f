# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The iWARP path over siw: rping, many connections and NVMe, all with data compared.
# shellcheck source=tests/guest/lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=tests/guest/lib/storage.sh
. "$HERE/lib/storage.sh"

siw_up
siw_delay_on lo

many_connections() { within 60 rate qp "$IP" 20 8; }
removal_leaves_nothing() { rdma link del siw0 && rmmod siw && no_cm_ids; }

check rping_data
check many_connections
check nvme_data
check removal_leaves_nothing
summary
