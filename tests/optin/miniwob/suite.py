"""A job for each page of MiniWoB++."""

import json
import sys
from functools import partial

import server
from job_suite.commands import Suite
from job_suite.job import Job, Wrong
from job_suite.servers import Servers


def episode(task: str, seed: int) -> Job:
    path = server.reward_file(task, seed)

    def check(_: str) -> str:
        if not path.exists():
            raise Wrong("the episode has not ended")
        reward = json.loads(path.read_text()) or 0
        # Tasks that measure a distance hardly ever give exactly 1.
        if reward <= 0:
            raise Wrong(f"reward {reward}")
        return f"reward {reward:.3g}"

    return Job(
        'Do what the instruction at the top of the page says. You have one try; the page then shows "Ended".',
        f"http://127.0.0.1:{server.PORT}/{seed}/miniwob/{task}.html",
        {},
        partial(path.unlink, missing_ok=True),
        check,
        flags=lambda: ["--disable-action", "evaluate"],
    )


def serve(servers: Servers) -> None:
    servers.start([sys.executable, server.__file__], server.PORT, server.CACHE)


if __name__ == "__main__":
    jobs = {page.stem: partial(episode, page.stem) for page in sorted(server.PAGES.glob("miniwob/*.html"))}
    Suite(jobs, {"miniwob": serve}, server.CACHE).main()
