# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# ib_mthca's verbs from the kernel and from libibverbs, on each kind of adapter: as they are by
# default, then beside the stock driver, then with fast registration. mthca/ has the cases. The run
# on the stock modules proves those that do not need our driver.
# vm: --hca tavor,arbel-compat,arbel,sinai,tavor:hidden
# needs: test-modules
# stacks: verbena stock stock-core iommu
# soak: 6.1 stock stock-core iommu
# shellcheck source=tests/guest/lib/ib.sh
. "$(dirname "$0")/lib/ib.sh"
# shellcheck source=tests/guest/lib/mthca.sh
. "$HERE/lib/mthca.sh"
# shellcheck source=tests/guest/mthca/errors.sh
. "$HERE/mthca/errors.sh"
# shellcheck source=tests/guest/mthca/compare.sh
. "$HERE/mthca/compare.sh"
# shellcheck source=tests/guest/mthca/storage.sh
. "$HERE/mthca/storage.sh"

HIDDEN=4

# around COMMAND...: runs it with each of the four kinds as the near end, and the next as the far one.
around() {
	local near
	for near in 0 1 2 3; do
		"$@" $near $(((near + 1) % 4))
	done
}

# reload stock|verbena [PARAMETER...]
reload() { { driver_swap "$@" && sm_start $HIDDEN/1; } || ib_die "loading the $1 driver"; }

fabric set 2 firmware 5.0.1
ib_up $HIDDEN/1
modprobe hca_cases || die "loading the test module"

check only_old_firmware_is_reported
around check valid_datagrams_are_quiet
around check rate_4_is_rounded_down
around check failed_send_is_named
around check_ours wrong_requests_are_refused
around check_ours kernel sends_inline_datagrams
around check_ours kernel sends_inline_reliably
check_ours failed_send_is_traced 2 3
check valid_datagrams_are_quiet $HIDDEN 0

around check swaps
for adapter in 0 1 2 3; do
	check swaps $adapter
	check each_omission_is_explained $adapter
done
around check link_is_cut_and_restored

for name in transitions migration srq_limit cq_resize; do
	around check user $name
done
around check kernel resizes_a_cq
around check kernel reaches_the_srq_limit
around check allocates_nothing
check a_process_leaves_nothing_pinned 2 3
check kernel has_no_fast_registration 2 3

sm_stop
check observe "$MTHCA"
around check measure "$MTHCA"
[ "$MTHCA" = verbena ] || ib_summary

reload stock
sm_stop
check observe stock
around check measure stock
check differs_only_as_documented
around check costs_no_more

reload verbena fast_reg=1
check kernel has_no_fast_registration $HIDDEN 0
for name in registers_in_order refuses_an_invalidated_key refuses_a_replaced_key; do
	around check kernel $name
done

{ ipoib_pair_start && nfs_server_start; } || ib_die "starting IPoIB and the NFS server"
storage_between() {
	ipoib_pair_up "$@" || ib_die "joining adapters $*"
	check nvme_between "$@"
	check nfs_between "$@"
	ipoib_pair_down || ib_die "parting adapters $*"
}
around storage_between
nfs_server_stop 0 || ib_die "stopping the NFS server"
ib_summary
