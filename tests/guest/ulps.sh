# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The kernel's own users of the stack, unrebuilt, over rxe. NVMe, NFS and SRP each write 16 MiB
# and compare it; RDS compares datagrams.
# shellcheck source=tests/guest/lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=tests/guest/lib/storage.sh
. "$HERE/lib/storage.sh"

rxe_up

nfs_data() { nfs_server_start && nfs_transfer ''; nfs_server_stop $?; }

srp_data() {
	local target=/sys/kernel/config/target guid gid group disk
	modprobe -a ib_srpt ib_srp target_core_file sd_mod && configfs_mount || return
	guid=$(tr -d : </sys/class/infiniband/rxe0/node_guid)
	gid=$(</sys/class/infiniband/rxe0/ports/1/gids/0)
	group=$target/srpt/${gid:20}/tpgt_1
	disk=$target/core/fileio_0/test
	mkdir -p "$disk" && truncate -s 32M "$T/srp" &&
		echo "fd_dev_name=$T/srp,fd_dev_size=$((32 << 20))" >"$disk"/control && echo 1 >"$disk"/enable &&
		mkdir -p "$target"/srpt && echo 5555 >"$target"/srpt/discovery_auth/rdma_cm_port &&
		mkdir -p "$group/lun/lun_0" "$group/acls/$IP/lun_0" && ln -s "$disk" "$group/lun/lun_0/test" &&
		ln -s "$group/lun/lun_0" "$group/acls/$IP/lun_0/test" && echo 1 >"$group/enable" &&
		echo "id_ext=$guid,ioc_guid=$guid,dest=$IP:5555" >/sys/class/infiniband_srp/srp-rxe0-1/add_target &&
		await 20 test -b /dev/sda && round_trip /dev/sda "$T/srp" &&
		echo 1 | tee /sys/class/srp_remote_ports/*/delete &&
		echo 0 >"$group/enable" && rm "$group/acls/$IP/lun_0/test" "$group/lun/lun_0/test" &&
		rmdir "$group/acls/$IP"{/lun_0,} "$group/lun/lun_0" "$group" "${group%/*}" "$target"/srpt
}

rds_data() {
	modprobe rds_rdma && ip addr add "$PEER"/24 dev v0 &&
		await 10 grep 'ffff:c000:0202$' -s /sys/class/infiniband/rxe0/ports/1/gids/{0..7} -q &&
		within 40 rds-echo "$IP" "$PEER" && rdma resource show cm_id | grep 'CONNECT.*rds'
}

is_connecting() { rdma resource show cm_id | grep 'CONNECT.*nvme_rdma'; }

# The host ignores DEVICE_REMOVAL, and on the stock modules waits for its answer for ever.
a_connecting_host_does_not_hold_up_removal() {
	local unmatched=/sys/module/ib_cm/parameters/unmatched_req host
	echo ignore >"$unmatched" || return
	within 15 nvme connect -t rdma -s 4420 -n test -a "$IP" &
	host=$!
	await 10 is_connecting && rdma link del rxe0 && echo reject >"$unmatched" || return
	wait "$host"
	same $? 1 && why_has 'connect error for .*: the device is being removed' && rxe_add
}

# Bit 1 of the taint mask is a forced load. A module without symbol CRCs would set it too.
stock_users_load_unforced() {
	local module users=(ib_uverbs rdma_ucm rdma_rxe siw nvme_rdma nvmet_rdma rpcrdma ib_srp ib_srpt
		rds_rdma ib_umad)
	# The debug kernel is built without iSCSI.
	[ "$KERNEL" = debug ] || users+=(ib_iser ib_isert)
	modprobe -a "${users[@]}" || return
	for module in "${users[@]}"; do
		[ -d "/sys/module/$module" ] && ! is_ours "$module" || return
	done
	(($(</proc/sys/kernel/tainted) & 2)) && return 1
	! dmesg | grep -E 'disagrees about version|Unknown symbol|no symbol version'
}

check nvme_data
[ "$STACK" = stock ] || check a_connecting_host_does_not_hold_up_removal
check nfs_data
check srp_data
check rds_data
check stock_users_load_unforced
summary
