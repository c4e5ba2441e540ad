"""idle.py BUILD [PART...] measures memory at rest and after bursts. The parts are rest and the names of the bursts.

BUILD also holds two-routes/two-routes and static/sf-app. A megabyte is a million bytes.
"""
import re
import resource
import socket
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from harness import BUILD, ROUNDS, App, folder, row, statuses, stop_servers, table, verdict, wrk

TRANSPORTS = {"CivetWeb": "", "events": "events"}
# Each has its program and transports, and its targets in MB and libraries.
APPS = {
    "Two routes and a limit, from the installed package": (BUILD / "two-routes/two-routes", TRANSPORTS, 7, 10),
    "The sample, on SQLite with mail to a folder": (BUILD / "sf-app", TRANSPORTS, 10, 16),
    "The static sample": (BUILD / "static/sf-app", {"events": ""}, 8, 0),
}
CROWD, KEYS, KEY_SECONDS, SETTLING_SECONDS = 10_000, 1_000_000, 60, 17


def threads(app: App) -> int:
    """The fewest in several looks, since a job that is due has one for a moment."""
    counts = []
    for _ in range(5):
        counts.append(len(list(Path(f"/proc/{app.process.pid}/task").iterdir())))
        time.sleep(0.03)
    return min(counts)


def libraries(app: App) -> int:
    """With the C library, and without the loader."""
    return len(set(re.findall(r"/lib[^/\s]*\.so[.\d]*$", Path(f"/proc/{app.process.pid}/maps").read_text(), re.M)))


def start(program: Path, transport: str, data: Path) -> tuple[App, float]:
    """With default settings, and the milliseconds to its first answer."""
    app = App(program=program, SF_TRANSPORT=transport, SF_DATA_DIR=data, SF_LOG_LEVEL="")
    app.ask("/api/ping", expect=200)
    return app, (time.perf_counter() - app.started) * 1000


def against(value: float, most: float, digits: int = 0) -> str:
    return f"{value:.{digits}f} of {most}" + (", **missed**" if value > most else "")


def at_rest() -> None:
    table("Idle, after one request", "Transport", "Resident MB, of the target", "After a first start", "Libraries, of the target", "Threads", "CPU ms a second")
    for name, (program, transports, most_mb, most_libraries) in APPS.items():
        for label, transport in transports.items():
            folders, resident = [folder() for _ in range(ROUNDS)], []
            for _ in ("first", "later"):
                stop_servers()
                apps = [start(program, transport, data)[0] for data in folders]
                time.sleep(3)
                resident.append(median(app.megabytes() for app in apps))
            spent = apps[0].cpu_seconds()
            time.sleep(2)
            busy = (apps[0].cpu_seconds() - spent) * 1000 / 2
            row(name, label, against(resident[1], most_mb, 1), f"{resident[0]:.1f}", against(libraries(apps[0]), most_libraries), threads(apps[0]), f"{busy:.1f}")

    table("Milliseconds to the sample's first answer", "Measured", "Target")
    folders = [folder() for _ in range(ROUNDS)]
    for name in ("A first start, which makes the database", "A later start"):
        times = []
        for data in folders:
            stop_servers()
            times.append(start(BUILD / "sf-app", "", data)[1])
        verdict(name, median(times), most=100)
    stop_servers()


def load(app: App, path: str, *headers: str, first: int = 1, count: int = 1, connections: int = 190) -> int:
    """Two seconds of requests, which must all succeed. Returns how many."""
    answers = statuses(wrk(app, "numbered.lua", 2, path, first, count, *headers, connections=connections))
    if set(answers) != {200}:
        sys.exit(f"{path} gave {answers}")
    return answers[200]


def connections(app: App, _: str) -> None:
    """They are open together as far as the transport allows."""
    together = CROWD if app.settings["SF_TRANSPORT"] else 250
    for _ in range(CROWD // together):
        with ExitStack() as sockets:
            clients = [sockets.enter_context(socket.create_connection(("127.0.0.1", app.port), 60, (f"127.0.1.{1 + i % 200}", 0))) for i in range(together)]
            for client in clients:
                client.sendall(b"GET /healthz HTTP/1.1\r\nHost: a\r\n\r\n")
            for client in clients:
                if b" 200 " not in (text := client.recv(4096)):
                    sys.exit(text)


def keys(app: App, _: str) -> None:
    sent = 0
    while sent < KEYS:
        sent += load(app, "/api/ping", first=sent, count=KEYS, connections=32)


def stored(app: App, _: str) -> None:
    """A window of more than an hour is counted in SQLite."""
    sent = 0
    while sent < KEYS // 10:
        sent += load(app, "/api/reports", first=sent, count=KEYS, connections=8)


def logins(app: App, _: str) -> None:
    if 401 not in statuses(wrk(app, "spray.lua", 3, connections=190)):
        sys.exit("No password was checked.")


def add_notes(app: App, count: int, size: int) -> None:
    app.insert("INSERT INTO notes (user_id, title, body) SELECT id, 'A note', ? FROM auth_users", [("x" * size,)] * count)


def pages(app: App, cookie: str) -> None:
    add_notes(app, 20, 50_000)
    load(app, "/api/notes", cookie, connections=8)


def workers(app: App, cookie: str) -> None:
    load(app, "/account", cookie)


def caches(app: App, cookie: str) -> None:
    add_notes(app, 10_000, 2000)
    load(app, "/api/notes/%d", cookie, count=10_000)


BURSTS = {
    keys: f"{KEYS:,} limiter keys, which expire",
    stored: f"{KEYS // 10:,} keys in the limiter's file",
    connections: f"{CROWD:,} connections",
    logins: "A flood of wrong logins",
    pages: "Answers of 1 MB",
    workers: "190 clients of a rendered page",
    caches: "190 clients reading 20 MB of rows",
}


def after_bursts(chosen: list) -> None:
    """Each burst has a server of its own, which has signed someone in and has drawn a page before."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (CROWD + 1000, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    runs, calm_at = [], 0.0
    for burst in chosen:
        for label, transport in TRANSPORTS.items():
            app = App(SF_TRANSPORT=transport, SF_LOG_LEVEL="", RATE_LIMIT_TRUST_PROXY_DEPTH=1, RATE_LIMIT_API_QUOTA_POINTS=10**9, RATE_LIMIT_PING_DURATION=KEY_SECONDS, RATE_LIMIT_REPORTS_DURATION="1d")
            session = app.sign_in()
            app.ask("/account", None, session, expect=200)
            time.sleep(0.5)
            before = app.megabytes()
            Path(f"/proc/{app.process.pid}/clear_refs").write_text("5")  # The peak starts again.
            burst(app, f"Cookie: {session['Cookie']}")
            runs.append((BURSTS[burst], label, app, before))
            calm_at = max(calm_at, time.monotonic() + SETTLING_SECONDS + (KEY_SECONDS if burst is keys else 0))
    time.sleep(max(0, calm_at - time.monotonic()))
    table("The sample's resident MB around a burst", "Transport", "Before", "Peak", f"At least {SETTLING_SECONDS} s after", "Threads")
    for name, label, app, before in runs:
        row(name, label, *(f"{value:.1f}" for value in (before, app.megabytes("VmHWM"), app.megabytes())), threads(app))


parts = ["rest", *(burst.__name__ for burst in BURSTS)]
wanted = sys.argv[2:] or parts
for part in wanted:
    if part not in parts:
        sys.exit(f"There is no part named {part}. Choose from {', '.join(parts)}.")
if "rest" in wanted:
    at_rest()
if chosen := [burst for burst in BURSTS if burst.__name__ in wanted]:
    after_bursts(chosen)
