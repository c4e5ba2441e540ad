"""Holds README.md and docs/ to the code. Each check yields its complaints."""
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)


def examples(*compiler):
    """Every C block compiles alone against the public headers."""
    includes = [f"-I{path}" for pattern in ("*/include", "*/*/include", "modules/*/*/include") for path in ROOT.glob(pattern)]
    flags = "-std=gnu11 -Wall -Werror -Wno-unused-function -Wno-unused-const-variable -fsyntax-only"
    for page in PAGES:
        text = page.read_text("utf-8")
        for block in BLOCK.finditer(text):
            if block[1] != "c":
                continue
            line = text.count("\n", 0, block.start(2)) + 1
            source = f'#line {line} "{page}"\n{block[2]}'
            command = [*compiler, *includes, *flags.split(), "-x", "c", "-"]
            if subprocess.run(command, input=source.encode()).returncode:
                yield f"{page}:{line}: the example does not compile"


def wrong_types(*compiler):
    """SF_JSON compiles with what JSON can hold, and with nothing else."""
    command = [*compiler, f"-I{ROOT}/framework/include", "-std=c11", "-w", "-fsyntax-only", "-x", "c", "-"]
    right = '"a", 1'
    for arguments in (right, '"a", req', '"a", &(int){1}', '"a", (sf_bytes){0}', "1, 1", '"a"', '"a", 1, "b"'):
        source = f"#include <sf/sf.h>\nvoid *f(sf_request *req) {{ return sf_reply(req, 200, SF_JSON({arguments})); }}"
        if (subprocess.run(command, input=source.encode(), capture_output=True).returncode == 0) != (arguments == right):
            yield f"the compiler misjudges SF_JSON({arguments})"


def outside_code(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", outside_code(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links():
    """Every relative link leads to a file, and to a heading if it names one."""
    for page in PAGES:
        text = re.sub(r"`[^`]*`", "", outside_code(page))
        for link in re.findall(r'(?:\]\(|src="|^\[.*\]: )(?!\w+:)([^)"\s]+)', text, re.M):
            path, _, anchor = unquote(link).partition("#")
            target = page.parent / path if path else page
            if not target.exists():
                yield f"{page}: {link} leads to no file"
            elif anchor and target.suffix == ".md" and anchor not in anchors(target):
                yield f"{page}: {link} leads to no heading"


def reference():
    """docs/api.md is what the headers say."""
    made = subprocess.run([sys.executable, ROOT / ".dev/reference.py"], capture_output=True)
    if made.returncode:
        yield made.stderr.decode()
    elif made.stdout != (ROOT / "docs/api.md").read_bytes():
        yield "docs/api.md is out of step with the headers. Run ./dev reference."


def settings():
    """Every variable that the code reads is on a page."""
    pages = "".join(page.read_text("utf-8") for page in PAGES if page.name != "api.md")
    for source in [*ROOT.glob("framework/src/**/*.c"), *ROOT.glob("modules/**/*.c")]:
        for name in re.findall(r'"((?:SF|RATE_LIMIT|REDIS|SSL)_[A-Z_]*[A-Z])"', source.read_text("utf-8")):
            if f"`{name}" not in pages:
                yield f"{source}: no page mentions {name}"


check = {"examples": examples, "settings": settings, "links": links, "reference": reference, "types": wrong_types}[sys.argv[1]]
sys.exit("\n".join(check(*sys.argv[2:])) or None)
