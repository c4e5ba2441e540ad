"""idle.py BUILD MINIMAL_BUILD measures the sample at rest."""
import sys
import time
from pathlib import Path
from statistics import median

from harness import BUILD, ROUNDS, App, folder, table, verdict


def start(program: Path, **settings: object) -> tuple[float, float]:
    app = App(program=program, **settings)
    app.ask("/healthz", expect=200)
    ready = time.perf_counter() - app.started
    time.sleep(1)
    resident = app.megabytes()
    app.stop()
    return ready * 1000, resident


table("At rest", "Measured", "Target")
for name, build, most in (("all libraries", BUILD, 24), ("no optional library", Path(sys.argv[2]), 16)):
    ready, resident = map(median, zip(*(start(build / "sf-app") for _ in range(ROUNDS))))
    verdict(f"Resident MB, with {name}", resident, most=most)
    verdict(f"Milliseconds to the first answer, with {name}", ready, most=100)
verdict("The same for a first start, which makes the database", median(start(BUILD / "sf-app", SF_DATA_DIR=folder())[0] for _ in range(ROUNDS)), most=100)
