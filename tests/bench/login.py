"""login.py BUILD [links] measures sign-in: at rest, under attack, and for what its timing gives away. "links" runs only the last part."""
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from statistics import median, quantiles

from harness import BUILD, EMAIL, ENVIRONMENT, HERE, LOGIN, PASSWORD, App, folder, output, statuses, table, verdict, wrk

ATTACK_SECONDS = int(os.environ.get("BENCH_SECONDS", 30))
NEWCOMERS = int(os.environ.get("BENCH_NEWCOMERS", 100))
addresses = count(1)


def from_anywhere() -> dict[str, str]:
    return {"X-Forwarded-For": f"2001:db8:ffff:{next(addresses):x}::1"}


def owner_login(app: App, cookie: dict[str, str]) -> float:
    return app.ask("/api/login", LOGIN, cookie | from_anywhere(), expect=200).seconds


def beside_a_bare_hash(app: App, cookie: dict[str, str]) -> float:
    with subprocess.Popen(BUILD / "tests/bench-hash", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as hasher:
        pairs = []
        for _ in range(200):
            print(file=hasher.stdin, flush=True)
            pairs.append((float(hasher.stdout.readline()), owner_login(app, cookie)))
    bare, idle = map(median, zip(*pairs))
    verdict("A right login, in ms", idle * 1000)
    verdict("That to one bare Argon2id hash", idle / bare, most=1.15)
    return idle


def botnet(app: App) -> None:
    with ThreadPoolExecutor(200) as pool:
        answers = list(pool.map(lambda _: app.ask("/api/login", f"email={EMAIL}&password=guess", from_anywhere()), range(1000)))
    counts = Counter(answer.status for answer in answers)
    assert counts.keys() == {401, 429}, counts
    verdict("Guesses checked, of 1,000 addresses at one account", counts[401], most=20)
    verdict("Guesses a day after that, by Retry-After", 86400 // max(int(answer.getheader("Retry-After", 0)) for answer in answers), most=240)


def add_accounts(app: App) -> None:
    app.insert("INSERT INTO auth_users (email, features, created_at) VALUES (?, '', 0)",
               [(f"{kind}{i}@example.com",) for kind, number in (("user", 1000), ("newcomer", 3 * NEWCOMERS)) for i in range(number)])
    app.insert("INSERT INTO auth_credentials (user_id, kind, secret, added_at) "
               "SELECT id, 'password', (SELECT secret FROM auth_credentials LIMIT 1), 0 FROM auth_users WHERE id > 1", [()])


def spray(app: App, cookie: dict[str, str], idle: float) -> None:
    attack, times = wrk(app, "spray.lua", ATTACK_SECONDS, connections=128), []
    while attack.poll() is None:
        times.append(owner_login(app, cookie))
    counts = statuses(attack)
    assert counts.keys() <= {401, 429, 503}, counts
    verdict("Sprayed guesses a second", sum(counts.values()) // ATTACK_SECONDS)
    verdict("Of those, checked", counts[401] // ATTACK_SECONDS)
    verdict("The owner's logins meanwhile, all successful", len(times))
    verdict("Their p99 to the idle median", quantiles(times, n=100)[-1] / idle, most=3)
    verdict("Peak resident MB", app.megabytes("VmHWM"), most=128)


class Solver:
    """An attacker who solves every challenge on one core, and has enough requests open to fill the lane."""

    def __init__(self, app: App) -> None:
        self.app, self.lock, self.stopped = app, threading.Lock(), False
        self.process = subprocess.Popen(BUILD / "tests/bench-solver", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.started, self.pool = time.monotonic(), ThreadPoolExecutor(48)
        self.guessers = [self.pool.submit(self.guess) for _ in range(48)]

    def guess(self) -> list[tuple[int, int]]:
        """Gives the bits and the status of each guess that had a proof."""
        results = []
        while not self.stopped:
            client, body = from_anywhere(), f"email=nobody{next(addresses)}@example.com&password=guess"
            work = json.loads(self.app.ask("/api/login", body, client).text).get("work")
            if work:
                with self.lock:
                    print(work["bits"], work["challenge"], file=self.process.stdin, flush=True)
                    proof = f"{work['challenge']}:{self.process.stdout.readline().strip()}"
                results.append((work["bits"], self.app.ask("/api/login", body, client | {"X-Proof-Of-Work": proof}).status))
        return results

    def stop(self) -> None:
        self.stopped = True
        bits, answers = zip(*(result for guesser in self.guessers for result in guesser.result()))
        self.process.communicate()
        verdict("The solver's guesses checked, a second", answers.count(401) / (time.monotonic() - self.started))
        verdict("Its median difficulty, in bits", int(median(bits)))
        verdict("Its highest", max(bits))


def newcomers(app: App, cookie: dict[str, str], idle: float, solving: bool, links: bool = False) -> None:
    """People sign in with Chromium during the spray, and the owner five times a second. Whoever is not done in time has failed."""
    slow = solving and not links
    people, seconds = (max(NEWCOMERS // 10, 2), 330) if slow else (NEWCOMERS, 600)
    first = NEWCOMERS * (solving + links)
    title = "The solver, and newcomers who take a mailed link" if links else "The spray, and a solver on one core" if solving else "Newcomers during the spray"
    table(title, "Measured", "Target")
    attack, times = wrk(app, "spray.lua", seconds + 5, connections=128), []
    solver = Solver(app) if solving else None
    time.sleep(3 if solving else 0)  # for the difficulty to settle
    command = ["timeout", seconds, "node", HERE / "newcomers.mjs", f"http://127.0.0.1:{app.port}", PASSWORD, first, people]
    command += [f"{app.settings['SF_DATA_DIR']}/mail"] if links else []
    chromium = shutil.which(os.environ.get("CHROMIUM", "chromium-headless-shell"))
    try:
        with subprocess.Popen([*map(str, command)], env=os.environ | {"CHROMIUM": chromium}, stdout=subprocess.PIPE, text=True) as browser:
            while browser.poll() is None:
                times.append(owner_login(app, cookie))
                time.sleep(0.2)
            waits, proofs, mailed = zip(*(map(float, line.split()) for line in browser.stdout))
    finally:
        if solver:
            solver.stop()
        attack.send_signal(signal.SIGINT)
    counts = statuses(attack)
    assert counts.keys() <= {401, 429, 503}, counts
    verdict(f"Of {people} newcomers, those who got in", sum(wait < float("inf") for wait in waits), least=people)
    verdict("Those who did within 5 s", sum(wait <= 5 for wait in waits), least=None if slow else people)
    verdict("Those who sent a proof", sum(map(bool, proofs)))
    verdict("Those who took a link", int(sum(mailed)))
    verdict("Their median seconds", median(waits))
    verdict("Their longest", max(waits))
    verdict("The owner's median meanwhile, to the idle median", median(times) / idle, most=3)
    verdict("The owner's p99, to that", quantiles(times, n=100, method="inclusive")[-1] / idle, most=3)


def timing() -> None:
    with socket.create_server(("127.0.0.1", 0)) as silent_mail_server:
        app = App(RATE_LIMIT_ENABLED="false", SF_MAIL_URL=f"smtp://127.0.0.1:{silent_mail_server.getsockname()[1]}")
        for path, status in (("/api/login", 401), ("/api/reset", 200)):
            times = {EMAIL: [], "eve@example.com": []}
            for turn in range(200):
                for email in sorted(times, reverse=turn % 2):
                    times[email].append(app.ask(path, f"email={email}&password=guess", expect=status).seconds * 1000)
            for name, values in zip(("a known", "an unknown"), times.values()):
                verdict(f"Median ms of {path} for {name} account", median(values))


def moving_in() -> None:
    sheet, settings = folder() / "users.csv", ENVIRONMENT | {"SF_DATA_DIR": str(folder())}
    bcrypt = "$2b$04$xyb0IfwNdEgak0w0gAaGnePGazmtVBAoqVbr2wscJ61LXyMaK21Oy"
    sheet.write_text("email,password_hash\n" + "".join(f"user{i}@example.com,{bcrypt}\n" for i in range(100_000)))
    started = time.perf_counter()
    output(BUILD / "sf-app", "user", "import", sheet, env=settings)
    verdict("Seconds to import 100,000 accounts", time.perf_counter() - started)


table("Sign-in", "Measured", "Target")
app = App(RATE_LIMIT_TRUST_PROXY_DEPTH=1)
cookie = app.sign_in()
idle = beside_a_bare_hash(app, cookie)
add_accounts(app)
if sys.argv[2:] != ["links"]:
    botnet(app)
    spray(app, cookie, idle)
    timing()
    moving_in()
    newcomers(app, cookie, idle, solving=False)
    newcomers(app, cookie, idle, solving=True)
newcomers(app, cookie, idle, solving=True, links=True)
