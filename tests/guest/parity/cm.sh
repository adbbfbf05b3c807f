# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# rdma_cm's errnos, events and statuses over RoCE and iWARP: every call at every stage, rejects,
# private data at and over its limits, a destroy at each stage, time-outs (over a minute of
# idling), and last the device's removal.

no_links() { [ -z "$(ls /sys/class/infiniband)" ]; }

ip addr add 192.0.2.3/24 dev v0 && ip addr add 2001:db8::1/64 dev v0 nodad || exit
ip neigh add 192.0.2.99 lladdr 02:00:00:00:00:99 dev v0 || exit
for driver in siw rxe; do
	rdma link add ${driver}0 type $driver netdev v0 || exit
	[ $driver = siw ] || await 10 grep -qs '^2001:0db8' /sys/class/infiniband/rxe0/ports/1/gids/{0..7} || exit
	within 100 cm-probe observe ${driver}0 && await 30 no_links || exit
done
ip neigh del 192.0.2.99 dev v0 && ip addr del 192.0.2.3/24 dev v0 && ip addr del 2001:db8::1/64 dev v0
