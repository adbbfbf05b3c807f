# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The distribution's RDMA programs, server against client, over rxe. Data is compared wherever
# the program offers to.
# shellcheck source=tests/guest/lib/common.sh
. "$(dirname "$0")/lib/common.sh"

rxe_up
gid=$(gid_index)

ucmatose_connects() { pair cm_listening "ucmatose -b $IP -c 4 -C 10" "ucmatose -s $IP -c 4 -C 10"; }
ucmatose_migrates() { pair cm_listening "ucmatose -b $IP -m" "ucmatose -s $IP -m"; }
udaddy_exchanges() { pair cm_listening "udaddy -b $IP -C 10" "udaddy -s $IP -C 10"; }

joined() { grep -q joined "$T/server"; }
# The sender exits without waiting for its sends to leave, so it sends far more than is needed.
mckey_multicasts() {
	pair joined "stdbuf -oL mckey -m 239.1.1.1 -b $IP -C 10" "mckey -m 239.1.1.1 -b $IP -C 2000 -s"
}

rstream_data() {
	local options="-S 4096 -C 20 -I 2 -T v -T b"
	pair cm_listening "rstream -b $IP $options" "rstream -s $IP $options"
}

pingpong() {
	local run="ibv_$1_pingpong -d rxe0 -g $gid -n 50 -s 1024 -e -c"
	pair tcp_listening "$run" "$run $IP" && ! grep 'invalid data' "$T/server"
}

write_bw_over_cm() {
	local run="ib_write_bw -d rxe0 -R -F -n 100"
	pair cm_listening "$run" "$run $IP"
}

atomic_lat() {
	local run="ib_atomic_lat -d rxe0 -x $gid -F -n 100"
	pair tcp_listening "$run" "$run $IP"
}

dapltest_data() {
	local -x DAT_OVERRIDE=$T/dat.conf
	local server status
	echo 'test u2.0 nonthreadsafe default libdaplofa.so.2 dapl.2.0 "v0 0" ""' >"$DAT_OVERRIDE"
	timeout $((60 * PATIENCE)) dapltest -T S -D test &
	server=$!
	await 15 cm_listening && within 40 dapltest -T T -D test -s "$IP" -i 20 -V \
		client SR 4096 server RW 4096 client RR 4096 server SR 256 >"$T/client" &&
		grep 'Total WQE' "$T/client"
	status=$?
	cat "$T/client"
	kill "$server"
	wait "$server"
	return "$status"
}

check rping_data
check ucmatose_connects
check ucmatose_migrates
check udaddy_exchanges
check mckey_multicasts
check rstream_data
for type in rc uc ud srq; do
	check pingpong $type
done
check write_bw_over_cm
check atomic_lat
check dapltest_data
summary
