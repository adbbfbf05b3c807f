# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Each kind of adapter loses doorbells and interrupts, fails commands, dies and is removed. The last
# adapter stays well: it has the subnet manager and the SRP target, and is the others' peer.
# vm: --hca tavor,arbel-compat,arbel,sinai,tavor:hidden
# needs: test-modules
# stacks: verbena iommu
# soak: 6.1 iommu
# shellcheck source=tests/guest/lib/ib.sh
. "$(dirname "$0")/lib/ib.sh"
# shellcheck source=tests/guest/lib/mthca.sh
. "$HERE/lib/mthca.sh"
# shellcheck source=tests/guest/lib/probe.sh
. "$HERE/lib/probe.sh"
# shellcheck source=tests/guest/lib/ipoib.sh
. "$HERE/lib/ipoib.sh"
# shellcheck source=tests/guest/lib/srp.sh
. "$HERE/lib/srp.sh"

WELL=4
CATASTROPHE=(internal uplink ddr parity)
CATASTROPHE_TEXT=('internal error' 'uplink bus error' 'DDR data error' 'internal parity error')
QUERY_DEV_LIM=0x03 INIT_HCA=0x07 SW2HW_EQ=0x13 RST2INIT_QP=0x19 CONF_SPECIAL_QP=0x23
RC_WRITE_FIRST=0x06
REVIVED='the adapter has been reset, and works again'

adapter_works() { ports_return && within 20 atomic-cas "mthca$1" "mthca$WELL"; }
bind_fails() { ! driver_bind "$1"; }

# Whatever a case did, the next one gets a working adapter.
restore() {
	fabric set "$1" doorbells on && fabric set "$1" interrupts on && parameter_set fw_cmd_doorbell 0 &&
		{ [ -e "$DRIVER/${SLOT[$1]}" ] || driver_bind "$1"; }
}

failed_commands_leak_nothing() {
	local command
	for command in $QUERY_DEV_LIM $INIT_HCA $SW2HW_EQ:1 $CONF_SPECIAL_QP:1 $RST2INIT_QP:1; do
		probe_fails "$1" "$command" && logged "$1" 'firmware failed' || return
	done
}

# The driver gives up MSI-X for INTx, and then the adapter.
missing_interrupt_is_told() {
	log_mark && fabric set "$1" interrupts off && in_time 10 bind_fails "$1" &&
		logged "$1" 'interrupt test: the command ran, but no interrupt came on MSI-X' &&
		logged "$1" 'interrupt test: the command ran, but no interrupt came on INTx' &&
		same "$(log_count "$1" '.*never ran')" 0 && is_released "$1" && is_empty "$1"
}

missing_command_is_told() {
	log_mark && fabric set "$1" interrupts on && fabric set "$1" doorbells off &&
		parameter_set fw_cmd_doorbell 1 && in_time 10 bind_fails "$1" &&
		logged "$1" 'interrupt test: the command never ran; doorbells may not reach the adapter' &&
		same "$(log_count "$1" '.*command ran')" 0 && is_released "$1" && is_empty "$1"
}

# The probe needs no doorbell, but the subnet manager gets no answer. A reset brings it back.
# Every ten seconds the core restarts the stalled QP0, and that takes the link down for a moment.
is_mute_without_doorbells() {
	local asked
	log_mark && fabric set "$1" doorbells off && asked=$(fabric watch "to=$1/1") &&
		in_time 10 driver_bind "$1" && await 30 has_hit "$asked" && ports_are 'DOWN|INIT' "$1/1" &&
		await 5 ports_are INIT "$1/1"
	local status=$?
	fabric set "$1" catastrophe internal && fabric set "$1" doorbells on &&
		await 20 logged "$1" "$REVIVED" && adapter_works "$1" && return "$status"
}

# It takes the core's MAD layer some twenty seconds for each port to give its sends up.
lets_go_without_doorbells() {
	local asked
	driver_unbind "$1" && fabric set "$1" doorbells off && asked=$(fabric watch "to=$1/1") &&
		driver_bind "$1" && await 30 has_hit "$asked" && in_time 20 driver_unbind "$1" &&
		is_released "$1" && is_empty "$1"
	local status=$?
	restore "$1" && adapter_works "$1" && return "$status"
}

takes_commands_by_doorbell() {
	local before after
	parameter_set fw_cmd_doorbell 1 && read -ra before <<<"$(reported "$1" commands doorbell-writes)" &&
		adapter_works "$1" && read -ra after <<<"$(reported "$1" commands doorbell-writes)" &&
		at_least $((after[0] - before[0])) 10 commands &&
		at_least $((after[1] - before[1])) $((8 * (after[0] - before[0] - 1))) 'doorbell writes'
}

# survives ADAPTER COMMAND...: the command replaces the device while a process has it open and busy.
survives() {
	ports_return || return
	user_start outlives_device "$1" "$WELL"
	log_mark && user_says running && "${@:2}" && user_says told && adapter_works "$1" && user_resume
	user_end $?
}

rebind() { in_time 10 driver_unbind "$1" && is_released "$1" && is_empty "$1" && driver_bind "$1"; }
removal_waits_for_no_process() { survives "$1" rebind "$1"; }

