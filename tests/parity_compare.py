#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: parity_compare.py DIFFERENCES.md STOCK.txt VERBENA.txt

Compares two lists of KEY: VALUE lines, and gives a verdict for each part (a key's first word).
A value may differ only as a row of the table in DIFFERENCES.md says, and then it must.
"""
import re
import sys
from pathlib import Path

ABSENT = "(absent)"
ROW = re.compile(r"^\| `([^`]+)` \| `([^`]*)` \| `([^`]*)` \|", re.M)


def observations(path: str) -> dict[str, str]:
    seen: dict[str, str] = {}
    for line in Path(path).read_text(errors="backslashreplace").splitlines():
        match = re.fullmatch(r"(\S+):(?: (.*))?", line)
        if not match or match[1] in seen:
            sys.exit(f"FAIL {path}: not a KEY: VALUE line with a new key: {line}")
        seen[match[1]] = (match[2] or "").strip()
    return seen


def main() -> int:
    intended = {(key, stock): ours
                for key, stock, ours in ROW.findall(Path(sys.argv[1]).read_text())}
    stock, ours = observations(sys.argv[2]), observations(sys.argv[3])
    counts: dict[str, int] = {}
    wrong: dict[str, list[str]] = {}
    for key in stock | ours:
        part = re.split(r"\W", key)[0]
        counts[part] = counts.get(part, 0) + 1
        theirs = stock.get(key, ABSENT)
        expected, got = intended.get((key, theirs), theirs), ours.get(key, ABSENT)
        if got != expected:
            wrong.setdefault(part, []).append(f"{key}\n       expected: {expected}\n"
                                              f"            got: {got}")
    for part, count in counts.items():
        print("FAIL" if part in wrong else "ok  ", f"same as stock: {part} ({count} observations)")
        for difference in wrong.get(part, [])[:60]:
            print("    ", difference)
    return 1 if wrong or not counts else 0


if __name__ == "__main__":
    sys.exit(main())
