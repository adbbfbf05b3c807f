# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# NVMe and NFS between two adapters.
# shellcheck source=tests/guest/lib/ipoib-pair.sh
. "$HERE/lib/ipoib-pair.sh"
# shellcheck source=tests/guest/lib/storage.sh
. "$HERE/lib/storage.sh"

STORAGE_MIB=2
[ "$KERNEL" != debug ] || STORAGE_MIB=1
RC_WRITE_MIDDLE=0x07 RC_READ_RESPONSE_MIDDLE=0x0e

# moves CLIENT SERVER COMMAND...: the server must read and write the client's memory over the switch.
moves() {
	local reads writes
	reads=$(fabric watch "from=$1/1" "to=$2/1" opcode=$RC_READ_RESPONSE_MIDDLE) &&
		writes=$(fabric watch "from=$2/1" "to=$1/1" opcode=$RC_WRITE_MIDDLE) && "${@:3}" &&
		has_hit "$reads" $((STORAGE_MIB * 256)) && has_hit "$writes" $((STORAGE_MIB * 256))
}

nvme_between() { moves "$@" nvme_data $STORAGE_MIB --nr-io-queues=1 --queue-size=16; }
nfs_between() { moves "$@" nfs_transfer $STORAGE_MIB; }
