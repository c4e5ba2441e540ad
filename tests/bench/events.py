"""events.py BUILD [NAME...] measures the event transport: all rows, or those named. BENCH_ROUNDS=1 makes a short run.

A row's name is in its first column. A name also stands for all that begin with it and a hyphen.
"""
import os
import resource
import selectors
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

from harness import BUILD, ENVIRONMENT, HERE, LOGIN, App, Measure, Server, folder, free_port, interleave, on_core, output, ratio, repeat, row, stop_servers, table, verdict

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


def load(server: Server, url: str, refused: bool = False, connections: int = 32) -> Measure:
    return repeat(server, url, {"Accept-Language": "de"}, None, refused, connections)


def compare(name: str, ours: Measure, theirs: Measure, least: float) -> None:
    results = interleave({"ours": ours, "theirs": theirs})
    (our_rates, our_cpu), (their_rates, their_cpu) = (zip(*values) for values in results.values())
    share = ratio(our_rates, their_rates)
    row(name, f"{round(median(our_rates), -2):,.0f}", f"{share:.2f}", f"{ratio(our_cpu, their_cpu):.2f}", f"at least {least}" + (", **missed**" if share < least else ""))


def make_pair() -> Path:
    pair = folder() / "pair.pem"
    output(*"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=bench".split(), "-keyout", pair, "-out", pair, stderr=subprocess.DEVNULL)
    return pair


def limited_route(scheme: str, outcome: str, connections: int, name: str) -> None:
    pair, refused = make_pair() if scheme == "https" else None, outcome == "refused"
    # The timeout is nginx's. On a busy machine wrk needs more than ours for a thousand handshakes.
    app = events(**SHUT if refused else OPEN, SF_TLS_CERT=pair or "", SF_REQUEST_TIMEOUT="60s")
    ours = load(app, scheme + "://{}/api/ping", refused, connections)
    theirs = load(nginx(pair), scheme + ("://{}/shut" if refused else "://{}/open"), refused, connections)
    compare(name, ours, theirs, 0.9 if pair else 1.0)


def among_bans(name: str) -> None:
    """The load comes from no banned address, so each request is looked up under every length of range."""
    app = events(**OPEN)
    shapes = ("10.{}.{}.7", "11.{}.{}.0/24", "12.{}.{}.16/28", "2001:db8:{}:{}::7", "raw:user-{}-{}")
    for i in range(1000):
        ban = ("ping" if i % 2 else "--all", shapes[i % len(shapes)].format(*divmod(i, 100)), "1d")
        output(BUILD / "sf-app", "limits", "block", *ban, env=ENVIRONMENT | app.settings)
    time.sleep(1)
    compare(f"{name}: with 1,000 bans in place", load(app, "http://{}/api/ping"), load(nginx(None), "http://{}/open"), 1.0)


def on_redis(name: str) -> None:
    """Redis shares the core of the load, so that each server has a core to itself."""
    port, peer_port = free_port(), free_port()
    Server([*on_core(1), "redis-server", "--port", port, "--bind", "127.0.0.1", "--save", ""], port)
    app = events(**OPEN, RATE_LIMIT_STRATEGY="redis", REDIS_URL=f"redis://127.0.0.1:{port}", RATE_LIMIT_TIMEOUT="5s")
    peer = Server([*on_core(0), "node", HERE / "peers/node_server.js", "fastify", peer_port, port], peer_port)
    ours, theirs = load(app, "http://{}/api/ping"), load(peer, "http://{}/open")
    for _ in range(3):  # Node compiles as it runs.
        theirs()
    compare(name, ours, theirs, 2.5)
    if "unavailable" in app.log.read_text():
        sys.exit(f"Some requests were counted in memory: {app.log.read_text()}")
    peer.stop()
    connections = output("redis-cli", "-p", port, "client", "list").count("cmd=evalsha")
    row(f"{name}: connections to Redis", connections, "", "", "at most 8" + (", **missed**" if connections > 8 else ""))


def among_sessions(name: str) -> None:
    app = events()
    cookie = app.sign_in_among(100_000)
    compare(f"{name}: /api/me among 100,000", repeat(app, "http://{}/api/me", {"Cookie": cookie}), load(nginx(None), "http://{}/open"), 0.55)