pci_error() {
	echo "${SLOT[$1]}" >/sys/module/pci_error/parameters/slot &&
		logged "$1" 'stopping the adapter: there was an error on the PCI bus' && logged "$1" "$REVIVED"
}
pci_error_is_recovered_from() { survives "$1" pci_error "$1"; }

move_and_return() {
	local device=/sys/class/infiniband/mthca$1
	await 10 rdma system set netns exclusive && ip netns add away &&
		rdma dev set "mthca$1" netns away && [ ! -e "$device" ] &&
		ip netns del away && await 10 test -e "$device" && await 10 rdma system set netns shared
}

# Opening a port's issm node changes its capabilities, which the firmware reports by a trap.
sends_a_trap() {
	local node traps
	node=$(grep -lx 1 "$DRIVER/${SLOT[$1]}"/infiniband_mad/issm*/port) && node=${node%/port} &&
		traps=$(fabric watch "from=$1/1" class=0x01 method=0x05) &&
		: <"/dev/infiniband/${node##*/}" && await 10 has_hit "$traps"
}

# A move closes QP0 and QP1, which the driver has agents on, and opens them anew.
changes_namespace() { survives "$1" move_and_return "$1" && sends_a_trap "$1"; }

# die_busy ADAPTER: strikes once both IPoIB's datagrams and SRP's data are on their way to it.
# An RDMA WRITE may be as short as one page, so it need not have a middle packet.
die_busy() {
	local datagrams data ping reader status=0
	datagrams=$(fabric watch "to=$1/1" opcode="$UD_SEND_ONLY") &&
		data=$(fabric watch "to=$1/1" opcode="$RC_WRITE_FIRST") || return
	${ON[WELL]} ping -n -q -i 0.05 "${ADDRESS[$1]}" &
	ping=$!
	while dd if="$srp_disk" of=/dev/null bs=64k iflag=direct status=none; do :; done &
	reader=$!
	await 20 has_hit "$datagrams" 5 && await 20 has_hit "$data" 100 &&
		fabric set "$1" catastrophe "${CATASTROPHE[$1]}" &&
		await 10 logged "$1" "stopping the adapter: catastrophic error: ${CATASTROPHE_TEXT[$1]}" &&
		await 30 logged "$1" "$REVIVED" && await 20 srp_is_gone || status=1
	end_process "$ping"
	if ((status)); then end_process "$reader"; else wait "$reader"; fi
	return "$status"
}

catastrophe_under_traffic() {
	local status=0
	ipoib_start "$1" && ipoib_ready "$1" && srp_target_start "$WELL/1" "$(guid_of "$1/1")" || return
	srp_attach "$1/1" "$(srp_login "$WELL/1")" && survives "$1" die_busy "$1" &&
		srp_attach "$1/1" "$(srp_login "$WELL/1")" && round_trip "$srp_disk" "$T/srp" 1 &&
		ipoib_start "$1" && ipoib_ready "$1" && await 30 reaches_afresh "$1" "${ADDRESS[WELL]}" || status=1
	srp_is_gone || srp_detach || status=1
	srp_target_stop && return "$status"
}

query_fails() { ! cat "$(port_dir "$1/1")/state"; }

# The model answers a dead adapter's commands, so its interrupts are withheld too.
dead_adapter_fails_commands_at_once() {
	log_mark && parameter_set catas_reset_disable 1 && fabric set "$1" interrupts off &&
		fabric set "$1" catastrophe internal && await 10 logged "$1" 'the adapter stays dead' &&
		in_time 2 query_fails "$1" && in_time 10 driver_unbind "$1" && is_released "$1"
	local status=$?
	parameter_set catas_reset_disable 0 && restore "$1" && adapter_works "$1" && return "$status"
}

ib_load
modprobe pci_error || die "loading the test module"

# These need no subnet, whose manager's MADs would be commands too.
for adapter in 0 1 2 3; do
	driver_unbind $adapter || ib_die "unbinding adapter $adapter"
	check failed_commands_leak_nothing $adapter
	check missing_interrupt_is_told $adapter
	check missing_command_is_told $adapter
	restore $adapter || ib_die "binding adapter $adapter"
done
[ -z "$IOMMU" ] || echo 0 >"$TRACING/events/iommu/enable"

sm_start "$WELL/1" || ib_die "bringing up the subnet"
for adapter in 0 1 2 3; do
	driver_unbind $adapter || ib_die "unbinding adapter $adapter"
	check is_mute_without_doorbells $adapter
	check takes_commands_by_doorbell $adapter
	restore $adapter || ib_die "binding adapter $adapter"
	check removal_waits_for_no_process $adapter
done
check lets_go_without_doorbells 3
for adapter in 0 2; do
	check changes_namespace $adapter
	check pci_error_is_recovered_from $adapter
	check dead_adapter_fails_commands_at_once $adapter
done

ipoib_up "$WELL"
srp_load || ib_die "loading SRP"
for adapter in 0 1 2 3; do
	check catastrophe_under_traffic $adapter
done
srp_release
ib_summary
