# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Floods of REQs and SIDR_REQs on rxe: the limits hold, memory is bounded and comes back, and a
# connection goes on. The cases are in src/cm-flood/. One goes past the device's limit, and
# with SOAK=1 all that keep anything go past theirs.
# The seconds are the protocol's own, on a clock that counts instructions. The bounds on memory do not
# allow for the debug kernel's larger objects.
# vm: --fast-forward
# kernels: 6.1 6.12
# soak: 6.1
# shellcheck source=tests/guest/lib/common.sh
. "$(dirname "$0")/lib/common.sh"

PAST_THE_DEVICE=$((65536 + 4096)) PAST_THE_FILE=$((16384 + 1024))

no_ids_are_left() { same "$(</proc/driver/verbena/ib_cm)" ""; }

# flood CASE COUNT SOAK-COUNT
flood() {
	local count=$2
	[ "${SOAK:-}" != 1 ] || count=$3
	within 200 cm-flood "$1" "$count" >>"$T/figures" && no_ids_are_left
}

rxe_up
{ modprobe ib_ucm && is_ours ib_ucm; } || die "loading our ib_ucm"
ip neigh replace "$PEER" lladdr 02:00:00:00:00:02 dev v0 nud permanent || die "adding the sender"
# The program would otherwise begin by loading all the providers.
{ mount -t tmpfs providers /etc/libibverbs.d && echo 'driver rxe' >/etc/libibverbs.d/rxe.driver; } ||
	die "choosing the provider"

check flood no-listener 4096 16384
check flood rejected 2048 16384
check flood unread 2048 $PAST_THE_DEVICE
check flood unanswered 4096 $PAST_THE_DEVICE
check flood no-rtu 4096 $PAST_THE_DEVICE
check flood timewait 4096 $PAST_THE_FILE
check flood silent-host 128 1024
check flood silent-hosts $PAST_THE_DEVICE $PAST_THE_DEVICE
check flood unsendable-answers 4096 $PAST_THE_DEVICE
cat "$T/figures"
summary
