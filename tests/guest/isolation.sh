# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What an ordinary user or another namespace can see, take and destroy while root holds objects of
# every kind; and the device names that are refused. Documentation/devices.md has the rules.
# soak: 6.1
# shellcheck source=tests/guest/lib/common.sh
. "$(dirname "$0")/lib/common.sh"

# The user "nobody" may be unable to reach the programs where they were built.
NLDEV=/dev/shm/nldev STRANGER=/dev/shm/cm-stranger
# `nldev holding` listens on the first, and nothing of root's on the second.
HELD_PORT=7001 OTHER_PORT=7200

NOBODY="setpriv --reuid 65534 --regid 65534 --clear-groups"
declare -A BECOME=(
	[admin]=""
	[user]=$NOBODY
	[userns]="$NOBODY unshare -Ur"
	[root_in_userns]="unshare -Ur"
	[container]="$NOBODY unshare -Urn"
	[netns]="unshare -n"
	[pidns]="unshare -pf"
)

# as WHO PROGRAM...
# shellcheck disable=SC2086
as() { ${BECOME[$1]} "${@:2}"; }

# try WHO WORDS: see src/nldev/rights.c.
try() { as "$1" "$NLDEV" try "$2" "$index"; }

# all_get OUTCOME WHO WORDS
all_get() {
	local lines
	lines=$(try "$2" "$3") && [ -n "$lines" ] && same "$(grep -v "=$1\$" <<<"$lines")" ""
}

settings() { rdma -d -b - <<<$'dev\nsystem\nstatistic qp mode' && "$NLDEV" send 0x1406; }
nothing_changed() { same "$(settings)" "$settings" && same "$(try admin listings)" "$listing"; }

changes_nothing() { all_get EPERM "$1" "system,$DEVICE"; }
cannot_pose_as_a_daemon() { all_get EPERM "$1" groups && all_get "$2" "$1" answers; }
an_admin_elsewhere_may_join_but_not_answer() { all_get ok netns groups && all_get EINVAL netns answers; }

# As on the stock modules, the objects themselves are listed for all who see the device.
sees() { same "$(try "$1" listings)" "objects=$objects keys=$2 owners=$3"; }
sees_no_keys() { sees "$1" 0 "$owners"; }
another_pid_namespace_sees_no_owners() { sees pidns "$keys" 0; }

