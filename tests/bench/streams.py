"""streams.py BUILD measures the memory that large responses take, and what they leave behind."""
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import App, table, verdict

TRANSPORT = {name: os.environ[name] for name in ("SF_TRANSPORT",) if name in os.environ}


def with_notes(count: int, body: str) -> tuple[App, dict[str, str]]:
    """The sample with so many notes, and its peak memory set back from that of signing in."""
    app = App(**TRANSPORT)
    session = app.sign_in()
    app.insert("INSERT INTO notes (user_id, title, body) VALUES (1, 'Note', ?)", [(body,)] * count)
    app.ask("/api/me", headers=session, expect=200)
    Path(f"/proc/{app.process.pid}/clear_refs").write_text("5")
    return app, session


def export(count: int, size: int) -> None:
    app, session = with_notes(count, "x" * size)
    idle = app.megabytes()
    response = app.ask("/api/exports", headers=session, expect=200)
    if len(json.loads(response.text)["notes"]) != count:
        raise SystemExit("The export lacks some notes.")
    verdict(f"Peak MB over idle, for an export of {len(response.text) / 1e6:.0f} MB in {count:,} rows", app.megabytes("VmHWM") - idle, most=16)
    verdict("Seconds that it took", response.seconds)
    app.stop()


def buffered(at_once: int) -> None:
    app, session = with_notes(100, "\N{MUSICAL SYMBOL G CLEF}" * 50000)
    idle = app.megabytes()
    with ThreadPoolExecutor(at_once) as clients:
        sizes = list(clients.map(lambda _: len(app.ask("/api/notes?limit=100", headers=session, expect=200).text), range(20)))
    time.sleep(2)
    verdict(f"MB over idle after twenty pages of the largest notes, {sizes[0] / 1e3:.0f} kB each, {at_once} at a time", app.megabytes() - idle, most=16)
    app.stop()


table("Large responses", "Measured", "Target")
export(2000, 50000)
export(500000, 165)
buffered(1)
buffered(4)
