"""Holds README.md, docs/ and the public headers' comments to the code. Each check yields its complaints."""
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / ".dev"))
import reference

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)


def includes():
    return sorted({f"-I{header.parents[1]}" for header in reference.HEADERS})


def examples(*compiler):
    """Every C block compiles alone against the public headers. One in a header gets that and sf/sf.h included."""
    flags = "-std=gnu11 -Wall -Werror -Wno-unused-function -Wno-unused-const-variable -fsyntax-only"
    for path in [*PAGES, *reference.HEADERS]:
        text, start = path.read_text("utf-8"), ""
        if path.suffix == ".h":
            text, start = re.sub(r"^ +\*(?: |$)", "", text, flags=re.M), f"#include <sf/sf.h>\n#include <sf/{path.name}>\n"
        for block in BLOCK.finditer(text):
            if block[1] != "c":
                continue
            line = text.count("\n", 0, block.start(2)) + 1
            source = f'{start}#line {line} "{path}"\n{block[2]}'
            command = [*compiler, *includes(), *flags.split(), "-x", "c", "-"]
            if subprocess.run(command, input=source.encode()).returncode:
                yield f"{path}:{line}: the example does not compile"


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


def comments():
    """Each public header opens with a comment, and each declaration has one. A function has its own."""
    for header in reference.HEADERS:
        if not header.read_text("utf-8").startswith("/*"):
            yield f"{header}: the header does not open with a comment"
        for comment, declarations in reference.entries(header):
            for index, declaration in enumerate(declarations):
                name = reference.name_of(declaration)
                is_function = not declaration.startswith(("#", "typedef")) and f"{name}(" in declaration
                if not (comment and not (is_function and index) or declaration.endswith("*/")):
                    yield f"{header}: {name} has no comment above it"


def complete(page, *compiler):
    """The reference has a heading for each public name that the compiler finds in the headers."""
    source = "".join(f"#include <sf/{header.name}>\n" for header in reference.HEADERS)
    command = [*compiler, *includes(), "-E", "-dN", "-P", "-x", "c", "-"]
    code = subprocess.run(command, input=source, text=True, stdout=subprocess.PIPE, check=True).stdout
    while (outer := re.sub(r"\{[^{}]*\}", "", code)) != code:  # members are shown with their type
        code = outer
    shown = set(re.findall(r"\w+", "\n".join(re.findall(r"^### .*", Path(page).read_text("utf-8"), re.M))))
    for name in sorted(set(re.findall(r"(?<!struct )\b(?:sf|SF)_\w+", code)) - shown):
        if not name.endswith(("_", "_H", "_DECLS")):
            yield f"{page} lacks {name}"


def settings():
    """Every variable that the code reads is on a page."""
    pages = "".join(page.read_text("utf-8") for page in PAGES)
    for source in [*ROOT.glob("framework/src/**/*.c"), *ROOT.glob("modules/**/*.c")]:
        for name in re.findall(r'"((?:SF|RATE_LIMIT|REDIS|SSL)_[A-Z_]*[A-Z])"', source.read_text("utf-8")):
            if f"`{name}" not in pages:
                yield f"{source}: no page mentions {name}"


check = {check.__name__: check for check in (examples, wrong_types, links, comments, complete, settings)}[sys.argv[1]]
sys.exit("\n".join(check(*sys.argv[2:])) or None)