# Its user ID is the owner's, so the files' modes let it in.
a_procfs_of_its_own_opens_nothing() {
	local files=("${WHY%/*}"/*)
	unshare -Urnpf --mount-proc cat "${files[@]}" >"$T/read" 2>"$T/errors"
	same "$(<"$T/read")" "" && same "$(grep -c 'Permission denied' "$T/errors")" ${#files[@]}
}

# ports_are OUTCOMES-OF-THE-HELD-ADDRESS OF-THE-WILDCARD OF-A-FREE-PORT WHO [PROGRAM...]
ports_are() {
	same "$(as "${@:4}" "$STRANGER" ports "$IP" "$HELD_PORT" | xargs)" \
		"same=$1 same-reused=$1 wildcard=$2 wildcard-reused=$2 privileged=EACCES free=$3"
}

takes_no_port() { ports_are EADDRINUSE EADDRNOTAVAIL ok "$1"; }

# The copy has v0's name, index and addresses, but none of its GIDs.
a_copy_of_the_netdev_leads_to_no_device() {
	cat >/dev/shm/copy <<-EOT
		link add v0 index $(</sys/class/net/v0/ifindex) address 02:00:00:00:00:01 type veth peer name v1 index 99
		addr add $IP/24 dev v0
		link set v0 up
		link set v1 up
	EOT
	# shellcheck disable=SC2016
	ports_are ENODEV ok ENODEV container sh -c 'ip -batch /dev/shm/copy && exec "$0" "$@"'
}

reaches_no_id() { same "$(as "$1" "$STRANGER" ids)" 3; }

# beside_a_listener WHO COMMAND...
beside_a_listener() {
	local listener status=0
	: >"$T/listener"
	# shellcheck disable=SC2086
	${BECOME[$1]} "$STRANGER" listen "$OTHER_PORT" >>"$T/listener" 2>&1 &
	listener=$!
	await 10 grep listening "$T/listener" && "${@:2}" || status=1
	kill "$listener"
	wait "$listener"
	cat "$T/listener"
	return "$status"
}

listeners_on_the_device() { same "$(rdma resource show cm_id | grep -c ":$OTHER_PORT")" "$1"; }

request_finds_no_listener() {
	listeners_on_the_device 1 && within 20 cm-actor "connect=$IP,$IP,$OTHER_PORT" REJECTED=28 &&
		why_has 'nothing listens on that port in its network namespace'
}

a_container_gets_no_request_of_the_host() { beside_a_listener container request_finds_no_listener; }

# fails_with TEXT COMMAND...
fails_with() {
	local said
	! said=$("${@:2}" 2>&1) || { echo "succeeded: ${*:2}"; return 1; }
	[[ $said = *"$1"* ]] || { printf 'expected: %s\n     got: %s\n' "$1" "$said"; return 1; }
}

# `rdma` cannot send one. The first message is a SET, and the second a NEWLINK of type rxe on v1.
an_empty_name_is_refused() {
	local name=0500020000000000 device
	printf -v device '08000100%02x000000' "$index"
	same "$("$NLDEV" send 0x1402 "$device$name")" " ack=EINVAL" &&
		same "$("$NLDEV" send 0x1403 "${name}08004100727865000700330076310000")" " ack=EINVAL" &&
		same "$(grep -c 'device name "" is empty' "$WHY")" 2
}

# Each is one byte too long, which netlink's policy lets through.
a_long_name_is_not_cut() {
	local longest netdev=fifteen-letters
	printf -v longest '%063d' 0
	fails_with 'is longer than 63 bytes' rdma dev set rxe0 name "${longest}1" &&
		fails_with 'is longer than 63 bytes' rdma link add "${longest}1" type rxe netdev v1 &&
		rdma dev set rxe0 name "$longest" && rdma dev set "$longest" name rxe0 &&
		ip link add "$netdev" type veth &&
		fails_with "no netdev \"${netdev}1\"" rdma link add new0 type rxe netdev "${netdev}1"
}

# Even an admin there is told that no such device exists.
an_exclusive_device_is_out_of_reach() {
	local node
	all_get EINVAL netns "$DEVICE" && same "$(try netns listings)" "objects=0 keys=0 owners=0" &&
		beside_a_listener netns listeners_on_the_device 0 || return
	for node in /dev/infiniband/{uverbs0,ucm0}; do
		: <>"$node" && fails_with 'not permitted' as netns sh -c ": <>$node" || return
	done
}

# This shows that the others were refused for who they are, and not for what they sent.
an_admin_may_do_all_that() {
	local outcomes
	outcomes=$(try admin "groups,system,$DEVICE") && echo "$outcomes" &&
		! grep -E '=(EPERM|EINVAL|silence)' <<<"$outcomes" &&
		same "$(ls /sys/class/infiniband)" added
}

DEVICE=device,recent
[ "$KERNEL" != 6.1 ] || DEVICE=device

rxe_up
{ modprobe ib_ucm && is_ours ib_ucm; } || die "loading our ib_ucm"
install -m 755 "$(command -v nldev)" "$(command -v cm-stranger)" /dev/shm || die "copying the programs"
IFS=: read -r index _ < <(rdma dev show rxe0)

mkfifo "$T/release"
"$NLDEV" holding ": >$T/held; read -r line <$T/release" &
holder=$!
await 20 test -e "$T/held" || die "making root's objects"
{ settings=$(settings) && listing=$(try admin listings); } || die "reading the state"
IFS=' =' read -r _ objects _ keys _ owners <<<"$listing"
((objects && keys && owners)) || die "root sees only $listing"

for who in user userns root_in_userns container; do
	check changes_nothing "$who"
	check sees_no_keys "$who"
done
for who in user userns root_in_userns; do
	check cannot_pose_as_a_daemon "$who" EPERM
	check takes_no_port "$who"
done
check cannot_pose_as_a_daemon container EINVAL
check an_admin_elsewhere_may_join_but_not_answer
check another_pid_namespace_sees_no_owners
check a_procfs_of_its_own_opens_nothing
check a_copy_of_the_netdev_leads_to_no_device
check a_container_gets_no_request_of_the_host
check reaches_no_id user
check reaches_no_id container
check an_empty_name_is_refused
check a_long_name_is_not_cut
check nothing_changed

await 20 rdma system set netns exclusive || die "setting exclusive mode"
check an_exclusive_device_is_out_of_reach

echo >"$T/release"
wait "$holder" || die "ending root's objects"
check an_admin_may_do_all_that
summary
