"""Copies the libraries that binaries need into a package, with their notices."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

PUBLIC_DOMAIN = ("libsqlite", "sqlite")
NOTICES_HEAD = """\
tabwright is under the MIT licence. This package also holds the libraries below, each under its own.

Each is a separate shared library in {folder}, changed only in its name and in where it looks for
others. To use your own build of one, such as one under the LGPL, put it there under the same name.
"""


@dataclass(frozen=True)
class Origin:
    """The package that a library came from."""

    name: str
    version: str
    source: str
    licences: tuple[Path, ...]


class System(Protocol):
    name: str  # as Node has it
    machine: str  # likewise
    wheel_tag: str
    library_suffix: str

    def needs(self, binary: Path) -> dict[str, Path]:
        """The libraries that are no part of the system, by the name that the binary uses."""

    def relink(self, binary: Path, names: dict[str, str], folder: str) -> None:
        """Has the binary load its libraries by new names, from a folder relative to its own."""

    def origin(self, library: Path) -> Origin: ...


def run(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def private_name(name: str) -> str:
    """A name of our own, so that another copy in a Python or Node process is not taken for it."""
    stem, rest = Path(name).name.split(".", 1)
    return f"{stem}-tabwright.{rest}"


def bundle(system: System, binaries: dict[Path, Path], folder: Path, notices: Path) -> None:
    """Copies each binary to its place, given as {place: binary}, and all that they need to folder."""
    waiting = list(binaries.items())
    libraries: dict[Path, Path] = {}
    while waiting:
        place, binary = waiting.pop()
        place.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(binary, place)
        place.chmod(0o755)
        needs = system.needs(binary)
        system.relink(place, {name: private_name(name) for name in needs}, os.path.relpath(folder, place.parent))
        for name, library in needs.items():
            if (copy := folder / private_name(name)) not in libraries:
                libraries[copy] = library
                waiting.append((copy, library))
    write_notices(system, libraries, folder, notices)


def write_notices(system: System, libraries: dict[Path, Path], folder: Path, notices: Path) -> None:
    files: dict[Origin, list[str]] = {}
    for copy, library in sorted(libraries.items()):
        files.setdefault(system.origin(library), []).append(copy.name)
    parts = [NOTICES_HEAD.format(folder=f"{folder.parent.name}/{folder.name}")]
    for origin, names in files.items():
        if not origin.licences and origin.name not in PUBLIC_DOMAIN:
            raise SystemExit(f"{origin.name} came with no licence text, so it cannot be bundled")
        parts.append(f"{'=' * 100}\n{origin.name} {origin.version}: {', '.join(names)}\nSource: {origin.source}\n")
        parts += [licence.read_text(errors="replace") for licence in origin.licences] or ["Public domain.\n"]
    notices.parent.mkdir(parents=True, exist_ok=True)
    notices.write_text("\n".join(parts))
