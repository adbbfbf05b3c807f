# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The errnos and completion statuses of the verbs over RoCE and iWARP: bad modifies, bad sizes,
# destroying what is in use, and flushes.

rxe_add && within 30 verbs-probe rxe0 "$(gid_index)" || exit
echo "verbs.rxe0.rate: $(</sys/class/infiniband/rxe0/ports/1/rate)"
rdma link del rxe0 && rdma link add siw0 type siw netdev v0 || exit
within 30 verbs-probe siw0 0 && rdma link del siw0
