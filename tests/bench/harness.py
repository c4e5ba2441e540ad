"""Servers on loopback, load from wrk, and tables. What it starts ends with the script."""
import atexit
import ctypes
import http.client
import os
import re
import socket
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(sys.argv[1]).resolve()
ROUNDS = int(os.environ.get("BENCH_ROUNDS", 7))
EMAIL, PASSWORD = "ada@example.com", "harbour-lantern-gravel"
LOGIN = f"email={EMAIL}&password={PASSWORD}"
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("SF_", "RATE_LIMIT_"))}
Measure = Callable[[], tuple[float, float]]  # requests a second, and for each second of the server's CPU time
_work = tempfile.TemporaryDirectory()
_servers = []


@atexit.register
def stop_servers() -> None:
    while _servers:
        _servers.pop().stop()


def folder() -> Path:
    return Path(tempfile.mkdtemp(dir=_work.name))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def output(*command: object, **options: object) -> str:
    return subprocess.run([*map(str, command)], check=True, text=True, stdout=subprocess.PIPE, **options).stdout


def numbers(*command: object) -> list[float]:
    return [float(word) for word in output(*command).split()]


class Server:
    def __init__(self, command: list[object], port: int, settings: dict[str, str] | None = None) -> None:
        self.port, self.log = port, folder() / "log"
        started = time.perf_counter()
        with self.log.open("w") as log:
            self.process = subprocess.Popen([*map(str, command)], env=ENVIRONMENT | (settings or {}), stdout=log, stderr=log)
        _servers.append(self)
        while not self.listens():
            if self.process.poll() is not None:
                sys.exit(f"{command} did not start: {self.log.read_text()}")
            time.sleep(0.001)
        self.started = started

    def listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()

    def megabytes(self, field: str = "VmRSS") -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"{field}:\s*(\d+)", status)[1]) * 1024 / 1e6

    def cpu_seconds(self) -> float:
        """With that of the threads which have ended."""
        clock = ctypes.c_int()
        ctypes.CDLL(None).clock_getcpuclockid(self.process.pid, ctypes.byref(clock))
        return time.clock_gettime(clock.value)

    def ask(self, path: str, body: str | None = None, headers: dict[str, str] | None = None, expect: int | None = None) -> http.client.HTTPResponse:
        """One request. The response gains `text` and `seconds`."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        started = time.perf_counter()
        connection.request("GET" if body is None else "POST", path, body, body_type(body) | (headers or {}))
        response = connection.getresponse()
        response.text = response.read().decode("latin-1")
        response.seconds = time.perf_counter() - started
        connection.close()
        if expect not in (None, response.status):
            sys.exit(f"{path} gave {response.status}, not {expect}: {response.text}")
        return response


class App(Server):
    """The sample with its default settings, but for the request log and those given."""

    def __init__(self, pin: list[str] | None = None, program: Path = BUILD / "sf-app", **given: object) -> None:
        port = free_port()
        self.settings = {"SF_LISTEN": f"127.0.0.1:{port}", "SF_DATA_DIR": str(folder()), "SF_LOG_LEVEL": "warn"}
        self.settings |= {name: str(value) for name, value in given.items()}
        if "SF_DATA_DIR" not in given:
            output(program, "user", "add", EMAIL, input=PASSWORD, env=ENVIRONMENT | self.settings)
        super().__init__([*(pin or []), program], port, self.settings)

    def sign_in(self) -> dict[str, str]:
        """The Cookie header of a signed-in, known client."""
        cookies = self.ask("/api/login", LOGIN, expect=200).headers.get_all("Set-Cookie")
        return {"Cookie": "; ".join(cookie.split(";")[0] for cookie in cookies)}

    def insert(self, statement: str, rows: list[tuple]) -> None:
        with closing(sqlite3.connect(f"{self.settings['SF_DATA_DIR']}/app.db")) as database, database:
            database.executemany(statement, rows)

    def sign_in_among(self, sessions: int) -> str:
        """The session cookie alone, whose row is then copied so many times."""
        cookie = self.sign_in()["Cookie"].split(";")[0]
        with closing(sqlite3.connect(f"{self.settings['SF_DATA_DIR']}/app.db")) as database:
            others = ", ".join(column[1] for column in database.execute("PRAGMA table_info(auth_sessions)").fetchall()[1:])
        self.insert(f"INSERT INTO auth_sessions SELECT lower(hex(randomblob(32))), {others} FROM auth_sessions LIMIT 1", [()] * sessions)
        return cookie


def body_type(body: str | None) -> dict[str, str]:
    if body is None:
        return {}
    return {"Content-Type": "application/json" if body.startswith("{") else "application/x-www-form-urlencoded"}


def on_core(index: int) -> list[str]:
    cores = sorted(os.sched_getaffinity(0))
    return ["taskset", "-c", str(cores[index % len(cores)])]


def repeat(server: Server, url: str, headers: dict[str, str], body: str | None = None, refused: bool = False, connections: int = 32) -> Measure:
    """A function that sends one request over and over from the second core. It stops the run unless all succeed, or all are refused.

    The URL has {} in place of the server's address.
    """
    script = folder() / "request.lua"
    script.write_text(f"wrk.method, wrk.body = 'POST', [[{body}]]" if body else "")
    options = ["-t1", f"-c{connections}", "--timeout", "60s", "-s", script, *(f"-H{name}: {value}" for name, value in (headers | body_type(body)).items())]

    # Making the connections is part of a run, and TLS handshakes can fill a short one.
    def measure(seconds: int = (1 if connections == 32 else 3) * (3 if url.startswith("https") else 1)) -> tuple[float, float]:
        before = server.cpu_seconds()
        report = output(*on_core(1), "wrk", f"-d{seconds}s", *options, url.format(f"127.0.0.1:{server.port}"))
        total = int(re.search(r"(\d+) requests in", report)[1])
        if not total and seconds < 20:
            return measure(2 * seconds)
        errors = int(re.search(r"Non-2xx or 3xx responses: (\d+)|$", report)[1] or 0)
        if not total or "Socket errors" in report or (total - errors > 1 if refused else errors):  # nginx allows one a minute
            sys.exit(f"{server.process.args}: {report}{server.log.read_text()[-500:]}")
        return float(re.search(r"Requests/sec: *([\d.]+)", report)[1]), total / (server.cpu_seconds() - before)

    return measure


def wrk(server: Server, script: str, seconds: int, *arguments: object, connections: int = 32) -> subprocess.Popen:
    """Starts load from a script of this folder, on no core in particular."""
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "30s", "-s", HERE / script, f"http://127.0.0.1:{server.port}", *arguments]
    return subprocess.Popen([*map(str, command)], stdout=subprocess.PIPE, text=True)


def statuses(load: subprocess.Popen) -> dict[int, int]:
    """Waits for load that counts its statuses."""
    report = load.communicate()[0]
    if load.returncode or "Socket errors" in report:
        sys.exit(report)
    return {int(status): int(count) for status, count in re.findall(r"^status (\d+) (\d+)", report, re.M)}


def interleave(contenders: dict[str, object], rounds: int = ROUNDS) -> dict[str, list[float]]:
    """Calls each function in turn, so many times over."""
    results = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, measure in contenders.items():
            results[name].append(measure())
    return results


def table(title: str, *columns: str) -> None:
    print(f"\n| {' | '.join([title, *columns])} |\n{'|---' * (len(columns) + 1)}|", flush=True)


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def rates(title: str, results: dict[str, list[float]]) -> None:
    table(title, "Median", "Lowest to highest")
    for name, values in results.items():
        row(name, f"{round(statistics.median(values), -2):,.0f}", f"{round(min(values), -2):,.0f} to {round(max(values), -2):,.0f}")


def ratio(ours: list[float], theirs: list[float]) -> float:
    """The median of each round's ratio, which a machine's slow minutes move least."""
    return statistics.median(a / b for a, b in zip(ours, theirs))


def verdict(name: str, value: float, least: float | None = None, most: float | None = None) -> None:
    """A row under table(..., "Measured", "Target")."""
    target = f"at least {least}" if least is not None else f"at most {most}" if most is not None else ""
    missed = (least is not None and value < least) or (most is not None and value > most)
    row(name, f"{value:,.2f}" if isinstance(value, float) else f"{value:,}", target + (", **missed**" if missed else ""))