def request_log(transport: str, name: str) -> None:
    logged, quiet = (events(**OPEN, SF_TRANSPORT=transport, SF_LOG_LEVEL=level) for level in ("info", "warn"))
    compare(name, load(logged, "http://{}/api/ping"), load(quiet, "http://{}/api/ping"), 0.9)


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


def login_beside_slow_clients(name: str) -> None:
    app = events(RATE_LIMIT_ENABLED="false", SF_REQUEST_TIMEOUT="1h")
    texts = ["", "GET / HTTP/1.1\r\nX: ", "POST /api/login HTTP/1.1\r\nHost: a\r\nContent-Length: 999\r\n\r\n"]
    idle = median(app.ask("/api/login", LOGIN, expect=200).seconds for _ in range(30))
    with ExitStack() as sockets:
        dripping, times = crowd(app, sockets, texts)[1::3], []
        for turn in range(30):
            for client in dripping[turn::30]:
                client.send(b"x")
            times.append(app.ask("/api/login", LOGIN, expect=200).seconds)
    verdict(f"{name}: a login beside silent, dripping and stalled clients, to its idle time", median(times) / idle, most=1.5)


def idle_connections(name: str) -> None:
    app = events(SF_REQUEST_TIMEOUT="1h")
    before = app.megabytes()
    with ExitStack() as sockets:
        crowd(app, sockets, ["GET /healthz HTTP/1.1\r\nHost: a\r\n\r\n"], b" 200 ")
        verdict(f"{name}: KB for each idle connection", (app.megabytes() - before) * 1000 / CROWD, most=4)


def event_streams(name: str) -> None:
    app = events(RATE_LIMIT_ENABLED="false")
    session = app.sign_in()
    before = app.megabytes()
    with ExitStack() as sockets, selectors.DefaultSelector() as waiting:
        for client in crowd(app, sockets, [f"GET /api/events HTTP/1.1\r\nHost: a\r\nCookie: {session['Cookie']}\r\n\r\n"], b" 200 "):
            waiting.register(client, selectors.EVENT_READ)
        verdict(f"{name}: KB for each event stream", (app.megabytes() - before) * 1000 / CROWD, most=4)
        started, spent = time.perf_counter(), app.cpu_seconds()
        app.ask("/api/notes", "title=News", session, expect=201)
        while waiting.get_map() and time.perf_counter() < started + 60:
            for key, _ in waiting.select(1):
                if b"News" in key.fileobj.recv(4096):
                    waiting.unregister(key.fileobj)
        verdict(f"{name}: seconds until one event has reached them all", time.perf_counter() - started, most=1)
        verdict(f"{name}: the server's CPU seconds meanwhile", app.cpu_seconds() - spent)


def download(_: str) -> None:
    subprocess.run([sys.executable, "-B", HERE / "files.py", BUILD], env=os.environ | {"SF_TRANSPORT": "events"}, check=True)


def is_named(name: str, wanted: str) -> bool:
    return f"{name}-".startswith(f"{wanted}-")


RATES = ("Requests a second", "Ratio", "Ratio by CPU time", "Target")
SHAPES = product(("http", "https"), ("allowed", "refused"), (32, 1000))
TABLES = {
    ("To nginx's limit_req", *RATES): {"-".join(map(str, shape)): partial(limited_route, *shape) for shape in SHAPES} | {"bans": among_bans, "sessions": among_sessions},
    ("To Fastify with @fastify/rate-limit, both on Redis", *RATES): {"redis": on_redis},
    ("With the request log to without", *RATES): {f"log-{transport}": partial(request_log, transport) for transport in ("events", "civetweb")},
    (f"With {CROWD:,} clients", "Measured", "Target"): {"login": login_beside_slow_clients, "idle": idle_connections, "streams": event_streams},
    (): {"download": download},
}

names = [name for rows in TABLES.values() for name in rows]
wanted = sys.argv[2:] or names
for each in wanted:
    if not any(is_named(name, each) for name in names):
        sys.exit(f"There is no row named {each}. Choose from {', '.join(names)}.")
resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
failed = []
for heading, rows in TABLES.items():
    chosen = [name for name in rows if any(is_named(name, each) for each in wanted)]
    if chosen and heading:
        table(*heading)
    for name in chosen:
        try:
            rows[name](name)
        except (SystemExit, OSError, subprocess.CalledProcessError) as failure:
            print(f"{name} failed: {failure}", file=sys.stderr)
            failed.append(name)
        stop_servers()
if failed:
    sys.exit(f"These rows failed: {' '.join(failed)}")
