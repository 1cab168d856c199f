import contextlib

import pytest
from harness import Cli, ScriptedModel, Site


@pytest.fixture
def cli(tmp_path):
    with contextlib.closing(Cli(tmp_path)) as program:
        yield program


@pytest.fixture
def site():
    """Set site.pages["/"]; read site.origins["A"], site.events and site.requests."""
    with Site() as server:
        yield server


@pytest.fixture
def model():
    """model(steps) starts a scripted model. A pattern of its steps that was not met fails the test."""
    started = []
    with contextlib.ExitStack() as stack:

        def start(steps, aside=None):
            started.append(stack.enter_context(ScriptedModel(steps, aside or {})))
            return started[-1]

        yield start
    assert [fault for server in started for fault in server.faults] == []
