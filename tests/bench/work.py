"""work.py BUILD [NAME...] times what apps do, each beside a floor from the same run: all rows, or those named.

A name is what stands before the colon in a row, and also stands for all that begin with it and a hyphen.
"""
import glob
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cache, partial
from itertools import count
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

from harness import BUILD, EMAIL, ENVIRONMENT, HERE, PASSWORD, ROUNDS, App, Server, body_type, folder, free_port, interleave, on_core, output, ratio, repeat, row, statuses, stop_servers, table, wrk

CONNECTIONS = 32
MARK = 9 * "@"  # as posts.lua knows it
PROSE = 'Grüße: the "quick" brown fox & the lazy dog met at 5 < 6, and then they talked it over for a while. '
LIMITS = {"sf-app": ("PING", "API_QUOTA"), "sf-conduit": ("READ", "WRITE")}
SECRET = os.urandom(32).hex()
Measure = Callable[[], float]
serial = count()


def check(holds: object, complaint: str) -> None:
    if not holds:
        sys.exit(complaint)


class SQLite:
    def __init__(self) -> None:
        self.url = f"sqlite:{folder()}/app.db"

    def connect(self) -> closing:
        return closing(sqlite3.connect(self.url.removeprefix("sqlite:"), timeout=30))

    def fill(self, script: str) -> None:
        with self.connect() as database:
            database.executescript(f"PRAGMA cache_size = -500000; BEGIN; {script}; COMMIT; PRAGMA wal_checkpoint(TRUNCATE)")

    def column(self, query: str) -> list[str]:
        with self.connect() as database:
            return [str(first) for first, in database.execute(query)]


@cache
def postgresql_port() -> int:
    """Starts a server with its default settings, so each commit is synced. It refuses to run as root."""
    programs = Path(max(glob.glob("/usr/lib/postgresql/*/bin/initdb") or [shutil.which("initdb")])).parent
    work, port, owner = folder(), free_port(), []
    if os.geteuid() == 0:
        work.parent.chmod(0o711)
        shutil.chown(work, "postgres")
        owner = ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"]
    output(*owner, programs / "initdb", "--no-sync", "--locale=C.UTF-8", "--username=app", "--auth=trust", work, cwd=work)
    Server([*owner, programs / "postgres", "-D", work, "-h", "127.0.0.1", "-k", "", "-p", port], port)
    while subprocess.run([programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port), "-U", "app", "-d", "postgres"]).returncode:
        time.sleep(0.05)
    return port


class PostgreSQL:
    def __init__(self) -> None:
        name, server = f"bench{next(serial)}", f"postgresql://app@127.0.0.1:{postgresql_port()}"
        output("psql", "-Xqc", f"CREATE DATABASE {name}", f"{server}/postgres")
        self.url = f"{server}/{name}"

    def fill(self, script: str) -> None:
        """The script keeps to the foreign keys, so they go unchecked. The rest is what autovacuum would do."""
        self.column(f"SET session_replication_role = replica; SET maintenance_work_mem = '256MB'; {script}; VACUUM ANALYZE; CHECKPOINT")

    def column(self, query: str) -> list[str]:
        return output("psql", "-XAtq", "-vON_ERROR_STOP=1", self.url, input=query).splitlines()


Database = SQLite | PostgreSQL


def start(database: Database, program: str = "sf-app", **settings: object) -> App:
    settings |= {f"RATE_LIMIT_{name}_POINTS": 10**9 for name in LIMITS.get(program, ())}
    return App(on_core(0), BUILD / program, SF_TRANSPORT="events", SF_DATABASE_URL=database.url, SF_SECRET=SECRET, **settings)


def seed(name: str, **sizes: object) -> str:
    return (HERE / "work" / name).read_text().format(**sizes)


def gets(app: App, path: str, headers: dict[str, str]) -> Measure:
    app.ask(path, None, headers, expect=200)
    measure = repeat(app, f"http://{{}}{path}", headers)
    return lambda: measure()[0]


