# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A refused modify gives the usual errno, leaves the QP as it was, and is explained in the log.
# shellcheck source=tests/guest/lib/common.sh
. "$(dirname "$0")/lib/common.sh"

rxe_up
within 30 verbs-probe rxe0 "$(gid_index)" modify >"$T/probe" || die "verbs-probe"
declare -A outcome
while read -r key value; do
	outcome[${key##*.}]=$value
done <"$T/probe"

# refused STEP ERRNO SENTENCE: the probe's QP was in INIT, and still is.
refused() {
	same "${outcome[$1:]}" "$2, state 1" && why_has "verbs-probe.*modify QP INIT->$3\$"
}

no_grh_on_roce() { refused no_grh EINVAL 'RTR \(RC\): AV: no GRH, which RoCE requires.*'; }
missing_attribute() { refused missing EINVAL 'RTR \(RC\): missing: MIN_RNR_TIMER'; }
forbidden_attribute() { refused forbidden EINVAL 'RTR \(RC\): not allowed: QKEY'; }
skipped_state() { refused skip_rtr EINVAL 'RTS \(RC\): no such transition; INIT leads to .*RTR.*'; }
empty_gid_index() { refused empty_gid ENODATA 'RTR \(RC\): AV: GID index 200 of port 1 is empty'; }
mtu_too_large() { refused mtu EINVAL 'RTR \(RC\): PATH_MTU code 6 is above the limit of 5'; }
alternate_path_on_roce() { refused alternate_path EINVAL 'RTR \(RC\): ALT_PATH: .* InfiniBand'; }

rc_attributes_on_uc() {
	refused uc_with_rc_mask EINVAL 'RTR \(UC\): not allowed: MAX_DEST_RD_ATOMIC, MIN_RNR_TIMER'
}

# ib_uverbs refuses this one before the core is called, so there is no sentence.
bad_port() { same "${outcome[av_bad_port:]}" "EINVAL, state 1"; }
still_usable() { same "${outcome[rts:]}; ${outcome[uc:]}" "ok, state 3; ok, state 2"; }

check no_grh_on_roce
check missing_attribute
check forbidden_attribute
check skipped_state
check empty_gid_index
check mtu_too_large
check alternate_path_on_roce
check rc_attributes_on_uc
check bad_port
check still_usable
summary
