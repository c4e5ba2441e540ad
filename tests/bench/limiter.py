"""limiter.py BUILD measures decisions a second on each store, beside the peers."""
import os

from harness import BUILD, HERE, ROUNDS, Server, folder, free_port, interleave, numbers, on_core, output, rates, ratio, table, verdict

SIZES = (10_000, 1_000_000)
PROGRAMS = BUILD / "tests"
NODE = ("node", HERE / "peers/limiter.js")

go = folder() / "limiter"
output("go", "build", "-o", go, HERE / "peers/limiter.go", env=os.environ | {"GO111MODULE": "off", "GOPATH": "/usr/share/gocode"})

memory = {}
for _ in range(ROUNDS):
    for name, command in (("Go", [go]), ("rate-limiter-flexible", NODE)):
        for keys, rate in zip(SIZES, numbers(*on_core(1), *command)):
            memory.setdefault(f"{name}, {keys:,} keys", []).append(rate)
    for kind in ("fixed", "smooth"):
        for keys in SIZES:
            memory.setdefault(f"Steadfast {kind}, {keys:,} keys", []).extend(numbers(*on_core(1), PROGRAMS / "bench-memory", kind, keys, 1))
        memory.setdefault(f"Steadfast {kind}, two threads", []).extend(numbers(PROGRAMS / "bench-memory", kind, SIZES[1], 2))

port = free_port()
Server([*on_core(0), "redis-server", "--port", port, "--bind", "127.0.0.1", "--save", ""], port)
bench = PROGRAMS / "bench-stores"
redis = ("RATE_LIMIT_STRATEGY=redis", f"REDIS_URL=redis://127.0.0.1:{port}")
incr = ("redis-benchmark", "-p", port, "-c", 1, "-n", 30000, "-t", "incr", "--csv")
shared = interleave({
    "Steadfast on Redis": lambda: numbers(*on_core(1), bench, *redis)[0],
    "rate-limiter-flexible on Redis": lambda: numbers(*on_core(1), *NODE, port)[0],
    "A bare INCR": lambda: float(output(*on_core(1), *incr).splitlines()[1].split('"')[3]),
    "Steadfast on Redis, sharing its core": lambda: numbers(*on_core(0), bench, *redis)[0],
    "rate-limiter-flexible, sharing its core": lambda: numbers(*on_core(0), *NODE, port)[0],
    "Steadfast on SQLite": lambda: numbers(*on_core(1), bench, "RATE_LIMIT_STRATEGY=sqlite", f"RATE_LIMIT_DATABASE={folder()}/db")[0],
    "A bare UPSERT": lambda: numbers(*on_core(1), bench, "upsert", folder() / "db")[0],
})

rates("Decisions a second", memory | shared)
table("Ratio", "Measured", "Target")
for kind in ("fixed", "smooth"):
    for keys in SIZES:
        ours = memory[f"Steadfast {kind}, {keys:,} keys"]
        for peer, least in (("Go", 2), ("rate-limiter-flexible", 4)):
            verdict(f"{kind.capitalize()}, {keys:,} keys, to {peer}", ratio(ours, memory[f"{peer}, {keys:,} keys"]), least)
    verdict(f"{kind.capitalize()}, two threads to one", ratio(memory[f"Steadfast {kind}, two threads"], ours), 1.6)
verdict("Redis to rate-limiter-flexible", ratio(shared["Steadfast on Redis"], shared["rate-limiter-flexible on Redis"]), 1.4)
verdict("A bare INCR to rate-limiter-flexible", ratio(shared["A bare INCR"], shared["rate-limiter-flexible on Redis"]))
verdict("Redis to rate-limiter-flexible, both on Redis's core", ratio(shared["Steadfast on Redis, sharing its core"], shared["rate-limiter-flexible, sharing its core"]), 1.4)
verdict("SQLite to a bare UPSERT", ratio(shared["Steadfast on SQLite"], shared["A bare UPSERT"]), 0.7)

held, added, _, slowest = numbers(PROGRAMS / "bench-flood", 1_000_000, 78)
verdict("Bytes a key, at 1,000,000 keys of 78 characters", added / held, most=48)
verdict("The slowest decision while those were added, in µs", int(slowest))
