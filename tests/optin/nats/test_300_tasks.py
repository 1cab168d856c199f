"""Three workers and 300 orders, with a worker killed and the server restarted on the way."""

import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "e2e"))
from fleet import Nats, Shop, lines_of, results_in  # noqa: E402
from harness import Cli, wait_until  # noqa: E402

TASKS, JOBS = 300, 4


def test_no_task_is_lost_and_none_that_acted_runs_twice(tmp_path):
    rows = [{"task": f"Order item{n}", "safe_to_retry": n % 3 == 0} for n in range(1, TASKS + 1)]
    with Nats(tmp_path) as nats, Shop() as shop, closing(Cli(tmp_path)) as cli:
        cli.write("rows.jsonl", lines_of(rows))
        flags = ["--nats", nats.url, "--quiet"]
        workers = [cli.start("worker", *flags, "--jobs", JOBS, *shop.flags) for _ in range(3)]
        batch = cli.start("batch", "rows.jsonl", *flags, "--url", shop.url, "--output", "out.jsonl")
        wait_until(lambda: len(shop.ordered) >= TASKS // 4, 600)
        workers[0].kill()
        wait_until(lambda: len(shop.ordered) >= TASKS // 2, 600)
        nats.kill()
        nats.start()
        stderr = batch.communicate(timeout=900)[1]
        assert batch.returncode in (0, 1), stderr
        assert [worker.poll() for worker in workers[1:]] == [None, None]

    results = results_in((tmp_path / "out.jsonl").read_text())
    print("\nResults:", dict(Counter(result["stop_reason"] for result in results)))
    print("By worker:", list(Counter(result["worker"] for result in results).values()))
    print("Orders placed twice:", sum(times > 1 for times in shop.orders.values()))
    assert [result["row"] for result in results] == list(range(1, TASKS + 1))
    for row, result in zip(rows, results, strict=True):
        orders = shop.orders[row["task"].split()[1]]
        if row["safe_to_retry"]:
            assert result["success"] and orders >= 1, result
        elif result["success"]:
            assert orders == 1, result
        else:
            assert result["stop_reason"] == "interrupted" and orders <= 1, result
            assert result["worker"].endswith(f":{workers[0].pid}"), result
