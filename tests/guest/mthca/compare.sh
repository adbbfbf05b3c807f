# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Our driver beside the stock one: what each shows, and what a fixed workload costs on each.

declare -A COST

# Turns ibv_devinfo's lines into KEY: VALUE. A line with no name continues the last value.
devinfo() {
	ibv_devinfo -v | awk '
		{ sub(/^[ \t]+/, "") }
		/^hca_id:/ { device = $2; port = "" }
		/^port:/ { port = ".port" $2 }
		!/:/ { if (NF) printf " %s", $0; next }
		{
			name = $0; sub(/:.*/, "", name); gsub(/ +/, "_", name)
			sub(/^[^:]*:[ \t]*/, ""); gsub(/[ \t]+/, " ")
			printf "%sdevinfo.%s%s.%s: %s", (NR > 1 ? "\n" : ""), device, port, name, $0
		}
		END { print "" }'
}

# observe stock|verbena: the counters depend on the traffic so far, so only their names count.
observe() {
	{
		devinfo
		sysfs-tree sysfs. /sys/class/infiniband/mthca*/ |
			sed -E 's,^([^ ]*/(counters|cm_[a-z_]+)/[^ ]* [0-7]+) .*,\1,'
		sysfs-tree module. "$PARAMETERS"
		echo "module.abi: $(cat /sys/class/infiniband_verbs/uverbs*/abi_version | xargs)"
		echo "module.aliases: $(modinfo -F alias "$(driver_file "$1")" | sort | xargs)"
	} >"/out/$1.txt"
	at_least "$(grep -c '^devinfo.*max_qp:' "/out/$1.txt")" ${#SLOT[@]} adapters
}

differs_only_as_documented() {
	/usr/bin/python3 "$HERE/../parity_compare.py" "$HERE/../../Documentation/mthca.md" /out/{stock,verbena}.txt
}

mmio_of() { echo "$(reported "$1" mmio-reads mmio-writes) $(reported "$2" mmio-reads mmio-writes)"; }

# measure stock|verbena NEAR FAR: with no subnet manager, the only other accesses are a driver's
# look at the error buffer every five seconds. So the least of a few runs is the workload's own.
measure() {
	local before after least=() i used
	kernel connects "${@:2}" || return
	for _ in 1 2 3 4 5 6; do
		read -ra before <<<"$(mmio_of "${@:2}")" && kernel works "${@:2}" &&
			read -ra after <<<"$(mmio_of "${@:2}")" || return
		for i in 0 1 2 3; do
			used=$((after[i] - before[i]))
			((used > ${least[i]:-$used})) || least[i]=$used
		done
		((least[0] + least[2])) || break
	done
	COST[$*]=${least[*]}
}

# costs_no_more NEAR FAR
costs_no_more() {
	local ours theirs
	read -ra ours <<<"${COST[verbena $*]}"
	read -ra theirs <<<"${COST[stock $*]}"
	echo "reads and writes on mthca$1, then mthca$2: ours ${ours[*]}, stock ${theirs[*]}" | tee -a /out/mmio.txt
	same "${ours[0]} ${ours[2]}" '0 0' && at_least "${ours[1]}" 1 writes &&
		((ours[1] <= theirs[1] && ours[3] <= theirs[3]))
}

# allocations CASE NEAR FAR: the case switches tracing on for just the part that matters.
allocations() {
	local event
	for event in kmalloc kmem_cache_alloc mm_page_alloc; do
		trace_on "kmem/$event" "common_pid == $BASHPID" || return
	done
	echo 0 >"$TRACING/tracing_on" && : >"$TRACING/trace" && kernel "$@" || return
	echo 0 >"$TRACING/events/kmem/enable" || return
	grep -v '^#' "$TRACING/trace" >&2
	grep -vc '^#' "$TRACING/trace"
}

allocates_nothing() {
	kernel connects "$@" && same "$(allocations works "$@")" 0 &&
		at_least "$(allocations allocates "$@")" 1 'allocations in the control'
}

pinned_pages() { awk '/^nr_foll_pin_acquired/ { n += $2 } /^nr_foll_pin_released/ { n -= $2 } END { print n }' /proc/vmstat; }
nothing_is_pinned() { echo 1 >/proc/sys/vm/stat_refresh && same "$(pinned_pages)" 0; }

# On a mem-free adapter, a process lends the kernel pages for its doorbell records.
a_process_leaves_nothing_pinned() { user transitions "$@" && { await 5 nothing_is_pinned || nothing_is_pinned; }; }
