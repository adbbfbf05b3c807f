# SPDX-License-Identifier: GPL-2.0
"""Turns the debug modules' gcov counters into line coverage.

    coverage_lines.py collect BUILD COUNTERS RESULT   one guest's .gcda files, into the file RESULT
    coverage_lines.py report BUILD RESULTS            all such files of a folder, into a table

A result holds for a source file only as long as that is unchanged. The report also writes
RESULTS/uncovered.txt.
"""
import hashlib
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Iterator

TOP = Path(__file__).resolve().parent.parent
FLOORS = {"ib_core": 80, "ib_cm": 90, "iw_cm": 90, "rdma_cm": 90, "ib_ucm": 90,
          "ib_mthca": 80, "iw_cxgb3": 80}


def digest(source: str) -> str:
    return hashlib.sha256((TOP / source).read_bytes()).hexdigest()


def counts(build: Path, counters: Path | None) -> Iterator[tuple[str, int, int]]:
    """Yields the file, number and count of each line. TRACE_EVENT() bodies are the kernel's."""
    with tempfile.TemporaryDirectory() as folder:
        names = []
        for notes in sorted((build / "drivers").rglob("*.gcno")):
            path = notes.relative_to(build)
            if not (TOP / path.with_suffix(".c")).exists():
                continue
            link = Path(folder, "-".join(path.parts))
            link.symlink_to(notes)
            if counters:
                link.with_suffix(".gcda").symlink_to(counters / path.with_suffix(".gcda"))
            names.append(link.name)
        output = subprocess.run(["gcov", "--json-format", "--stdout", *names], cwd=folder,
                                check=False, capture_output=True, text=True).stdout
    for document in output.splitlines():
        for file in json.loads(document)["files"]:
            real = Path(file["file"]).resolve()
            if real.is_relative_to(TOP / "drivers") and not real.name.endswith("trace.h"):
                source = str(real.relative_to(TOP))
                yield from ((source, line["line_number"], line["count"]) for line in file["lines"])


def collect(build: Path, counters: Path, result: Path) -> int:
    hit: dict[str, set[int]] = defaultdict(set)
    for source, number, count in counts(build, counters.resolve()):
        if count > 0:
            hit[source].add(number)
    result.parent.mkdir(parents=True, exist_ok=True)
    result.write_text(json.dumps({source: {"digest": digest(source), "lines": sorted(lines)}
                                  for source, lines in hit.items()}))
    return 0 if hit else 1


def report(build: Path, results: Path) -> int:
    lines: dict[str, set[int]] = defaultdict(set)
    for source, number, _ in counts(build, None):
        lines[source].add(number)
    digests = {source: digest(source) for source in lines}
    missed = {source: set(numbers) for source, numbers in lines.items()}
    for result in results.glob("*.json"):
        for source, entry in json.loads(result.read_text()).items():
            if digests.get(source) == entry["digest"]:
                missed[source] -= set(entry["lines"])

    results.mkdir(parents=True, exist_ok=True)
    with (results / "uncovered.txt").open("w") as listing:
        for source in sorted(missed):
            text = (TOP / source).read_text().splitlines()
            listing.writelines(f"{source}:{n}: {text[n - 1].strip()}\n"
                               for n in sorted(missed[source]))

    low = 0
    for module, floor in FLOORS.items():
        sources = [source for source in lines if Path(source).parts[1] == module]
        total = sum(len(lines[source]) for source in sources)
        covered = total - sum(len(missed[source]) for source in sources)
        share = 100 * covered / max(total, 1)
        low += share < floor
        print(f"{'FAIL' if share < floor else 'ok':4} {module:9} {share:5.1f}% "
              f"({covered} of {total} lines; at least {floor}%)")
    print(f"The lines that never ran are in {results / 'uncovered.txt'}")
    return 1 if low else 0


def main() -> int:
    command, paths = sys.argv[1:2], [Path(argument) for argument in sys.argv[2:]]
    if command == ["collect"] and len(paths) == 3:
        return collect(*paths)
    if command == ["report"] and len(paths) == 2:
        return report(*paths)
    print(__doc__, file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main())
