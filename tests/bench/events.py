"""events.py BUILD [rates] [crowds] measures the event transport. BENCH_ROUNDS=1 makes a short run."""
import re
import resource
import selectors
import socket
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median

from harness import HERE, LOGIN, App, Server, folder, free_port, interleave, on_core, output, ratio, row, table, verdict

CROWD = 10_000
OPEN = {"RATE_LIMIT_PING_POINTS": 10**9}
SHUT = {"RATE_LIMIT_PING_POINTS": 1, "RATE_LIMIT_PING_DURATION": "1h"}


def events(**settings: object) -> App:
    return App(on_core(0), **{"SF_TRANSPORT": "events"} | settings)


def nginx(pair: Path | None) -> Server:
    port, work = free_port(), folder()
    tls = f" ssl; ssl_certificate {pair}; ssl_certificate_key {pair}; ssl_protocols TLSv1.3" if pair else ""
    (work / "nginx.conf").write_text((HERE / "peers/nginx.conf").read_text().replace("@PORT@", f"{port}{tls}"))
    return Server([*on_core(0), "nginx", "-e", "stderr", "-p", work, "-c", work / "nginx.conf"], port)


def cpu_seconds(server: Server) -> float:
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{server.process.pid}/task").glob("*/schedstat")) / 1e9


def load(server: Server, url: str, refused: bool = False, connections: int = 32, header: str = "Accept-Language: de") -> Callable[[], tuple[float, float]]:
    """A function that gives requests a second, and for each second of the server's CPU time."""

    def measure() -> tuple[float, float]:
        before = cpu_seconds(server)
        report = output(*on_core(1), "wrk", "-t1", f"-c{connections}", f"-d{1 if connections == 32 else 3}s", "--timeout", "30s", "-H", header, url.format(f"127.0.0.1:{server.port}"))
        total = int(re.search(r"(\d+) requests in", report)[1])
        errors = int(re.search(r"Non-2xx or 3xx responses: (\d+)|$", report)[1] or 0)
        if not total or "Socket errors" in report or (total - errors > 1 if refused else errors):
            sys.exit(report)
        return float(re.search(r"Requests/sec: *([\d.]+)", report)[1]), total / (cpu_seconds(server) - before)

    return measure


def compare(name: str, ours: Callable[[], tuple[float, float]], theirs: Callable[[], tuple[float, float]], least: float) -> None:
    results = interleave({"ours": ours, "theirs": theirs})
    (our_rates, our_cpu), (their_rates, their_cpu) = (zip(*values) for values in results.values())
    share = ratio(our_rates, their_rates)
    row(name, f"{round(median(our_rates), -2):,.0f}", f"{share:.2f}", f"{ratio(our_cpu, their_cpu):.2f}", f"at least {least}" + (", **missed**" if share < least else ""))


def rates() -> None:
    table("To nginx's limit_req", "Requests a second", "Ratio", "Ratio by CPU time", "Target")
    pair = folder() / "pair.pem"
    output(*"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=bench".split(), "-keyout", pair, "-out", pair, stderr=subprocess.DEVNULL)
    for scheme, tls, least in (("http", None, 1.0), ("https", pair, 0.9)):
        peer = nginx(tls)
        for outcome, path, limit in (("allowed", "open", OPEN), ("refused", "shut", SHUT)):
            app = events(**limit, SF_TLS_CERT=tls or "")
            for connections in (32, 1000):
                shape = (outcome == "refused", connections)
                compare(f"{scheme.upper()}, {outcome}, {connections:,} connections", load(app, scheme + "://{}/api/ping", *shape), load(peer, f"{scheme}://{{}}/{path}", *shape), least)
            app.stop()
        peer.stop()

    app = events()
    cookie = app.sign_in()["Cookie"].split(";")[0]
    with closing(sqlite3.connect(f"{app.settings['SF_DATA_DIR']}/app.db")) as database, database:
        others = ", ".join(column[1] for column in database.execute("PRAGMA table_info(auth_sessions)").fetchall()[1:])
        database.executemany(f"INSERT INTO auth_sessions SELECT lower(hex(randomblob(32))), {others} FROM auth_sessions LIMIT 1", [()] * 100_000)
    compare("/api/me among 100,000 sessions", load(app, "http://{}/api/me", header=f"Cookie: {cookie}"), load(nginx(None), "http://{}/open"), 0.55)

    table("With the request log to without", "Requests a second", "Ratio", "Ratio by CPU time", "Target")
    for transport in ("events", "civetweb"):
        logged, quiet = (events(**OPEN, SF_TRANSPORT=transport, SF_LOG_LEVEL=level) for level in ("info", "warn"))
        compare(transport, load(logged, "http://{}/api/ping"), load(quiet, "http://{}/api/ping"), 0.9)


