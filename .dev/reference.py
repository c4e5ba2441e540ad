"""Writes the package's docs into the folder given: api.md from the public headers, and the manual.

A header's comments are Markdown, in which `<` and `*` stand for themselves. A block that is indented
by four spaces, such as a table, is shown as it is. A C example stands between "```c" and "```", and
tests/docs compiles it. A comment covers the declarations below it, up to a blank line. A name that
ends in an underscore is private, and is left out.
"""
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
HEADERS = sorted(
    (path for top in ("framework", "modules") for path in (ROOT / top).rglob("include/sf/*.h")),
    key=lambda path: (path.name != "common.h", path.parents[2] != ROOT / "framework", path.name),
)
COMMENT = r"/\*(?:[^*]|\*(?!/))*\*/"
BOILERPLATE = (
    r"#(include|if|undef|elif|else|endif)|#define (true|false|SF_\w+_H$|SF_(BEGIN|END)_DECLS)"
    r"|SF_(BEGIN|END)_DECLS|/\* clang-format"
)


class Entry(NamedTuple):
    comment: str
    declarations: list[str]


def without_comments(code: str) -> str:
    return re.sub(COMMENT, "", code)


def items(text: str) -> Iterator[str]:
    """Splits a header into comments, directives, declarations, and "" for each blank line."""
    item = ""
    for line in text.splitlines():
        if not item and re.match(BOILERPLATE, line):
            continue
        item += line + "\n"
        code = without_comments(item).strip()
        if "/*" in code or code.endswith("\\"):
            continue
        closed = code.count("{") == code.count("}") and code.endswith((";", "}"))
        if not code or code.startswith("#") or closed:
            yield item.rstrip()
            item = ""


def name_of(declaration: str) -> str:
    """What it declares. The names of several variables, or of a nameless enum's constants, are joined by commas."""
    code = re.sub(r"SF_PRINTF\(\d\)|__attribute__\(\(.*?\)\)\)?", "", without_comments(declaration)).strip()
    if found := re.match(r"#define (\w+)|struct (\w+) \{|[^({]*\(\*(\w+)\)\(|[^({]*?(\w+)\(", code):
        return found[found.lastindex]
    return ", ".join(re.findall(r"(\w+)(?:\[\w*\])?[,;]", code.rpartition("}")[2]) or re.findall(r"[{,]\s*(\w+)", code))


def entries(header: Path) -> Iterator[Entry]:
    """The header's comments and public declarations. The first is its opening comment."""
    comment, declarations, private = "", [], False
    for item in [*items(header.read_text("utf-8")), ""]:
        if not item or item.startswith("/*"):
            if declarations or (comment and not private):
                yield Entry(comment, declarations)
            comment, declarations, private = item, [], False
        elif name_of(item).endswith("_"):
            private = True
        else:
            declarations.append(item)


def comment_text(comment: str) -> str:
    return re.sub(r"^ *\*(?: |$)", "", comment[2:-2], flags=re.M).strip()


def markdown(comment: str) -> str:
    verbatim = r"^```.*?^```$|(?<=\n\n)(?:    [^\n]*\n?)+|`[^`]*`"
    return re.sub(f"({verbatim})|[<*]", lambda found: found[1] or "\\" + found[0], comment_text(comment), flags=re.M | re.S)


def library_of(header: Path) -> str:
    """The library with the header's name, or else the last that is made beside its include/."""
    folder = header.parents[2]
    own, every = (
        [name for path in paths for name in re.findall(r"steadfast_library\(([\w-]+)", path.read_text("utf-8"))]
        for paths in ([folder / "CMakeLists.txt"], folder.rglob("CMakeLists.txt"))
    )
    name = header.stem.replace("_", "-")
    return name if name in every else own[-1]


def link_to(header: Path) -> str:
    return f"#sf{header.stem}h"


def reference() -> Iterator[str]:
    yield "# API reference"
    yield "The build makes this page from the public headers. The rules of `sf/common.h` hold for all of them."
    yield "| Header | Library |\n|---|---|\n" + "\n".join(
        f"| [sf/{header.name}]({link_to(header)}) | `steadfast::{library_of(header)}` |" for header in HEADERS
    )
    for header in HEADERS:
        yield f"## sf/{header.name}"
        for index, (comment, declarations) in enumerate(entries(header)):
            if declarations:
                yield "### " + ", ".join(map(name_of, declarations))
                yield "```c\n" + re.sub(r"\s+SF_VERSIONED_\(\w+\)", "", "\n".join(declarations)) + "\n```"
            elif index:
                yield "---"
            if comment:
                yield markdown(comment)


def installed(page: Path) -> str:
    """A page away from the sources: a link to a header leads to the reference, and one to any other source is text."""

    def relink(link: re.Match) -> str:
        target = (page.parent / link[2]).resolve()
        return f"[{link[1]}](api.md{link_to(target)})" if target in HEADERS else link[1]

    return re.sub(r"\[([^]]*)\]\((\.\./[^)]*)\)", relink, page.read_text("utf-8"))


def write(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(ROOT / "docs", folder)
    for page in ROOT.glob("docs/*.md"):
        (folder / page.name).write_text(installed(page), "utf-8")
    (folder / "api.md").write_text("\n\n".join(reference()) + "\n", "utf-8")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