class Posts:
    """Measures posts a second, and counts them. MARK in the body or a header becomes one of so many numbers."""

    def __init__(self, app: App, path: str, status: int, headers: dict[str, str], body: str, numbers: int = 10**9) -> None:
        self.app, self.path, self.status, self.numbers, self.answered = app, path, status, numbers, 0
        headers = headers | body_type(body) | {"Host": f"127.0.0.1:{app.port}", "Content-Length": len(body)}
        self.request = folder() / "request"
        self.request.write_text("\r\n".join([f"POST {path} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items()), "", body]))

    def __call__(self) -> float:
        started = time.perf_counter()
        counts = statuses(wrk(self.app, "work/posts.lua", 1, self.request, next(serial), self.numbers))
        check(list(counts) == [self.status], f"{self.path} gave {counts}: {self.app.log.read_text()[-500:]}")
        self.answered += counts[self.status]
        return counts[self.status] / (time.perf_counter() - started)


def compare(name: str, ours: Measure, floor_name: str, floor: Measure) -> None:
    results = interleave({"ours": ours, "floor": floor}, min(ROUNDS, 3))
    row(name, f"{median(results['ours']):,.0f}", floor_name, f"{median(results['floor']):,.0f}", f"{ratio(*results.values()):.2f}")


def check_stored(database: Database, query: str, posts: Posts) -> None:
    """What was answered is stored once. So may be what was under way when a round ended."""
    stored = int(database.column(query)[0])
    check(posts.answered <= stored <= posts.answered + 3 * CONNECTIONS, f"{posts.answered} were answered, but {query} gives {stored}")


def add_notes(app: App, cookie: dict[str, str], notes: int, body: str) -> None:
    for i in range(notes):
        app.ask("/api/notes", json.dumps({"title": f"Note {i} & <more>", "body": body}), cookie, expect=201)


def pages(name: str) -> None:
    app = start(SQLite())
    headers = app.sign_in() | {"Accept-Language": "de"}
    compare(f"{name}: the empty form for a note", gets(app, "/notes/new", headers), "The empty limited route", gets(app, "/api/ping", headers))
    for added, total, body in ((1, 1, "Milk"), (19, 20, 2 * PROSE)):
        add_notes(app, headers, added, body)
        page = app.ask("/notes", None, headers, expect=200).text
        check(page.count(" &amp; &lt;more&gt;</a>") == total and 'lang="de"' in page, page)
        compare(f"{name}: a list of {total}, in German", gets(app, "/notes", headers), "The same as JSON", gets(app, "/api/notes", headers))


def form_posts(kind: type, name: str) -> None:
    """Each post differs, so that it is no repeat. The limits are off, since a post past them takes a shorter way."""
    app = start(database := kind(), RATE_LIMIT_ENABLED="false")
    headers = app.sign_in() | {"Origin": f"http://127.0.0.1:{app.port}"}
    form = app.ask("/notes/new", None, headers, expect=200)
    headers["Cookie"] += "".join(f"; {cookie.split(';')[0]}" for cookie in form.headers.get_all("Set-Cookie"))
    token = re.search(r'name="sf_form" value="([^"]+)"', form.text)[1]
    for size, body in (("a line", PROSE), ("40 kB", 400 * PROSE)):
        posts = Posts(app, "/notes/new", 303, headers, f"{urlencode({'sf_form': token, 'body': body})}&title=Form{MARK}")
        compare(f"{name}: a note of {size}", posts, "The same as JSON", Posts(app, "/api/notes", 201, headers, json.dumps({"title": "JSON", "body": body})))
        check_stored(database, f"SELECT count(*) FROM notes WHERE title LIKE 'Form%' AND length(body) = {len(body)}", posts)


def pgbench(database: PostgreSQL, *statements: str) -> Measure:
    """As many connections as the app's pool has."""
    script = folder() / "script.sql"
    script.write_text("".join(f"{statement};\n" for statement in statements))
    return lambda: float(re.search(r"tps = ([\d.]+)", output(*on_core(0), "pgbench", "-n", "-c8", "-T1", "-Mprepared", "-f", script, database.url))[1])


def on_postgresql(name: str) -> None:
    app = start(database := PostgreSQL())
    cookie = app.sign_in()
    add_notes(app, cookie, 100, PROSE)
    database.fill(seed("accounts.sql", accounts=10_000, numbers=100_000) + "INSERT INTO notes (user_id, title, body) SELECT 2 + n % 9999, 'Other', 'Text' FROM numbers")
    token = database.column("SELECT token_hash FROM auth_sessions")[0]
    session = f"SELECT u.id, email, features, used_at FROM auth_sessions JOIN auth_users u ON u.id = user_id WHERE token_hash = '{token}'"
    floor = "pgbench: the session and the route's one statement"
    check(EMAIL in app.ask("/api/me", None, cookie, expect=200).text, "/api/me shows another user")
    compare(f"{name}: `GET /api/me`", gets(app, "/api/me", cookie), "pgbench: the session", pgbench(database, session))
    for limit in (20, 100):
        path = f"/api/notes?limit={limit}"
        check(len(json.loads(app.ask(path, None, cookie, expect=200).text)["notes"]) == limit, f"{path} lacks notes")
        query = f"SELECT id, title, body FROM notes WHERE user_id = 1 ORDER BY id DESC LIMIT {limit + 1}"
        compare(f"{name}: `GET /api/notes`, {limit} rows", gets(app, path, cookie), floor, pgbench(database, session, query))
    posts = Posts(app, "/api/notes", 201, cookie, json.dumps({"title": "Posted", "body": PROSE}))
    compare(f"{name}: `POST /api/notes`", posts, floor, pgbench(database, session, f"INSERT INTO notes (user_id, title, body) VALUES (1, 'Bare', '{PROSE}') RETURNING id, title, body"))
    check_stored(database, "SELECT count(*) FROM notes WHERE title = 'Posted'", posts)


def quotas(kind: type, name: str) -> None:
    for keys in (1, 100_000):
        app = start(database := kind(), "tests/bench-quota", SF_DATA_DIR=folder())
        database.fill(f"""WITH RECURSIVE keys (n) AS (SELECT 1000000000 UNION ALL SELECT n + 1 FROM keys WHERE n < {10**9 + keys - 1})
            INSERT INTO sf_quota_usage SELECT 'calls', '{time.strftime("%Y-%m", time.gmtime())}', substr(CAST(n AS TEXT), 2), 0, {10**15} FROM keys""")
        calls, floor = (Posts(app, path, 200, {"Team": MARK}, "", keys) for path in ("/metered", "/stored"))
        compare(f"{name}: reserve and settle, {keys:,} key{'s' * (keys > 1)}", calls, "A route that stores one row", floor)
        app.stop()
        check(database.column("SELECT count(*) FROM sf_quota_usage") == [str(keys)], "a key was not among those stored")
        check(database.column("SELECT count(*) FROM sf_quota_reservations") == ["0"], "a reservation was left")
        check_stored(database, "SELECT CAST(sum(used) AS BIGINT) / 7 FROM sf_quota_usage", calls)


def milliseconds(app: App, path: str, headers: dict[str, str]) -> tuple[float, str]:
    """The median of one request after another, and the answer. PostgreSQL may change a plan at its sixth use."""
    answers = [app.ask(path, None, headers, expect=200) for _ in range(21)]
    return 1000 * median(answer.seconds for answer in answers[6:]), answers[-1].text


def growth(name: str, small: dict[str, float], large: dict[str, float]) -> None:
    for case in small:
        row(f"{name}: {case}", f"{small[case]:.2f}", f"{large[case]:.2f}", f"{large[case] / small[case]:.1f}")


def conduit_times(database: Database, accounts: int, articles: int) -> dict[str, float]:
    app = start(database, "sf-conduit")
    login = app.ask("/api/users/login", json.dumps({"user": {"email": EMAIL, "password": PASSWORD}}), expect=200)
    headers = {"Authorization": f"Token {json.loads(login.text)['user']['token']}"}
    database.fill(seed("accounts.sql", accounts=accounts, numbers=articles) + seed("conduit.sql", accounts=accounts, articles=articles, body=10 * PROSE))

    def timed(path: str, condition: str, offset: int = 0) -> float:
        taken, text = milliseconds(app, path, headers)
        slugs, answer = database.column(f"SELECT slug FROM articles WHERE {condition} ORDER BY id DESC"), json.loads(text)
        check(slugs[offset:] and answer["articlesCount"] == len(slugs) and [each["slug"] for each in answer["articles"]] == slugs[offset:offset + 20], f"{path} gave {text}")
        return taken

    times, followed = {}, "author_id IN (SELECT author_id FROM follows WHERE user_id = 1)"
    for case, authors in (("5 authors", 5), ("a fifth of all authors", accounts // 5)):
        database.fill(f"DELETE FROM follows WHERE user_id = 1; INSERT INTO follows SELECT 1, id FROM profiles WHERE id % {accounts // authors} = 3")
        times[f"the feed of {case}"] = timed("/api/articles/feed", followed)
    times["that feed from its 100th article"] = timed("/api/articles/feed?offset=100", followed, 100)
    times["all articles"] = timed("/api/articles", "1 = 1")
    times["a common tag"] = timed("/api/articles?tag=Tag1", "id IN (SELECT article_id FROM tags WHERE canonical = 'tag1')")
    times["an author"] = timed("/api/articles?author=Writer9", "author_id = 9")
    times["a reader's favourites"] = timed("/api/articles?favorited=Writer9", "id IN (SELECT article_id FROM favorites WHERE user_id = 9)")

    with ThreadPoolExecutor() as background:
        comments = background.submit(Posts(app, "/api/articles/article-1/comments", 201, headers, json.dumps({"comment": {"body": PROSE}})))
        time.sleep(0.1)
        times[f"an author, while {CONNECTIONS} clients write"] = timed("/api/articles?author=Writer9", "author_id = 9")
        comments.result()
    app.stop()
    return times


def conduit(kind: type, name: str) -> None:
    growth(name, conduit_times(kind(), 100, 1000), conduit_times(kind(), 10_000, 100_000))


def search_times(database: Database, accounts: int) -> dict[str, float]:
    app = start(database)
    output(BUILD / "sf-app", "user", "grant", EMAIL, "admin", env=ENVIRONMENT | app.settings)
    cookie = app.sign_in()
    database.fill(seed("accounts.sql", accounts=accounts, numbers=accounts))
    names, times = sorted(database.column("SELECT email FROM auth_users")), {}
    for case, text, after in (("the first page", "", ""), ("a deep page", "", names[-200]), ("a name's start", "grace.g", ""),
                              ("a name's middle, which a large site reads as a start", "garcia12", ""), ("a miss", "nobody", "")):
        times[case], page = milliseconds(app, f"/admin/users?{urlencode({'q': text, 'after': after})}", cookie)
        matches = str.startswith if "Name starts with" in page else str.__contains__
        expected = [name for name in names if name > after and matches(name, text)][:50]
        check(re.findall(r'/admin/users/\d+">([^<]*)', page) == expected, f"{case}: {page}")
    app.stop()
    return times


def search(kind: type, name: str) -> None:
    growth(name, search_times(kind(), 1000), search_times(kind(), 1_000_000))


def on_both(name: str, run: Callable) -> dict[str, Callable]:
    return {f"{name}-{kind.__name__.lower()}": partial(run, kind) for kind in (SQLite, PostgreSQL)}


TABLES = {
    (f"With {CONNECTIONS} connections", "A second", "Floor", "The floor a second", "Ratio"):
        {"page": pages, **on_both("form", form_posts), "postgresql": on_postgresql, **on_both("quota", quotas)},
    ("Conduit, one request at a time", "ms among 1,000 articles", "ms among 100,000", "Ratio"): on_both("feed", conduit),
    ("The admin's search, one request at a time", "ms among 1,000 accounts", "ms among 1,000,000", "Ratio"): on_both("search", search),
}

if __name__ == "__main__":
    names = [name for rows in TABLES.values() for name in rows]
    named = {wanted: [name for name in names if f"{name}-".startswith(f"{wanted}-")] for wanted in sys.argv[2:] or names}
    for wanted, found in named.items():
        check(found, f"There is no row named {wanted}. Choose from {', '.join(names)}.")
    for heading, rows in TABLES.items():
        chosen = [name for name in rows if any(name in found for found in named.values())]
        if chosen:
            table(*heading)
        for name in chosen:
            rows[name](name)
            stop_servers()
            postgresql_port.cache_clear()
