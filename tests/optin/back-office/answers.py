"""Questions, whose verdict is in the run's answer."""

import re
from collections.abc import Callable

from job_suite.job import expect

NUMBER_ONLY = " Answer with the number only."


def number_is(truth: Callable[[], int]) -> Callable[[str], None]:
    """An answer that holds several numbers is wrong, so that listing candidates cannot pass."""

    def check(answer: str) -> None:
        numbers = {float(n.replace(",", "")) for n in re.findall(r"(?<![\w-])\d[\d,]*(?:\.\d+)?(?![\w-])", answer)}
        expect("the answer", numbers, {truth()})

    return check
