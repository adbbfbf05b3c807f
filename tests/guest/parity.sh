# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Prints what programs can see of the stack, as KEY: VALUE lines in /out/STACK.txt. tests/parity runs
# this on the stock modules and on ours, and compares. PARTS chooses among the files in parity/.
# parity
# shellcheck source=tests/guest/lib/common.sh
. "$(dirname "$0")/lib/common.sh"

net_up
modprobe -a rdma_rxe siw || die "loading the drivers"

observe() {
	# shellcheck source=/dev/null
	(. "$HERE/parity/$1.sh") | tee -a "/out/$STACK.txt" >"$T/seen"
	local status=${PIPESTATUS[0]}
	((status == 0)) || { tail -n 5 "$T/seen"; return 1; }
	[ -s "$T/seen" ] && same "$(ls /sys/class/infiniband)" ""
}

: >"/out/$STACK.txt"
for part in ${PARTS:-$HERE/parity/*.sh}; do
	part=${part##*/}
	check observe "${part%.sh}"
done
summary
