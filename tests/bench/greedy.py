"""greedy.py BUILD has one user take all that the sample's limits allow, on the device settings,
while an ordinary user works. Each is a process with an address of its own."""
import atexit
import http.client
import json
import multiprocessing
import os
import re
import socket
import ssl
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# The disk that gets filled is a mount that only this process and its children see.
if "BENCH_OWN_MOUNTS" not in os.environ and subprocess.run(["unshare", "-rm", "true"]).returncode == 0:
    os.execvpe("unshare", ["unshare", "-rm", sys.executable, "-B", *sys.argv], os.environ | {"BENCH_OWN_MOUNTS": "1"})

from harness import BUILD, ENVIRONMENT, HERE, PASSWORD, App, Server, body_type, folder, free_port, output, row, table, verdict

SECONDS = int(os.environ.get("BENCH_SECONDS", 10))
BUDGET_MIB = 16
STATED_MB = int(re.search(r"\*\*(\d+) MB over idle\*\*", (HERE.parents[1] / "docs/deploying.md").read_text())[1])
SMALL_DISK = "BENCH_OWN_MOUNTS" in os.environ
LONGEST = "\N{MUSICAL SYMBOL G CLEF}" * 50000
TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
TLS.check_hostname, TLS.verify_mode = False, ssl.CERT_NONE  # the app on loopback signs its own


class User:
    def __init__(self, name: str, source: str) -> None:
        self.email, self.source, self.headers = f"{name}@example.com", source, {}
        output(BUILD / "sf-app", "user", "add", self.email, input=PASSWORD, env=ENVIRONMENT | app.settings)
        self.headers = {"Authorization": "Bearer " + self.must("POST", "/api/login", {"email": self.email, "password": PASSWORD})["token"]}

    def connect(self) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection("127.0.0.1", app.port, timeout=30, source_address=(self.source, 0), context=TLS)

    def begin(self, connection: http.client.HTTPSConnection, method: str, path: str, body: dict | bytes | None = None) -> http.client.HTTPResponse:
        kind = body_type("{") if isinstance(body, dict) else {}
        connection.request(method, path, json.dumps(body, ensure_ascii=False).encode() if kind else body, self.headers | kind)
        return connection.getresponse()

    def call(self, *request: object, on: http.client.HTTPSConnection | None = None) -> tuple[int, bytes]:
        """The status is 0 if the connection broke."""
        connection = on or self.connect()
        try:
            response = self.begin(connection, *request)
            return response.status, response.read()
        except (OSError, http.client.HTTPException):
            connection.close()
            return 0, b""

    def must(self, *request: object) -> dict:
        status, body = self.call(*request)
        if not 200 <= status < 300:
            raise SystemExit(f"{request[:2]} gave {status}: {body[:200]}")
        return json.loads(body or "{}")

    def stall(self, path: str, held: list) -> int:
        """Reads the head of the response and no more."""
        try:
            response = self.begin(connection := self.connect(), "GET", path)
        except (OSError, http.client.HTTPException):
            return 0
        if response.status == 200:
            held.append((connection, response))
        return response.status


def be_greedy(user: User, note: int, begun, over, report) -> None:
    """Its 1,000 API calls an hour go on 600 downloads, and then on pages and changes until the end."""
    os.nice(19)  # its own work would be done on another machine
    seen, held = Counter(), []
    for _ in range(12):
        seen["notes for a webhook that never answers", user.call("POST", "/api/notes", {"title": "Hook"})[0]] += 1
    for index in range(6):
        seen["sign-ups that the mail server refuses", user.call("POST", "/api/signup", {"email": f"never@{index}.example.com"})[0]] += 1
    seen["sign-ups at which the mail server hangs", user.call("POST", "/api/signup", {"email": "silent@example.com"})[0]] += 1
    for _ in range(2):
        seen["exports that stall", user.stall("/api/exports", held)] += 1
    for _ in range(10):
        seen["event streams that stall", user.stall("/api/events", held)] += 1
    begun.set()
    with ThreadPoolExecutor(21) as threads:
        downloads = threads.submit(lambda: [user.stall("/api/files/large", held) for _ in range(600)])
        for turn in range(10):
            seen.update(("largest pages, 20 at once", status) for status, _ in threads.map(lambda _: user.call("GET", "/api/notes?limit=100"), range(20)))
            seen.update(("changes of a largest note", user.call("PATCH", f"/api/notes/{note}", {"body": LONGEST})[0]) for _ in range(12))
            seen["uploads of 4 MB, until the disk is full", user.call("PUT", f"/api/files/{turn}", bytes(4 << 20))[0]] += 1
            over.wait(SECONDS / 20)
        seen.update(("downloads that stall", status) for status in downloads.result())
    over.wait()
    report.put(seen)


