"""The installed library, its exported names and the C examples."""

import json
import os
import re
import subprocess
import tomllib
from pathlib import Path

import pytest
from harness import BUILD, ROOT

EXAMPLES = BUILD / "examples" / "c"


def output_of(*argv, **options):
    done = subprocess.run(list(map(str, argv)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def with_model(cli, server):
    return {**cli.env, "TABWRIGHT_MODEL": "scripted", "TABWRIGHT_PROVIDER": "openai", "TABWRIGHT_BASE_URL": server.url}


def test_the_packages_have_the_programs_version(cli):
    python = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    node = json.loads((ROOT / "package.json").read_text())["version"]
    assert cli.run("--version").stdout.split()[1] == python == node


def test_only_the_promised_names_are_exported():
    symbols = output_of("nm", "--dynamic", "--defined-only", "--format=just-symbols", BUILD / "libtabwright.so")
    assert sorted(symbols.split()) == sorted(Path(__file__).with_name("exported_symbols.txt").read_text().split())


@pytest.mark.parametrize("way", ["pkg-config", "cmake-static"])
def test_a_program_builds_against_the_installed_library_and_runs_a_task(cli, model, way):
    prefix = cli.folder / "prefix"
    output_of("cmake", "--install", BUILD, "--prefix", prefix)
    for name in ("bin/tabwright", "share/man/man1/tabwright.1", "share/bash-completion/completions/tabwright"):
        assert (prefix / name).stat().st_size > 0
    sanitizers = re.search(r"TABWRIGHT_SANITIZE:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text())[1]
    flags = [f"-fsanitize={sanitizers}"] if sanitizers else []
    source, libraries = ROOT / "examples/c/run_task.c", next(prefix.rglob("libtabwright.so")).parent

    if way == "pkg-config":
        found = {**os.environ, "PKG_CONFIG_PATH": str(libraries / "pkgconfig")}
        flags += output_of("pkg-config", "--cflags", "--libs", "tabwright", env=found).split()
        output_of("cc", source, *flags, f"-Wl,-rpath,{libraries}", "-o", "app", cwd=cli.folder)
    else:
        project = "cmake_minimum_required(VERSION 3.22)\nproject(app C)\nfind_package(tabwright 0.1 REQUIRED)\n"
        cli.write(
            "CMakeLists.txt", f"{project}add_executable(app {source})\ntarget_link_libraries(app tabwright::static)"
        )
        settings = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_C_FLAGS={' '.join(flags)}"]
        output_of("cmake", ".", "-GNinja", *settings, cwd=cli.folder)
        output_of("cmake", "--build", ".", cwd=cli.folder)

    assert output_of(cli.folder / "app", "Say so", env=with_model(cli, model([])), cwd=cli.folder) == "Finished.\n"


def test_the_custom_action_example_gets_validated_parameters(cli, model):
    server = model(
        [{"act": [{"save_lead": {}}]}, {"act": [{"save_lead": {"company": "Kettles Ltd"}}]}, {"told": ["Saved"]}]
    )
    printed = output_of(EXAMPLES / "custom_action", "Save one", env=with_model(cli, server))
    assert json.loads(printed) == {"company": "Kettles Ltd"}


@pytest.mark.parametrize("example", ["run_task", "custom_action", "drive_browser", "many_agents"])
def test_an_example_says_what_is_wrong(cli, example):
    env = {**cli.env, "TABWRIGHT_MAX_STEPS": "many"}
    for arguments, told in ([], f"usage: {example}"), (["x"], "TABWRIGHT_MAX_STEPS"):
        done = subprocess.run([EXAMPLES / example, *arguments], capture_output=True, text=True, env=env)
        assert done.returncode == 1 and told in done.stderr


def test_the_example_with_no_model_scrolls_and_observes(cli, site):
    site.pages["/"] = '<div style="height:4000px"></div><button>Far down</button>'
    assert "Far down" in output_of(EXAMPLES / "drive_browser", site.origins["A"], env=cli.env)


def test_the_threads_example_gives_each_flow_its_own_storage(cli, site):
    site.pages["/"] = """<button onclick="report(localStorage.n = 1 + Number(localStorage.n ?? 0))">Count</button>"""
    flow = cli.write("count.yaml", f"version: 1\nurl: {site.origins['A']}\nsteps:\n  - click: Count\n")
    output_of(EXAMPLES / "many_agents", flow, flow, flow, env=cli.env)
    assert site.events == ["1", "1", "1"]
