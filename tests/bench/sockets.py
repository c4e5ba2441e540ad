"""sockets.py BUILD compares WebSockets with Node's ws: the echo rate, and the memory of idle sockets."""
import os
import statistics
import subprocess
from pathlib import Path

from harness import BUILD, HERE, App, Server, free_port, interleave, numbers, on_core, rates, row, table

PEER = ["node", HERE / "peers/sockets.js"]
IDLE = 5000
STARTS = {
    "Steadfast": lambda: App(on_core(0), BUILD / "tests/websocket-app"),
    "ws": lambda: Server([*on_core(0), *PEER, "serve", port := free_port()], port),
}


def processor_seconds(server: Server) -> float:
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def echo(server: Server, costs: list[float]) -> float:
    before = processor_seconds(server)
    rate, echoes = numbers(*on_core(1), *PEER, "echo", server.port, 32, 3)
    costs.append((processor_seconds(server) - before) / echoes * 1e6)
    return rate


servers = {name: start() for name, start in STARTS.items()}
costs = {name: [] for name in servers}
rates("Echoes a second, on 32 sockets", interleave({name: lambda name=name: echo(servers[name], costs[name]) for name in servers}))

# The client is as slow as ws, so the rate alone understates the difference.
table("The server's processor time", "Microseconds an echo")
for name, values in costs.items():
    row(name, f"{statistics.median(values):.1f}")

table(f"{IDLE:,} idle sockets", "MB before", "MB with them", "KB each")
for name, start in STARTS.items():
    server = start()
    before = server.megabytes()
    with subprocess.Popen([*map(str, [*PEER, "hold", server.port, IDLE])], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            raise SystemExit(f"{name} did not take {IDLE} sockets.")
        after = server.megabytes()
    row(name, f"{before:.1f}", f"{after:.1f}", f"{(after - before) * 1000 / IDLE:.1f}")
