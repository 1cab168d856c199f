"""JupyterLab, read and written through its files."""

import json
import shutil
import sys
from pathlib import Path

import requests
from answers import NUMBER_ONLY, number_is
from draw import Draw
from job_suite.job import Job, expect
from job_suite.servers import Servers
from place import FIRST_PORT, folder, password, storage_state

PORT = FIRST_PORT + 3
URL = f"http://127.0.0.1:{PORT}"


def serve(servers: Servers) -> None:
    home = folder("jupyter")
    news = folder("jupyter/settings/@jupyterlab/apputils-extension") / "notification.jupyterlab-settings"
    news.write_text('{"fetchNews": "false", "checkForUpdates": false}')
    options = [
        *("--ip=127.0.0.1", f"--port={PORT}", "--port-retries=0", "--no-browser", "--allow-root"),
        f"--ServerApp.root_dir={folder('jupyter/files')}",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
        "--FileContentsManager.delete_to_trash=False",
        "--MappingKernelManager.cull_idle_timeout=900",
    ]
    env = {f"JUPYTER_{name}_DIR": str(home / name.lower()) for name in ("CONFIG", "DATA", "RUNTIME")}
    env |= {f"JUPYTERLAB_{name}_DIR": str(home / name.lower()) for name in ("SETTINGS", "WORKSPACES")}
    env |= {"JUPYTER_TOKEN": password(), "IPYTHONDIR": str(home / "ipython")}
    servers.start([sys.executable, "-m", "jupyterlab", *options], PORT, home, **env)


def login(tag: str) -> list[str]:
    session = requests.Session()
    session.get(f"{URL}/lab", params={"token": password()})
    return storage_state(tag, session)


def root(d: Draw) -> Path:
    return folder("jupyter/files") / d.tag


def write(d: Draw, files: dict[str, str]) -> None:
    shutil.rmtree(root(d), ignore_errors=True)
    for name, text in files.items():
        (root(d) / name).parent.mkdir(parents=True, exist_ok=True)
        (root(d) / name).write_text(text)


def read(d: Draw) -> dict[str, str]:
    paths = (path for path in root(d).rglob("*") if path.is_file() and ".ipynb_checkpoints" not in path.parts)
    return {str(path.relative_to(root(d))): path.read_text() for path in paths}


def notebook(*sources: str, printed: str = "") -> str:
    outputs = [{"output_type": "stream", "name": "stdout", "text": printed}] if printed else []
    empty = {"cell_type": "code", "metadata": {}, "execution_count": None, "outputs": outputs}
    cells = [empty | {"id": f"cell-{n}", "source": source} for n, source in enumerate(sources)]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return json.dumps({"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5})


def meaning(files: dict[str, str]) -> set[tuple]:
    """A notebook counts by its cells that are not empty, with what they printed."""

    def cells(text: str) -> tuple:
        return tuple(
            (
                "".join(cell["source"]).rstrip("\n"),
                "".join("".join(o.get("text", "?")) for o in cell.get("outputs", [])),
            )
            for cell in json.loads(text)["cells"]
            if "".join(cell["source"]).strip()
        )

    return {(name, cells(text) if name.endswith(".ipynb") else text.rstrip("\n")) for name, text in files.items()}


def job(d: Draw, task: str, values: dict, before: dict[str, str], check, solve, **more) -> Job:
    def prepare() -> None:
        for workspace in folder("jupyter/workspaces").glob(f"{d.tag}*"):
            workspace.unlink()
        write(d, before)

    # A workspace of its own, or jobs would open each other's tabs.
    url, values = f"{URL}/lab/workspaces/{d.tag}/tree/{d.tag}", {"folder": d.tag, **values}
    return Job("In the folder {folder}: " + task, url, values, prepare, check, solve, lambda: login(d.tag), **more)


def change(d: Draw, task: str, values: dict, before: dict[str, str], after: dict[str, str], **more) -> Job:
    def check(_: str) -> None:
        expect("files that differ", meaning(read(d)) ^ meaning(after), set())

    return job(d, task, values, before, check, lambda: write(d, after), **more)


def run_cell(d: Draw) -> Job:
    limit, step = d.randint(100, 900), d.randint(3, 9)
    code = "total = 0\nfor n in range({limit}):\n    if n % {step} == 0:\n        total += n\nprint(total)"
    done = notebook(code.format(limit=limit, step=step), printed=f"{sum(range(0, limit, step))}\n")
    task = "open sums.ipynb, put exactly this code in its one cell, run it, and save the notebook:\n" + code
    return change(d, task, {"limit": limit, "step": step}, {"sums.ipynb": notebook("")}, {"sums.ipynb": done})


def edit_python(d: Draw) -> Job:
    rate, name = d.randint(11, 29), d.things(1)[0].replace(" ", "_")
    head = 'RATE = {}\n\n\nclass Prices:\n    def net(self, item):\n        return item["net"]\n'
    method = '    def {method}(self, items):\n        for item in items:\n            yield {{"net": self.net(item)}}\n'
    return change(
        d,
        "in prices.py set RATE to {rate}, add one empty line and then exactly this method at the end of the class, "
        "and save:\n" + method,
        {"rate": rate, "method": name},
        {"prices.py": head.format(7)},
        {"prices.py": head.format(rate) + "\n" + method.format(method=name)},
    )


def archive_many(d: Draw) -> Job:
    year = d.randint(2019, 2022)
    names = [f"{thing.replace(' ', '-')}-{year + n % 4}.csv" for n, thing in enumerate(d.things(40 - 4 * d.more))]
    kept = {"archive/index.txt": "Old stock lists"}
    return change(
        d,
        'move every file whose name ends in "-{year}.csv" into the folder "archive" that is there. Move no other.',
        {"year": year},
        kept | {name: name for name in names},
        kept | {f"archive/{name}" if str(year) in name else name: name for name in names},
    )


def tidy_files(d: Draw) -> Job:
    old, new, scrap, kept = (thing.replace(" ", "-") + ".txt" for thing in d.things(4))
    upload = "part,count\nvalve,4\n"
    return change(
        d,
        "rename {old} to {new}, delete {scrap}, and upload {folder}.csv.",
        {"old": old, "new": new, "scrap": scrap},
        {old: "first", scrap: "second", kept: "third"},
        {new: "first", kept: "third", f"{d.tag}.csv": upload},
        uploads={f"{d.tag}.csv": upload.encode()},
    )


def reorder_cells(d: Draw) -> Job:
    names = [thing.replace(" ", "_") for thing in d.things(5)]
    cells = [f"{name} = {d.randint(1, 99)}" for name in names]
    return change(
        d,
        "in steps.ipynb, move the cell that sets {first} to the top, delete the cell that sets {scrap}, and save.",
        {"first": names[3], "scrap": names[1]},
        {"steps.ipynb": notebook(*cells)},
        {"steps.ipynb": notebook(cells[3], cells[0], cells[2], cells[4])},
    )


def total_csv(d: Draw) -> Job:
    parts = d.things(12)
    table = "part,count\n" + "".join(f"{d.choice(parts)},{d.randint(1, 99)}\n" for _ in range(400 + 7 * d.more))

    def truth() -> int:
        rows = (line.split(",") for line in read(d)["stock.csv"].splitlines())
        return sum(int(count) for part, count in rows if part == parts[0])

    task = 'what is the total count of the part "{part}" in stock.csv?' + NUMBER_ONLY
    return job(d, task, {"part": parts[0]}, {"stock.csv": table}, number_is(truth), truth)


JOBS = [run_cell, edit_python, archive_many, tidy_files, reorder_cells, total_csv]
