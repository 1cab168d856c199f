"""The acceptance kit's site for tests in C: a JSON command a line in, a line of answer out."""

import json
import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parents[1] / "acceptance"))
from kit.runner import with_origins  # noqa: E402
from kit.site import Site  # noqa: E402

with Site() as site:
    for line in sys.stdin:
        command = json.loads(line)
        if "take" in command:
            log = getattr(site, command["take"])
            answer = "|".join(log.pop(0) for _ in range(len(log)))
        else:
            if "html" in command:
                site.pages[command["path"]] = with_origins(command, site.origins)["html"]
            answer = site.origins[command["site"]] + command["path"]
        print(json.dumps(answer), flush=True)
