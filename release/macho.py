"""macOS binaries, and the libraries that they take from Homebrew."""

import os
import platform
from pathlib import Path

from bundle import Origin, run


class MacOS:
    name = "darwin"
    machine = "arm64" if platform.machine() == "arm64" else "x64"
    library_suffix = ".dylib"

    def __init__(self) -> None:
        self.homebrew = Path(run("brew", "--prefix").strip())
        self.wheel_tag = f"macosx_{os.environ['MACOSX_DEPLOYMENT_TARGET'].replace('.', '_')}_{platform.machine()}"

    def needs(self, binary: Path) -> dict[str, Path]:
        own = [line.strip() for line in run("otool", "-D", binary).splitlines()[1:]]
        names = [line.strip().split(" (")[0] for line in run("otool", "-L", binary).splitlines()[1:]]
        others = [name for name in names if name not in own and not name.startswith(("/usr/lib/", "/System/"))]
        return {name: self.find(name, binary) for name in others}

    def find(self, name: str, binary: Path) -> Path:
        relative = [folder / Path(name).name for folder in (binary.parent, self.homebrew / "lib")]
        for file in relative if name.startswith("@") else [Path(name)]:
            if file.exists():
                return file.resolve()
        raise SystemExit(f"{binary} needs {name}, which is missing: run scripts/install-packages")

    def relink(self, binary: Path, names: dict[str, str], folder: str) -> None:
        for old, new in names.items():
            run("install_name_tool", "-change", old, f"@loader_path/{folder}/{new}", binary)
        if "-tabwright." in binary.name:
            run("install_name_tool", "-id", f"@rpath/{binary.name}", binary)
        # Apple silicon runs nothing whose signature is out of date.
        run("codesign", "--force", "--sign", "-", binary)

    def origin(self, library: Path) -> Origin:
        name, version = library.relative_to(self.homebrew / "Cellar").parts[:2]
        keg = self.homebrew / "Cellar" / name / version
        files = [*keg.glob("*"), *keg.glob("share/doc/*/*")]
        licences = sorted(file for file in files if file.name.upper().startswith(("LICEN", "COPYING", "NOTICE")))
        source = f"`brew fetch --build-from-source {name}`"
        return Origin(name, version, source, tuple(file for file in licences if file.is_file()))
