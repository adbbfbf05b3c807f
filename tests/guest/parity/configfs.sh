# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# rdma_cm's folders in configfs: what they hold, what they take, and what is left without the device.

ROOT=/sys/kernel/config/rdma_cm

# show KEY COMMAND...: prints what the command does, or the last part of its complaint.
show() {
	local text
	"${@:2}" >"$T/configfs" 2>&1
	text=$(<"$T/configfs")
	text=${text//$'\n'/|}
	echo "configfs.$1: ${text##*: }"
}

get() { local value; read -r value <"$1" && echo "$value"; }
put() { echo "$2" >"$1" && get "$1"; }

configfs_mount && rdma link add rxe0 type rxe netdev v0 && rdma link add siw0 type siw netdev v1 || exit
show unknown_device mkdir $ROOT/none0
mkdir $ROOT/{rxe0,siw0} || exit
show files stat -c '%n %A' $ROOT/rxe0 $ROOT/rxe0/* $ROOT/rxe0/*/* $ROOT/rxe0/*/*/*
show folder_in_ports mkdir $ROOT/rxe0/ports/2

for device in rxe0 siw0; do
	port=$ROOT/$device/ports/1
	show $device.mode get $port/default_roce_mode
	for mode in 'IB/RoCE v1' 'RoCE v2' 'roce v2' RoCE ''; do
		show "$device.mode.${mode// /_}" put $port/default_roce_mode "$mode"
	done
	show $device.tos get $port/default_roce_tos
	for tos in 255 256 -1 010 x '' 0x20; do
		show "$device.tos.$tos" put $port/default_roce_tos "$tos"
	done
done

port=$ROOT/rxe0/ports/1
rmdir $ROOT/rxe0 && mkdir $ROOT/rxe0 || exit
show tos_outlives_folder get $port/default_roce_tos
rdma link del rxe0 && rdma link del siw0 || exit
show gone.read get $port/default_roce_tos
show gone.write put $port/default_roce_mode 'RoCE v2'
rdma link add rxe0 type rxe netdev v0 || exit
show device_is_back get $port/default_roce_tos
rdma link del rxe0 && rmdir $ROOT/{rxe0,siw0}
