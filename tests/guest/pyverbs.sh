# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# rdma-core's own test suite on rxe. Every test that passes on the stock modules must pass.
# shellcheck source=tests/guest/lib/common.sh
. "$(dirname "$0")/lib/common.sh"

rxe_up
expected=$HERE/lib/pyverbs-$(uname -r | cut -d. -f1,2).pass

suite_passes() {
	local suite=$T/suite
	# The files for other vendors' hardware could only skip, and are slow to load.
	mkdir -p "$suite/net/rxe0/v0" && cp -r "$GUEST_ROOT/usr/share/doc/rdma-core/tests" "$suite/" &&
		rm "$suite"/tests/test_{mlx5,efa,cuda}* && gunzip "$suite"/tests/*.gz || return
	# The suite looks for the netdev under a parent device, which rxe lacks, and would skip
	# every rdma_cm test.
	sed -i "s|/sys/class/infiniband/{}/device/net/|$suite/net/{}/|" "$suite/tests/base.py"
	PYTHONPATH=$suite:$suite/tests:$GUEST_ROOT/usr/lib/python3/dist-packages \
		EXPECTED=$expected PATIENCE=$PATIENCE \
		/usr/bin/python3 "$HERE/lib/pyverbs_run.py" --dev rxe0 --gid "$(gid_index)"
}

check suite_passes
tail -n 1 "$T/log"
summary
