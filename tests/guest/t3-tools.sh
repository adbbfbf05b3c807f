# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The distribution's RDMA programs between two T3s, with the server on card 0; and the READ with two
# entries, which iWARP cannot carry. The check on the host decodes the capture.
# hca: t3,t3 t3,t3:c t3:a,t3
# stacks: verbena stock-core iommu
# needs: test-modules
# coverage
# capture
# soak: 6.1 stock-core iommu
# shellcheck source=tests/guest/lib/t3-play.sh
. "$(dirname "$0")/lib/t3-play.sh"

play_up
modprobe t3_reader || die "loading the test module"

# is_shown CARD
is_shown() {
	local line
	same "${DEVICE[$1]}" "cxgb3_$1" && within 20 ibv_devinfo -v -d "cxgb3_$1" >"$T/info" || return
	for line in "hca_id: cxgb3_$1" 'transport: iWARP \(1\)' 'fw_ver: .*7\.12\.0.*' 'vendor_id: 0x1425' \
		'phys_port_cnt: 2' 'max_sge: 4' 'max_sge_rd: 1' 'max_qp_rd_atom: 8' 'state: PORT_ACTIVE \(4\)' \
		'link_layer: Ethernet'; do
		grep -qxE "\s*${line/: /:\\s+}" "$T/info" || { head -n 50 "$T/info"; echo "no line is $line"; return 1; }
	done
}

rping_compares() { tidy carries 40 rping_data; }

# Its server sends first.
ucmatose_connects() {
	tidy carries 40 pair cm_listening "ucmatose -b $IP -c 4 -C 10" "ucmatose -s $IP -c 4 -C 10"
}

# perftest send|write|read
perftest() {
	local run="ib_$1_bw -R -F -n 16 -s 8192"
	tidy pair cm_listening "$run -d ${DEVICE[0]}" "$run -d ${DEVICE[1]} $IP" &&
		grep -E '^ *8192\s+16\s' "$T/client"
}

export DAT_OVERRIDE=$T/dat.conf
for card in 0 1; do
	echo "card$card u2.0 nonthreadsafe default libdaplofa.so.2 dapl.2.0 \"t3p$card 0\" \"\""
done >"$DAT_OVERRIDE"

# ends_by_itself STATUS: of a program under `timeout`.
ends_by_itself() { (($1 < 124 || $1 > 192)) || { echo "it hung or crashed: status $1"; return 1; }; }

# dapl OPERATION...: runs a transaction test, whose status it leaves in $client_status. The server
# obeys the request to quit only once its own half of the test is over.
dapl() {
	local server status=0
	timeout -k 5 $((60 * PATIENCE)) dapltest -T S -D card0 >"$T/server" 2>&1 &
	server=$!
	await 15 cm_listening || status=1
	within 30 dapltest -T T -D card1 -s "$IP" -i 10 -V "$@" >"$T/client" 2>&1
	client_status=$?
	ends_by_itself "$client_status" && within 15 dapltest -T Q -D card1 -s "$IP" || status=1
	((status == 0)) || kill "$server"
	wait "$server"
	ends_by_itself $? || status=1
	tail -n 20 "$T/server" "$T/client"
	((status == 0)) && nothing_is_left
}

dapltest_compares() {
	dapl client SR 4096 server RW 4096 client RR 4096 server SR 256 && same "$client_status" 0 &&
		grep 'Total WQE' "$T/client"
}

dapltest_ends_after_a_read_with_two_entries() {
	dapl client SR 256 client RR 4096 2 server SR 256 &&
		grep 'dat_ep_post_rdma_read failed' "$T/client"
}

TWO_SINKS='an RDMA READ has 2 SGEs, and the most is 1'

# The provider gives the reason, except on a T3A, where the kernel posts.
a_program_cannot_read_into_two_entries() {
	local status=0
	play "$CONNECTED c:two-sinks=s $WORKS s:two-sinks=c $WORKS $CLOSES" >"$T/scene" 2>&1 || status=1
	cat "$T/scene"
	((status == 0)) && { grep -E "$TWO_SINKS" "$T/scene" || reason "$TWO_SINKS"; }
}

the_kernel_cannot_read_into_two_entries() {
	play "${KERNEL_CONNECTED[@]}" "run=echo two-sinks >$READER" "run=echo two-sinks >$READER" \
		"run=echo close >$READER" "s:DISCONNECTED=-$ECONNRESET s:flushed" &&
		reason "$TWO_SINKS" && dmesg | grep -E "iw_cxgb3 ${SLOT[1]}: .*$TWO_SINKS"
}

# The programs above use neither.
solicits_and_terminates() {
	play "$CONNECTED c:solicit c:done s:receive c:write=s,0xff s:async=QP_REQ_ERR $PARTED"
}

check is_shown 0
check is_shown 1
check the_kernel_cannot_read_into_two_entries
check a_program_cannot_read_into_two_entries
check rping_compares
check ucmatose_connects
for kind in send write read; do
	check perftest $kind
done
check dapltest_compares
check dapltest_ends_after_a_read_with_two_entries
check solicits_and_terminates
capture_has write read-request read-response send solicited-send terminate
t3_summary
