"""These tests import the installed package. tests/packaging/python-package installs it and runs them."""

import os
import sys
from pathlib import Path

import pytest
import tabwright

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import Site, is_users_own  # noqa: E402


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    for name in list(filter(is_users_own, os.environ)):
        del os.environ[name]
    os.environ.update(TABWRIGHT_HOME=str(folder), XDG_CONFIG_HOME=str(folder / "config"))


@pytest.fixture(scope="session")
def browser(home):
    with Site() as site:
        site.pages["/"] = "<p>Kettle 24.50</p><button onclick=\"this.textContent='Bought'\">Buy</button>"
        with tabwright.Browser(url=site.origins["A"]) as shared:
            yield shared
