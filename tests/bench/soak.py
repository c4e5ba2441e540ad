"""soak.py BUILD SECONDS [TRANSPORT] sends mixed traffic, and fails on a 5xx, a leaked descriptor or growth."""
import os
import shutil
import sys
import time
from contextlib import suppress

from harness import App, row, statuses, table, wrk

LONG = 300  # seconds, from which memory is judged too

seconds = int(sys.argv[2])
transport = sys.argv[3] if len(sys.argv) > 3 else "auto"
if not shutil.which("wrk"):
    sys.exit("This test needs wrk" if os.environ.get("SF_TEST_STRICT") else 77)

# A small cap, so that the memory store is full, and evicting, for most of the run.
app = App(RATE_LIMIT_TRUST_PROXY_DEPTH=1, RATE_LIMIT_MAX_KEYS=50_000, RATE_LIMIT_API_QUOTA_POINTS=10**8, SF_LOG_LEVEL="info", SF_TRANSPORT=transport)
app.log.unlink()
cookie = app.sign_in()
app.ask("/api/notes", "title=First", cookie, expect=201)


def descriptors() -> int:
    """Those of the database's pool, which has a size of its own, are left out."""
    count = 0
    for entry in os.scandir(f"/proc/{app.process.pid}/fd"):
        with suppress(FileNotFoundError):  # It was closed just now.
            count += "app.db" not in os.readlink(entry)
    return count


before = descriptors()
load = wrk(app, "mixed.lua", seconds, cookie["Cookie"])
table("Seconds", "Resident MB")
memory = []
for tenth in range(1, 11):
    time.sleep(seconds / 10)
    memory.append(app.megabytes())
    row(round(seconds * tenth / 10), f"{memory[-1]:.1f}")

counts = statuses(load)
patience = time.monotonic() + 20
while descriptors() > before and time.monotonic() < patience:
    time.sleep(0.1)
print(f"\n{sum(counts.values()):,} requests, by status: {counts}. Descriptors: {before}, then {descriptors()}.")
assert {200, 400, 404, 429} <= counts.keys() and max(counts) < 500
assert descriptors() <= before
# A sample may catch a password hash in progress, so the lowest of three stands for each end.
assert seconds < LONG or min(memory[-3:]) < min(memory[2:5]) * 1.05