def work(user: User) -> tuple[float, int]:
    """The p99 in milliseconds, and the errors, of 800 calls at an even pace."""
    calls = [("GET", "/api/me"), ("GET", "/api/notes"), ("GET", "/api/files/small"), ("GET", "/api/me"), ("POST", "/api/notes", {"title": "Milk"})]
    connection, times, errors = user.connect(), [], 0
    connection.connect()
    start = time.perf_counter()
    for index in range(800):
        time.sleep(max(0, start + index * SECONDS / 800 - time.perf_counter()))
        before = time.perf_counter()
        errors += not 200 <= user.call(*calls[index % len(calls)], on=connection)[0] < 300
        times.append(time.perf_counter() - before)
    return sorted(times)[len(times) * 99 // 100] * 1000, errors


def watch_budget(over, peak) -> None:
    reader = http.client.HTTPSConnection("127.0.0.1", app.port, timeout=30, context=TLS)
    while not over.wait(0.1):
        reader.request("GET", "/metrics", headers={"Authorization": "Bearer metrics"})
        peak.value = max(peak.value, int(re.search(rb"^sf_buffered_bytes (\d+)", reader.getresponse().read(), re.M)[1]))


def seconds_until(happened) -> float:
    start = time.perf_counter()
    while not happened() and time.perf_counter() - start < 30:
        time.sleep(0.01)
    return time.perf_counter() - start


def has_caller(listener: socket.socket) -> bool:
    try:
        listener.accept()[0].close()
    except BlockingIOError:
        return False
    return True


mail_port = free_port()
mail = Server(["/usr/bin/python3", "-B", HERE.parent / "support/smtp_server.py", mail_port, "plain"], mail_port)
silent, receiver = socket.create_server(("127.0.0.1", 0)), socket.create_server(("127.0.0.1", 0))
receiver.setblocking(False)
disk = folder()
if SMALL_DISK:
    output("mount", "-t", "tmpfs", "-o", "size=104m", "none", disk)
    atexit.register(output, "umount", "-l", disk)
else:
    print("This machine allows no private mount, so the greedy user does not fill the disk.")
app = App(["prlimit", "--nofile=1024"], SF_DATA_DIR=disk / "data", SF_METRICS_TOKEN="metrics",
          SF_TLS_CERT="self-signed", SF_MAX_CONNECTIONS=500, SF_MAX_BUFFERED_MB=BUDGET_MIB, SF_THREADS=32,
          SF_SIGNUP="open", SF_MAIL_URL=f"smtp://127.0.0.1:{mail_port}", SF_MAIL_FROM="app@example.com", SF_HTTP_ALLOW="127.0.0.1")
alone, ordinary, greedy = User("alone", "127.0.0.2"), User("ordinary", "127.0.0.3"), User("greedy", "127.0.0.4")
for each in alone, ordinary:
    each.must("PUT", "/api/files/small", bytes(100_000))
greedy.must("PUT", "/api/files/large", bytes(32 << 20))
largest = greedy.must("POST", "/api/notes", {"title": "Long"})["id"]
app.insert(f"INSERT INTO notes (user_id, title, body) SELECT user_id, title, ? FROM notes WHERE id = {largest}", [(LONGEST,)] * 100)
greedy.must("PUT", "/api/webhook", {"url": f"http://127.0.0.1:{silent.getsockname()[1]}/"})

idle_p99, idle_errors = work(alone)
Path(f"/proc/{app.process.pid}/clear_refs").write_text("5")
idle_mb = app.megabytes()

processes = multiprocessing.get_context("fork")
begun, over, report = processes.Event(), processes.Event(), processes.Queue()
attack = processes.Process(target=be_greedy, args=(greedy, largest, begun, over, report), daemon=True)
attack.start()
buffered = processes.Value("q", 0)
watch = processes.Process(target=watch_budget, args=(over, buffered), daemon=True)
watch.start()
begun.wait(60)
busy_p99, busy_errors = work(ordinary)
ordinary.must("POST", "/api/reset", {"email": ordinary.email})
mail_wait = seconds_until(lambda: ordinary.email in mail.log.read_text())
ordinary.must("PUT", "/api/webhook", {"url": f"http://127.0.0.1:{receiver.getsockname()[1]}/"})
ordinary.must("POST", "/api/notes", {"title": "Hook"})
webhook_wait = seconds_until(lambda: has_caller(receiver))
over.set()
seen = report.get(timeout=120)
attack.join()
watch.join()
if watch.exitcode:
    raise SystemExit("/metrics could not be read")
peak_mb = app.megabytes("VmHWM") - idle_mb
silent.close()
time.sleep(5)

table("What the greedy user sent", "Answers, with 0 for a broken connection")
for what in dict.fromkeys(what for what, _ in seen):
    row(what, ", ".join(f"{count} of {status}" for (each, status), count in seen.items() if each == what))
table("The ordinary user meanwhile", "Measured", "Target")
verdict("Errors in 800 calls", idle_errors + busy_errors, most=0)
verdict("p99 in ms, alone", idle_p99)
verdict("p99 in ms, beside the greedy user", busy_p99)
verdict("Their ratio", busy_p99 / idle_p99, most=3)
verdict("Seconds until a reset mail arrives", mail_wait, most=2)
verdict("Seconds until a webhook arrives", webhook_wait, most=2)
verdict("Most MiB seen in the budget", buffered.value / 2**20, most=BUDGET_MIB)
verdict("Peak MB over idle", peak_mb, most=STATED_MB)
verdict("MB over idle, five seconds later", app.megabytes() - idle_mb)
