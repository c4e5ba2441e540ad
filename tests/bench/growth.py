"""growth.py BUILD shows what ten times the input costs, and what a flood of keys leaves behind."""
import json
import statistics
import time

from harness import BUILD, App, folder, numbers, row, table


def multipart(size: int) -> tuple[str, str, dict[str, str]]:
    part = '--b\r\nContent-Disposition: form-data; name="{}"\r\n\r\n{}\r\n'
    body = part.format("id", "\r\n-" * (size // 3)) + "--b--"
    return "/api/notes", body, {"Content-Type": "multipart/form-data; boundary=b"}


# The notes that these post lack a title, so each is read in full and nothing is stored.
REQUESTS = {
    "JSON body, bytes": (100_000, lambda n: ("/api/notes", json.dumps({"x": "x" * n}), {})),
    "Form body, bytes": (100_000, lambda n: ("/api/notes", "x=" + "%41" * (n // 3), {})),
    "Multipart body, bytes": (100_000, multipart),
    "JSON values": (999, lambda n: ("/api/notes", json.dumps({f"k{i}": i for i in range(n)}), {})),
    "JSON nesting": (3, lambda n: ("/api/notes", '{"x":' + "[" * n + "]" * n + "}", {})),
    "Form fields": (100, lambda n: ("/api/notes", "&".join(f"k{i}=1" for i in range(n)), {})),
    "Header lines": (5, lambda n: ("/api/me", None, {f"X-{i}": "x" * 200 for i in range(n)})),
    "Notes on a page": (10, lambda n: (f"/api/notes?limit={n}", None, {})),
}


def request_cost(path: str, body: str | None, headers: dict[str, str]) -> tuple[float, float]:
    first = App(SF_THREADS=1, RATE_LIMIT_ENABLED="false")
    cookie = first.sign_in()
    for _ in range(100 * ("limit=" in path)):
        first.ask("/api/notes", "title=Note&body=" + "x" * 5000, cookie, expect=201)
    first.stop()
    app = App(SF_THREADS=1, RATE_LIMIT_ENABLED="false", SF_DATA_DIR=first.settings["SF_DATA_DIR"])
    app.ask("/api/me", None, cookie, expect=200)
    before = app.megabytes("VmHWM")
    times = [app.ask(path, body, cookie | headers, expect=422 if body else 200).seconds for _ in range(41)]
    return statistics.median(times), app.megabytes("VmHWM") - before


def blocklist_cost(lines: int) -> tuple[float, float]:
    """Start-up frees most of a megabyte, in which a list of 100,000 lines would partly hide."""
    path = folder() / "list"
    path.write_text("".join(f"password-{i}\n" for i in range(lines)))
    app = App(SF_PASSWORD_BLOCKLIST=path)
    return time.perf_counter() - app.started, app.megabytes("VmHWM") - App().megabytes("VmHWM")


def key_cost(length: int) -> tuple[float, float]:
    _, added, nanoseconds, _ = numbers(BUILD / "tests/bench-flood", 10_000, length)
    return nanoseconds / 1e9, added / 1e6


def compare(name: str, size: int, cost: object) -> None:
    (small_time, small_memory), (large_time, large_memory) = cost(size), cost(10 * size)
    row(name, f"{size:,}", f"{small_time * 1000:.3g}", f"{large_time * 1000:.3g}", f"{small_memory:.1f}", f"{large_memory:.1f}")
    # Twice the proportion, and a megabyte, are room for noise. A square law would give 100 times.
    assert large_time < 20 * small_time and large_memory < 20 * max(small_memory, 0) + 1, name


table("Input", "Size", "ms", "ms at 10 times", "Added MB", "MB at 10 times")
for name, (size, make) in REQUESTS.items():
    compare(name, size, lambda n: request_cost(*make(n)))
compare("Blocklist lines, at start-up", 300_000, blocklist_cost)
compare("Key length, for 10,000 keys", 1000, key_cost)

table("Distinct keys", "Keys held", "Added MB")
for count in (1_000_000, 10_000_000):
    held, added, _, _ = numbers(BUILD / "tests/bench-flood", count, 78)
    row(f"{count:,}", f"{held:,.0f}", f"{added / 1e6:.1f}")
    assert held == 1_000_000 and added <= 48 * held
