"""Checks each #include against the table of folders in docs/architecture.md: layers.py FILE..."""

import posixpath
import re
import sys
from collections.abc import Iterator
from pathlib import Path

TABLE = Path("docs/architecture.md")
ROW = re.compile(r"^\| `(\w+)/` \|.*\|(.*)\|$", re.MULTILINE)
INCLUDE = re.compile(r'\s*#\s*include\s*["<](.+?)[">]')


def read_table() -> dict[str, set[str]]:
    """Each folder, with those that it may use: the ones in its row, and all that they may use."""
    table: dict[str, set[str]] = {}
    for name, cell in ROW.findall(TABLE.read_text()):
        named = re.findall(r"`(\w+)`", cell)
        if below := [used for used in named if used not in table]:
            sys.exit(f"{TABLE}: {name}/ may use only folders above it, not {below[0]}/")
        table[name] = {name}.union(*(table[used] for used in named))
    return table


def folder_of(header: str, source: Path) -> str | None:
    """Looks where the compiler does. A header of the system is in no folder."""
    for base in (source.parent.as_posix(), ".", "include"):
        path = Path(posixpath.normpath(posixpath.join(base, header)))
        if path.is_file():
            return path.parts[0]
    return None


def faults_in(source: Path, table: dict[str, set[str]]) -> Iterator[str]:
    own = source.parts[0]
    if own not in table:
        yield f"{source}: {own}/ has no row in {TABLE}"
        return
    for number, line in enumerate(source.read_text().splitlines(), 1):
        used = folder_of(match[1], source) if (match := INCLUDE.match(line)) else None
        if used and used not in table[own]:
            yield f"{source}:{number}: {own}/ may not use {used}/; see {TABLE}"


def main() -> str | None:
    table = read_table()
    return "\n".join(fault for name in sys.argv[1:] for fault in faults_in(Path(name), table)) or None


if __name__ == "__main__":
    sys.exit(main())
