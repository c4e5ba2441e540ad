"""login.py BUILD measures sign-in: at rest, under attack, and for what its timing gives away."""
import socket
import sqlite3
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from statistics import median, quantiles

from harness import BUILD, EMAIL, LOGIN, App, statuses, table, verdict, wrk

ATTACK_SECONDS = 30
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


def spray(app: App, cookie: dict[str, str], idle: float) -> None:
    with sqlite3.connect(f"{app.settings['SF_DATA_DIR']}/app.db") as database:
        copy = "INSERT INTO auth_users (email, password_hash, features, created_at) SELECT ?, password_hash, '', 0 FROM auth_users LIMIT 1"
        database.executemany(copy, [(f"user{i}@example.com",) for i in range(1000)])
    database.close()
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


table("Sign-in", "Measured", "Target")
app = App(RATE_LIMIT_TRUST_PROXY_DEPTH=1)
cookie = app.sign_in()
idle = beside_a_bare_hash(app, cookie)
botnet(app)
spray(app, cookie, idle)
timing()
