"""routes.py BUILD [CHART] measures requests a second, beside the peers."""
import json
import statistics
import sys
from pathlib import Path

from harness import BUILD, EMAIL, HERE, ROUNDS, App, Server, folder, free_port, interleave, on_core, rates, ratio, repeat, table, verdict

GERMAN = {"Accept-Language": "de"}
GUESS = json.dumps({"email": EMAIL, "password": "not the right password"})


def peer(command: str, *more: str) -> Server:
    port, work = free_port(), folder()
    (work / "nginx.conf").write_text((HERE / "peers/nginx.conf").read_text().replace("@PORT@", str(port)))
    words = [word.format(port=port, work=work, build=BUILD, peers=HERE / "peers") for word in command.split()]
    return Server([*on_core(0), *words, *more], port)


def load(server: Server, path: str, status: int, headers: dict[str, str] = GERMAN, body: str | None = None) -> object:
    """A function that measures the route, and stops the run unless it answers as it should."""
    repeated = repeat(server, "http://{}" + path, headers, body, refused=status != 200)

    def measure() -> float:
        rate, _ = repeated()
        server.ask(path, body, headers, expect=status)
        return rate

    for _ in range(30):  # past the limit, if it is to refuse
        server.ask(path, body, headers)
    measure()
    return measure


def chart(results: dict[str, list[float]]) -> str:
    medians = sorted(((statistics.median(values), name) for name, values in results.items()), reverse=True)
    bars = [
        f'<text x="230" y="{52 + 26 * i}" text-anchor="end">{name}</text>'
        f'<rect x="240" y="{38 + 26 * i}" width="{400 * rate / medians[0][0]:.0f}" height="18" fill="{"#1f6feb" if "Steadfast" in name else "#9aa4b0"}"/>'
        f'<text x="{246 + 400 * rate / medians[0][0]:.0f}" y="{52 + 26 * i}">{round(rate, -2):,.0f}</text>'
        for i, (rate, name) in enumerate(medians)
    ]
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{48 + 26 * len(bars)}" font-family="sans-serif" font-size="13">'
    title = '<rect width="100%" height="100%" fill="#fff"/><text x="240" y="24" font-weight="bold">Requests a second, on one core</text>'
    return "\n".join([head, title, *bars, "</svg>\n"])


bare = peer("{build}/tests/bench-bare 127.0.0.1:{port}")
nginx = peer("nginx -e stderr -p {work} -c {work}/nginx.conf")
fastify, express = (peer(f"node {{peers}}/node_server.js {kind} {{port}}") for kind in ("fastify", "express"))
refusing = App(on_core(0), RATE_LIMIT_PING_POINTS=1, RATE_LIMIT_PING_DURATION="1h")
refusing.ask("/api/ping", expect=200)
refusal = refusing.ask("/api/ping", None, GERMAN, expect=429)
head = "".join(f"{name}: {value}\r\n" for name, value in refusal.getheaders())
same_bytes = peer("{build}/tests/bench-bare 127.0.0.1:{port}", f"HTTP/1.1 429 {refusal.reason}\r\n{head}\r\n{refusal.text.encode('latin-1').decode()}")
signed_in = App(on_core(0))
cookie = {"Cookie": signed_in.sign_in_among(100_000)}
results = interleave({
    "Steadfast, allowed": load(App(on_core(0), RATE_LIMIT_PING_POINTS=10**9), "/api/ping", 200),
    "Bare CivetWeb": load(bare, "/api/ping", 200),
    "Steadfast, refused in German": load(refusing, "/api/ping", 429),
    "Bare CivetWeb, sending that 429": load(same_bytes, "/api/ping", 429),
    "Steadfast, /api/me": load(signed_in, "/api/me", 200, cookie),
    "Steadfast, login refused by address": load(App(on_core(0), RATE_LIMIT_LOGIN_IP_BLOCK_DURATION="1h"), "/api/login", 429, body=GUESS),
    "Bare CivetWeb, with that body": load(bare, "/api/login", 200, body=GUESS),
    "Steadfast, login refused by email": load(App(on_core(0), RATE_LIMIT_LOGIN_IP_POINTS=10**9, RATE_LIMIT_LOGIN_BLOCK_DURATION="1h"), "/api/login", 429, body=GUESS),
    "Steadfast, allowed and logged": load(App(on_core(0), RATE_LIMIT_PING_POINTS=10**9, SF_LOG_LEVEL="info"), "/api/ping", 200),
    **{
        f"{name}, {outcome}": load(server, path, status)
        for name, server in (("nginx", nginx), ("Fastify", fastify), ("Express", express))
        for outcome, path, status in (("allowed", "/open", 200), ("refused", "/shut", 429))
    },
}, 3 * ROUNDS)
signed_in.ask("/api/logout", "", cookie, expect=200)
signed_in.ask("/api/me", None, cookie, expect=401)

rates("Requests a second", results)
table("Ratio", "Measured", "Target")
for ours, outcome in (("allowed", "allowed"), ("refused in German", "refused")):
    for theirs, least in (("Bare CivetWeb", 0.9), (f"Fastify, {outcome}", 2), (f"Express, {outcome}", 8), (f"nginx, {outcome}", None)):
        verdict(f"{outcome.capitalize()} to {theirs.split(',')[0]}", ratio(results[f"Steadfast, {ours}"], results[theirs]), least)
verdict("Refused to Bare CivetWeb sending the same bytes", ratio(results["Steadfast, refused in German"], results["Bare CivetWeb, sending that 429"]))
for ours, theirs, least in (
    ("login refused by address", "Bare CivetWeb, with that body", 0.8),
    ("login refused by email", "Bare CivetWeb, with that body", 0.8),
    ("/api/me", "Bare CivetWeb", 0.65),
):
    verdict(f"{ours.capitalize()} to Bare CivetWeb", ratio(results[f"Steadfast, {ours}"], results[theirs]), least)
verdict("With the request log to without", ratio(results["Steadfast, allowed and logged"], results["Steadfast, allowed"]))

if len(sys.argv) > 2:
    shown = ("allowed", "refused", "German", "CivetWeb")
    Path(sys.argv[2]).write_text(chart({name: values for name, values in results.items() if name.endswith(shown)}))
