"""A job's values, which follow from its name and seed."""

import io
import random
import zlib

from PIL import Image

WORDS = ["amber", "basalt", "birch", "cedar", "cobalt", "copper", "flint", "granite", "maple", "quartz", "slate"]
THINGS = ["anvil", "bracket", "cable", "dowel", "filter", "gasket", "hinge", "ladder", "nozzle", "pulley", "valve"]


class Draw(random.Random):
    def __init__(self, job: str, seed: int) -> None:
        super().__init__(f"{job} {seed}")
        # Names all that the job owns, so that jobs can share a server.
        self.tag = f"{self.choice(WORDS)}-{seed}-{zlib.crc32(job.encode()) % 0x10000:04x}"
        # Added to how many records there are, so that a recording cannot rely on a count.
        self.more = (seed + 3) % 5

    def things(self, count: int) -> list[str]:
        return self.sample([f"{word} {thing}" for word in WORDS for thing in THINGS], count)

    def picture(self) -> bytes:
        out = io.BytesIO()
        Image.new("RGB", (320, 200), tuple(self.randbytes(3))).save(out, "PNG")
        return out.getvalue()
