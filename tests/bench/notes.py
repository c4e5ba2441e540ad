"""notes.py BUILD [ROUTE...] [PROGRAM...] measures signed-in routes beside the empty limited route and bare SQLite.

A route is me, list or post; with none named, all are measured. A program is the path of another
build of the sample, such as an earlier release, which then takes its turn in each round.
"""
import json
import sys
from pathlib import Path
from statistics import median

from harness import BUILD, App, Measure, interleave, numbers, on_core, ratio, repeat, row, table

NOTE = {"title": "A note", "body": ("The quick brown fox jumps over the lazy dog. " * 5)[:200]}
PAGE = 20
# Each has its title, path, body and status, and the work of bench-notes that it is compared to.
ROUTES = {
    "ping": ("GET /api/ping, the empty limited route", "/api/ping", None, 200, {}),
    "me": ("GET /api/me", "/api/me", None, 200, {"me": "the same read"}),
    "list": (f"GET /api/notes, {PAGE} rows", "/api/notes", None, 200, {"list": "the same reads"}),
    "post": ("POST /api/notes, durable", "/api/notes", json.dumps(NOTE), 201, {"insert": "a sync each", "batch": "a sync for 16"}),
}


def start(program: Path) -> tuple[App, dict[str, str]]:
    """A server with a full page of notes, and the cookie of their owner."""
    app = App(on_core(0), program, SF_TRANSPORT="events", RATE_LIMIT_PING_POINTS=10**9, RATE_LIMIT_API_QUOTA_POINTS=10**9)
    cookie = {"Cookie": app.sign_in()["Cookie"].split(";")[0]}
    for _ in range(2 * PAGE):
        app.ask("/api/notes", json.dumps(NOTE), cookie, expect=201)
    listed = json.loads(app.ask("/api/notes", None, cookie, expect=200).text)["notes"]
    if [note["body"] for note in listed] != [NOTE["body"]] * PAGE:
        sys.exit(f"{program} listed {listed}")
    return app, cookie


def load(app: App, cookie: dict[str, str], route: str) -> Measure:
    _, path, body, status, _ = ROUTES[route]
    headers = {} if route == "ping" else cookie
    app.ask(path, body, headers, expect=status)
    return repeat(app, "http://{}" + path, headers, body)


def bare(database: str, work: str) -> Measure:
    return lambda: (numbers(*on_core(0), BUILD / "tests/bench-notes", database, work, NOTE["title"], NOTE["body"])[0],) * 2


chosen = ["ping", *([name for name in ROUTES if name in sys.argv[2:]] or list(ROUTES)[1:])]
others = [Path(word) for word in sys.argv[2:] if word not in ROUTES]
for other in others:
    if not other.is_file():
        sys.exit(f"{other} is neither a program nor one of me, list and post.")
ours = BUILD / "sf-app"
apps = {program: start(program.resolve()) for program in (ours, *others)}
stopped, _ = start(ours)
stopped.stop()

contenders = {}
for route in chosen:
    contenders |= {(route, program): load(*apps[program], route) for program in apps}
    contenders |= {(route, work): bare(f"{stopped.settings['SF_DATA_DIR']}/app.db", work) for work in ROUTES[route][-1]}
results = interleave(contenders)
rates, by_cpu = ({name: [pair[i] for pair in pairs] for name, pairs in results.items()} for i in (0, 1))


def rate(name: tuple) -> str:
    return f"{round(median(rates[name]), -2):,.0f}"


table("Route", "Requests a second", "CPU time for each", "To the empty route", "To bare SQLite")
for route in chosen:
    mine = rates[route, ours]
    floors = (f"{ratio(mine, rates[route, work]):.2f} of {rate((route, work))} with {words}" for work, words in ROUTES[route][-1].items())
    row(ROUTES[route][0], rate((route, ours)), f"{1e6 / median(by_cpu[route, ours]):.1f} µs", f"{ratio(mine, rates['ping', ours]):.2f}", "; ".join(floors))
for other in others:
    table(f"Beside {other}", "Its requests a second", "Ours to it", "By CPU time")
    for route in chosen:
        row(ROUTES[route][0], rate((route, other)), *(f"{ratio(each[route, ours], each[route, other]):.2f}" for each in (rates, by_cpu)))
