"""Linux binaries, and the libraries that scripts/release took from conda-forge and Debian."""

import json
import platform
import re
from pathlib import Path
from typing import Any

from bundle import Origin, run

OLDEST_GLIBC = 28
IN_GLIBC = re.compile(r"(lib(c|m|dl|rt|pthread|resolv|util)\.so|ld-linux)")
LOADED_ON_USE = "libnats"


def lgpl_texts(terms: str) -> list[Path]:
    """Some packages name the LGPL and leave out its text."""
    return [Path("/usr/share/common-licenses", name) for name in ("LGPL-2.1", "LGPL-3") if "LGPL" in terms]


class Linux:
    name = "linux"
    machine = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
    wheel_tag = f"manylinux_2_{OLDEST_GLIBC}_{platform.machine()}"
    library_suffix = ".so"

    def __init__(self, work: Path) -> None:
        self.root = work / "root"
        self.conda = self.root / "opt/tabwright"
        self.debs = work / "debs"
        self.folders = [self.conda / "lib", self.root / f"usr/lib/{platform.machine()}-linux-gnu"]

    def needs(self, binary: Path) -> dict[str, Path]:
        names = run("patchelf", "--print-needed", binary).split()
        return {name: self.find(name) for name in names if not IN_GLIBC.match(name)}

    def find(self, name: str) -> Path:
        for folder in self.folders:
            if (folder / name).exists():
                return (folder / name).resolve()
        raise SystemExit(f"{name} is missing: add its package to scripts/release")

    def relink(self, binary: Path, names: dict[str, str], folder: str) -> None:
        run("strip", "--strip-unneeded", binary)
        for old, new in names.items():
            change = ["--remove-needed", old] if old.startswith(LOADED_ON_USE) else ["--replace-needed", old, new]
            run("patchelf", *change, binary)
        if "-tabwright." in binary.name:
            run("patchelf", "--set-soname", binary.name, binary)
        run("patchelf", "--set-rpath", f"$ORIGIN/{folder}", binary)
        newest = max(map(int, re.findall(r"GLIBC_2\.(\d+)", run("objdump", "-p", binary))), default=0)
        if newest > OLDEST_GLIBC and not binary.name.startswith(LOADED_ON_USE):
            raise SystemExit(f"{binary.name} needs glibc 2.{newest}, and a release must run on 2.{OLDEST_GLIBC}")

    def origin(self, library: Path) -> Origin:
        for record in (self.conda / "conda-meta").glob("*.json"):
            package = json.loads(record.read_text())
            if f"lib/{library.name}" in package["files"]:
                return self.conda_origin(package)
        for deb in self.debs.glob("*.deb"):
            if f"/{library.name}\n" in run("dpkg-deb", "--contents", deb):
                return self.debian_origin(deb)
        raise SystemExit(f"no package holds {library}")

    def conda_origin(self, package: dict[str, Any]) -> Origin:
        info = Path(package["link"]["source"]) / "info"
        home = json.loads((info / "about.json").read_text()).get("home", "")
        licences = sorted(file for file in info.glob("licenses/**/*") if file.is_file())
        licences += lgpl_texts(package["license"])
        return Origin(package["name"], package["version"], f"{home}, as built by conda-forge", tuple(licences))

    def debian_origin(self, deb: Path) -> Origin:
        name, version = run("dpkg-deb", "--show", deb).split()
        name = name.split(":")[0]
        notice = self.root / "usr/share/doc" / name / "copyright"
        texts = sorted(set(re.findall(r"/usr/share/common-licenses/[\w.-]*\w", notice.read_text())))
        return Origin(
            name,
            version,
            f"`apt-get source {name}` on Debian 12",
            (notice, *map(Path, texts), *lgpl_texts(notice.read_text())),
        )
