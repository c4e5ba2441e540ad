"""static.py STATIC_BUILD measures the static sample, alone in an empty root folder."""
import os
import shutil
import ssl
import time
from http.client import HTTPSConnection
from statistics import median

from harness import BUILD, ROUNDS, Server, folder, free_port, table, verdict

ENTER = ["unshare", *(["--map-root-user"] if os.geteuid() else []), "--root"]


def resident() -> tuple[float, float]:
    """Megabytes after a first start, and after a German 429 over HTTPS."""
    root, port = folder(), free_port()
    shutil.copy(BUILD / "sf-app", root)
    settings = {"SF_LISTEN": f"127.0.0.1:{port}", "SF_DATA_DIR": "/data", "SF_TLS_CERT": "self-signed"}
    settings |= {"RATE_LIMIT_PING_POINTS": "1", "RATE_LIMIT_PING_DURATION": "1h"}
    app = Server([*ENTER, root, "/sf-app"], port, settings)
    while "https://" not in app.log.read_text() and app.process.poll() is None:
        time.sleep(0.01)
    time.sleep(1)
    started = app.megabytes()

    trust = ssl.create_default_context(cafile=root / "data/self-signed.pem")
    for _ in range(2):
        connection = HTTPSConnection("127.0.0.1", port, timeout=60, context=trust)
        connection.request("GET", "/api/ping", headers={"Accept-Language": "de"})
        response = connection.getresponse()
        text = response.read().decode()
        connection.close()
    if response.status != 429 or "Zu viele Anfragen" not in text:
        raise SystemExit(f"Expected a German 429, not {response.status}: {text}")
    time.sleep(1)
    served = app.megabytes()
    app.stop()
    return started, served


started, served = map(median, zip(*(resident() for _ in range(ROUNDS))))
table("One file, in MB", "Measured", "Target")
verdict("On disk", (BUILD / "sf-app").stat().st_size / 1e6, most=12)
verdict("Resident and idle, after a first start", started, most=8)
verdict("The same after a German 429 over HTTPS", served, most=8)
