"""files.py BUILD measures 1 GiB up and down: peak memory, and the download's speed beside nginx."""
import os
import sys
from pathlib import Path
from statistics import median

from harness import HERE, App, Server, folder, free_port, interleave, on_core, output, ratio, table, verdict

SIZE = 1 << 30


def transfer(server: Server, path: str, status: int, *options: object) -> float:
    """Megabytes a second. It stops the run unless the whole file went across."""
    report = output(*on_core(1), "curl", "-sS", "--noproxy", "*", "--max-time", 300, "-o", os.devnull, *options,
                    "-w", "%{http_code} %{size_upload} %{size_download} %{time_total}", f"http://127.0.0.1:{server.port}{path}")
    code, up, down, seconds = map(float, report.split())
    if code != status or max(up, down) != SIZE:
        sys.exit(f"{path}: {report}")
    return SIZE / 1e6 / seconds


transport = {name: value for name, value in os.environ.items() if name == "SF_TRANSPORT"}
app = App(on_core(0), **transport)
cookie = "-HCookie: " + app.sign_in()["Cookie"]
work, port = folder(), free_port()
with (work / "source").open("wb") as source:
    source.truncate(SIZE)

# Hashing the password set a higher peak than a transfer will, so the peak starts again from here.
Path(f"/proc/{app.process.pid}/clear_refs").write_text("5")
before = app.megabytes()
upload = transfer(app, "/api/files/big", 201, cookie, "-T", work / "source")
transfer(app, "/api/files/big", 200, cookie)
growth = app.megabytes("VmHWM") - before

stored = next(Path(app.settings["SF_DATA_DIR"], "files").iterdir())
location = f"location = /big {{ sendfile on; alias {stored}; }}\n    location = /open"
(work / "nginx.conf").write_text((HERE / "peers/nginx.conf").read_text().replace("@PORT@", str(port)).replace("location = /open", location))
nginx = Server([*on_core(0), "nginx", "-e", "stderr", "-p", work, "-c", work / "nginx.conf"], port)
speeds = interleave({"ours": lambda: transfer(app, "/api/files/big", 200, cookie), "nginx": lambda: transfer(nginx, "/big", 200)})

table("A file of 1 GiB", "Measured", "Target")
verdict("MB added to peak memory, up and down", growth, most=8)
verdict("Upload, MB a second", round(upload))
verdict("Download, MB a second", round(median(speeds["ours"])))
verdict("The same from nginx, with sendfile", round(median(speeds["nginx"])))
verdict("Download, as a share of nginx", ratio(speeds["ours"], speeds["nginx"]), least=0.8 if "events" in transport.values() else 0.5)
