# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The iWARP CM's settings, and how it answers port mapper messages that it should not take.

settings=/proc/sys/net/iw_cm
backlog=$(<$settings/default_backlog)

echo "iwcm.settings: $(cd $settings && stat --printf '%n=%a ' -- *)"
echo "iwcm.default_backlog: $backlog"
for value in 1024 0 many; do
	echo "$value" 2>/dev/null >$settings/default_backlog
	echo "iwcm.default_backlog.after_$value: $(<$settings/default_backlog)"
	echo "$backlog" >$settings/default_backlog
done
echo "iwcm.alias: $(modinfo -F alias iw_cm)"

{ iw-cases malformed "$IP" && iw-cases impostor "$IP"; } >"$T/iwcm" && sed 's/^/iwcm./' "$T/iwcm"
