# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Every file that rxe and siw have in sysfs, the modules' parameters and aliases, and bad writes.

CLASS=/sys/class/infiniband

# attempt KEY FILE TEXT: writes, and shows the error and what the file then holds.
attempt() {
	local result=ok
	printf '%b' "$3" 2>"$T/error" >"$CLASS/$2" || { result=$(<"$T/error") && result=${result##*: }; }
	printf 'sysfs.write.%s: %s, then %q\n' "$1" "$result" "$(<"$CLASS/$2")"
}

rxe_add && rdma link add siw0 type siw netdev v1 || return
await 10 grep -q ACTIVE $CLASS/rxe0/ports/1/state || return

sysfs-tree sysfs.file. $CLASS/{rxe0,siw0}
unshare -nm sh -c "mount -t sysfs none /sys && exec sysfs-tree sysfs.mirror. $CLASS/rxe0 $CLASS/siw0"
for module in "${CORE_MODULES[@]}"; do
	[ ! -d "/sys/module/$module/parameters" ] || sysfs-tree "sysfs.$module." "/sys/module/$module/parameters"
	echo "sysfs.$module.aliases: $(modinfo -F alias "$module" | sort | xargs)"
done

lifespan=rxe0/ports/1/hw_counters/lifespan
attempt lifespan.highest $lifespan '10000\n'
attempt lifespan.too_high $lifespan 10001
attempt lifespan.negative $lifespan -1
attempt lifespan.overflow $lifespan 99999999999
attempt lifespan.word $lifespan soon
attempt lifespan.hex $lifespan 0x10
attempt lifespan.blank $lifespan '\n'
attempt lifespan.zero $lifespan 0
attempt counter rxe0/ports/1/hw_counters/rcvd_pkts 1
attempt state rxe0/ports/1/state 1
attempt gid rxe0/ports/1/gids/0 1
attempt node_guid rxe0/node_guid 1
attempt node_desc.line rxe0/node_desc 'a host %s\n'
attempt node_desc.long rxe0/node_desc "$(printf '%0100d' 7)"
attempt node_desc.fixed siw0/node_desc other

# The stock modules take the name, after which their sysfs cannot be listed.
name=rxe0
rdma dev set rxe0 name a/b 2>/dev/null && name=a/b
echo "sysfs.name_after_rename_to_a_slash: $name"
[ $name = rxe0 ] || rdma dev set $name name rxe0

rdma link del rxe0 && rdma link del siw0
