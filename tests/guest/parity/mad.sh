# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The MAD layer as ib_umad's users see it: registration, responses, time-outs and RMPP.

mad_gid6() {
	local file
	file=$(grep -ls '^2001:0db8:.*:00ad$' /sys/class/infiniband/rxe0/ports/1/gids/{0..7})
	[ -n "$file" ] && echo "${file##*/}"
}

mad_observe() {
	local index
	modprobe ib_umad && ip addr add 2001:db8::ad/64 dev v0 nodad && rxe_add && await 10 mad_gid6 &&
		index=$(mad_gid6) || return
	echo "mad.queue-sizes: $(cat /sys/module/ib_core/parameters/{send,recv}_queue_size | xargs)"
	mad-probe register &&
		mad-probe exchange mad.ipv6 "$index" 2001:db8::ad &&
		mad-probe rmpp mad.rmpp "$index" 2001:db8::ad &&
		mad-probe exchange mad.ipv4 "$(gid_index)" "::ffff:$IP"
}

mad_observe
status=$?
rdma link del rxe0 && ip addr del 2001:db8::ad/64 dev v0 && rmmod ib_umad && ((status == 0))
