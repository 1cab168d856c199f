"""Packs what scripts/release has built: packages.py WORK-FOLDER OUTPUT-FOLDER"""

import json
import re
import shutil
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bundle import System, bundle, run
from elf import Linux
from macho import MacOS

SOURCE = Path(__file__).resolve().parent.parent
MANIFEST: dict[str, Any] = json.loads((SOURCE / "package.json").read_text())
NPM_PLATFORMS = ("darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64")
NOTICES = "THIRD-PARTY-NOTICES"


@dataclass
class Release:
    system: System
    build: Path
    scratch: Path
    files: Path

    @property
    def platform(self) -> str:
        return f"{self.system.name}-{self.system.machine}"

    @property
    def program(self) -> Path:
        return self.build / "tabwright"

    @property
    def library(self) -> Path:
        return (self.build / f"libtabwright{self.system.library_suffix}").resolve()


def install_tree(release: Release) -> Path:
    """What `cmake --install` gives, less the static library, which needs others' development files."""
    tree = release.scratch / f"tabwright-{MANIFEST['version']}-{release.platform}"
    run("cmake", "--install", release.build, "--prefix", tree)
    for file in [tree / "lib/libtabwright.a", *tree.glob("lib/cmake/tabwright/tabwright-static*")]:
        file.unlink()
    settings = tree / "lib/pkgconfig/tabwright.pc"
    settings.write_text(re.sub(r".*\.private:.*\n", "", settings.read_text()))
    binaries = {tree / "bin/tabwright": release.program, tree / "lib" / release.library.name: release.library}
    bundle(release.system, binaries, tree / "lib/tabwright", tree / "share/doc/tabwright" / NOTICES)
    shutil.copy(SOURCE / "LICENSE", tree / "share/doc/tabwright")
    return tree


def pack_archive(release: Release, tree: Path) -> None:
    def owned_by_root(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
        return entry

    with tarfile.open(release.files / f"{tree.name}.tar.gz", "w:gz") as archive:
        archive.add(tree, tree.name, filter=owned_by_root)


def pack_deb(release: Release, tree: Path) -> None:
    settings = {
        "INSTALL_CMAKE_PROJECTS": "",
        "INSTALLED_DIRECTORIES": f"{tree};usr",
        "DEBIAN_PACKAGE_SHLIBDEPS": "OFF",
        "DEBIAN_PACKAGE_DEPENDS": "libc6 (>= 2.28), ca-certificates",
    }
    config = release.scratch / "CPackConfig.cmake"
    changes = "".join(f'set(CPACK_{name} "{value}")\n' for name, value in settings.items())
    config.write_text((release.build / config.name).read_text() + changes)
    run("cpack", "--config", config, cwd=release.scratch)
    shutil.move(next(release.scratch.glob("*.deb")), release.files)


def pack_wheel(release: Release) -> None:
    """Adds the binaries to a wheel that is built without them, so pyproject.toml says all the rest."""
    folder = release.scratch / "wheel"
    run(
        sys.executable,
        "-m",
        "pip",
        "-qq",
        "wheel",
        "--no-deps",
        "--config-settings=wheel.cmake=false",
        "-w",
        folder,
        SOURCE,
    )
    run(sys.executable, "-m", "wheel", "unpack", "--dest", folder, next(folder.glob("*.whl")))
    info = next(folder.glob("*/*.dist-info"))
    package = info.parent / "tabwright"
    library = package / f"libtabwright{release.system.library_suffix}"
    binaries = {package / "bin/tabwright": release.program, library: release.library}
    bundle(release.system, binaries, package / "lib", info / "licenses" / NOTICES)

    command = info.with_suffix(".data") / "scripts/tabwright"
    command.parent.mkdir(parents=True)
    shutil.copy(SOURCE / "release/wheel_command.py", command)
    command.chmod(0o755)
    kept = re.sub(r"(Root-Is-Purelib|Tag):.*\n", "", (info / "WHEEL").read_text()).rstrip()
    (info / "WHEEL").write_text(f"{kept}\nRoot-Is-Purelib: false\nTag: py3-none-{release.system.wheel_tag}\n")
    run(sys.executable, "-m", "wheel", "pack", "--dest-dir", release.files, info.parent)


def pack_npm(release: Release, folder: Path, manifest: dict[str, Any]) -> None:
    shutil.copy(SOURCE / "LICENSE", folder)
    (folder / "package.json").write_text(json.dumps(manifest, indent=2) + "\n")
    run("npm", "pack", "--silent", "--pack-destination", release.files, cwd=folder)


def pack_npm_main(release: Release) -> None:
    """The JavaScript alone. Unlike the package in git, it has no install script."""
    folder = release.scratch / "npm-main"
    unwanted = shutil.ignore_patterns("*.[ch]", "install.cjs", "build", "tabwright", "*.node")
    shutil.copytree(SOURCE / "bindings/node", folder / "bindings/node", ignore=unwanted)
    shutil.copytree(SOURCE / "docs", folder / "docs")
    shutil.copy(SOURCE / "README.md", folder)
    manifest = {key: value for key, value in MANIFEST.items() if key not in ("scripts", "dependencies", "files")}
    parts = {f"@tabwright/{platform}": MANIFEST["version"] for platform in NPM_PLATFORMS}
    pack_npm(release, folder, {**manifest, "optionalDependencies": parts})


def pack_npm_prebuilt(release: Release) -> None:
    folder = release.scratch / "npm-prebuilt"
    addon = release.build / "bindings/tabwright.node"
    bundle(
        release.system,
        {folder / "tabwright": release.program, folder / addon.name: addon},
        folder / "lib",
        folder / NOTICES,
    )
    manifest = {
        "name": f"@tabwright/{release.platform}",
        "description": f"The compiled part of tabwright for {release.platform}",
        **{key: MANIFEST[key] for key in ("version", "license", "author")},
        "os": [release.system.name],
        "cpu": [release.system.machine],
        **({"libc": ["glibc"]} if release.system.name == "linux" else {}),
    }
    pack_npm(release, folder, manifest)


def main(work: Path, output: Path) -> None:
    system: System = MacOS() if sys.platform == "darwin" else Linux(work)
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        release = Release(system, work / "build", Path(scratch), Path(scratch, "files"))
        release.files.mkdir()
        tree = install_tree(release)
        pack_archive(release, tree)
        if system.name == "linux":
            pack_deb(release, tree)
        pack_wheel(release)
        pack_npm_main(release)
        pack_npm_prebuilt(release)
        for file in sorted(release.files.iterdir()):
            print(f"{file.stat().st_size / 1e6:5.1f} MB  {shutil.copy(file, output)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
