"""Each case of tests/acceptance as a test, so that they run side by side with the rest."""

import os

import pytest
from harness import PROGRAM, ROOT, is_users_own
from kit import runner

CASES = runner.load(ROOT / "tests" / "acceptance" / "cases")


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_case(case, monkeypatch, tmp_path):
    for variable in filter(is_users_own, list(os.environ)):
        monkeypatch.delenv(variable)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    outcome = runner.run(case, [str(PROGRAM)])
    transcript = "\n----\n".join([*(call.message for call in outcome.calls), outcome.stderr])
    assert outcome.faults == [], transcript
    assert "Sanitizer" not in outcome.stderr and "runtime error:" not in outcome.stderr, outcome.stderr