def crowd(app: App, sockets: ExitStack, texts: list[str], answer: bytes = b"") -> list[socket.socket]:
    """Connections that have each sent one of the texts, and have read up to `answer`."""
    clients = []
    for i in range(CROWD):
        client = sockets.enter_context(socket.create_connection(("127.0.0.1", app.port), 60, (f"127.0.1.{1 + i % 200}", 0)))
        client.sendall(texts[i % len(texts)].encode())
        clients.append(client)
    for client in clients if answer else []:
        if answer not in (text := client.recv(4096)):
            sys.exit(text)
    return clients


def login_beside_slow_clients() -> None:
    app = events(RATE_LIMIT_ENABLED="false", SF_REQUEST_TIMEOUT="1h")
    texts = ["", "GET / HTTP/1.1\r\nX: ", "POST /api/login HTTP/1.1\r\nHost: a\r\nContent-Length: 999\r\n\r\n"]
    idle = median(app.ask("/api/login", LOGIN, expect=200).seconds for _ in range(30))
    with ExitStack() as sockets:
        dripping, times = crowd(app, sockets, texts)[1::3], []
        for turn in range(30):
            for client in dripping[turn::30]:
                client.send(b"x")
            times.append(app.ask("/api/login", LOGIN, expect=200).seconds)
    verdict("A login beside silent, dripping and stalled clients, to its idle time", median(times) / idle, most=1.5)
    app.stop()


def idle_connections() -> None:
    app = events(SF_REQUEST_TIMEOUT="1h")
    before = app.megabytes()
    with ExitStack() as sockets:
        crowd(app, sockets, ["GET /healthz HTTP/1.1\r\nHost: a\r\n\r\n"], b" 200 ")
        verdict("KB for each idle connection", (app.megabytes() - before) * 1000 / CROWD, most=4)
    app.stop()


def event_streams() -> None:
    app = events(RATE_LIMIT_ENABLED="false")
    session = app.sign_in()
    before = app.megabytes()
    with ExitStack() as sockets, selectors.DefaultSelector() as waiting:
        for client in crowd(app, sockets, [f"GET /api/events HTTP/1.1\r\nHost: a\r\nCookie: {session['Cookie']}\r\n\r\n"], b" 200 "):
            waiting.register(client, selectors.EVENT_READ)
        verdict("KB for each event stream", (app.megabytes() - before) * 1000 / CROWD, most=4)
        started = time.perf_counter()
        app.ask("/api/notes", "title=News", session, expect=201)
        while waiting.get_map() and time.perf_counter() < started + 60:
            for key, _ in waiting.select(1):
                if b"News" in key.fileobj.recv(4096):
                    waiting.unregister(key.fileobj)
        verdict("Seconds until one event has reached them all", time.perf_counter() - started, most=1)
    app.stop()


resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
parts = sys.argv[2:] or ["rates", "crowds"]
if "rates" in parts:
    rates()
if "crowds" in parts:
    table(f"With {CROWD:,} clients", "Measured", "Target")
    login_beside_slow_clients()
    idle_connections()
    event_streams()
