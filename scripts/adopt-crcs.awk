# SPDX-License-Identifier: GPL-2.0
# Usage: genksyms | awk -f adopt-crcs.awk Module.symvers -
# Gives each symbol that the target kernel also exports the CRC that it has there.
NR == FNR { crc[$2] = $1; next }
$1 == "#SYMVER" && $2 in crc { $3 = crc[$2] }
{ print }
