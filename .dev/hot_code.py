"""Rewrites framework/cmake/hot_code.txt, by running the static sample under Callgrind.

Run it from the top of the tree when tests/bench/static.py shows that the list has grown stale, as
after a new release of OpenSSL or the C library.
"""
import re
import ssl
import subprocess
import textwrap
from bisect import bisect_left
from collections import defaultdict
from pathlib import Path
from shutil import which
from tempfile import TemporaryDirectory
from urllib.request import HTTPSHandler, ProxyHandler, build_opener

LIST = Path("framework/cmake/hot_code.txt")


def build(folder: Path) -> None:
    """With symbols and a map, and in the linker's own order."""
    options = ["-DSF_STATIC=ON", "-DSF_LINKS_HOT_CODE=OFF", "-DCMAKE_BUILD_TYPE=RelWithDebInfo", f"-DCMAKE_EXE_LINKER_FLAGS=-Wl,-Map={folder}/map"]
    subprocess.run(["cmake", "-B", folder, *options], check=True, capture_output=True)
    subprocess.run(["cmake", "--build", folder, "--parallel", "2", "--target", "sf-app"], check=True, capture_output=True)


def addresses_run(folder: Path) -> list[int]:
    """Those of a first start and one request over HTTPS."""
    command = [which("valgrind"), "--tool=callgrind", "--dump-instr=yes", "--compress-pos=no", f"--callgrind-out-file={folder}/calls", folder / "sf-app"]
    settings = {"SF_LISTEN": "127.0.0.1:0", "SF_DATA_DIR": f"{folder}/data", "SF_TLS_CERT": "self-signed"}
    with subprocess.Popen(command, env=settings, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as app:
        try:
            url = app.stdout.readline().split()[-1]
            trust = ssl.create_default_context(cafile=folder / "data/self-signed.pem")
            build_opener(ProxyHandler({}), HTTPSHandler(context=trust)).open(f"{url}/api/ping", timeout=60).close()
        finally:
            app.terminate()
    return sorted({int(address, 16) for address in re.findall(r"^0x\w+", (folder / "calls").read_text(), re.M)})


def objects_at(addresses: list[int], linker_map: str) -> dict[str, set[str]]:
    objects = defaultdict(set)
    placed = linker_map.partition("Linker script and memory map")[2]
    for start, size, archive, member in re.findall(r"^ \.text\S*\s+(0x\w+)\s+(0x\w+) \S*/(\S+)\((\S+)\.o\)$", placed, re.M):
        if bisect_left(addresses, int(start, 16)) < bisect_left(addresses, int(start, 16) + int(size, 16)):
            objects[archive].add(member)
    return objects


with TemporaryDirectory() as name:
    build(Path(name))
    hot = objects_at(addresses_run(Path(name)), Path(name, "map").read_text())
hot["libc.a"] |= {"*-evex*", "*-avx512*"}  # Newer processors run these string functions, but Valgrind does not.

lines = ["# Written by .dev/hot_code.py: each archive, and its objects that a start and a request run."]
for archive, members in sorted(hot.items()):
    lines += [f"{archive} {line}" for line in textwrap.wrap(" ".join(sorted(members)), 120, break_on_hyphens=False)]
LIST.write_text("\n".join(lines) + "\n")
