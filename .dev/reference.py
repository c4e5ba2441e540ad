"""Prints docs/api.md from the public headers. Fails if a function has no contract above it."""
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LIBRARIES = {
    "framework": "framework",
    "modules/auth": "auth",
    "modules/fetch": "fetch",
    "modules/mail": "mail",
    "modules/queue": "queue",
    "modules/quota": "quota",
    "framework/websocket": "websocket",
    "framework/testing": "testing",
}
COMMENT = r"/\*(?:[^*]|\*(?!/))*\*/"
BOILERPLATE = r"#(include|if|undef|elif|else|endif|define (true|false)|define SF_\w+_H$)|SF_(BEGIN|END)_DECLS|/\* clang-format"
PLUMBING = r"#define SF_(BEGIN_DECLS|END_DECLS|PRINTF|MUST_USE)"


def without_comments(code: str) -> str:
    return re.sub(COMMENT, "", code)


def items(text: str) -> Iterator[str]:
    """Splits a header into comments, directives, declarations, and "" for each blank line."""
    item = ""
    for line in text.splitlines():
        if not item and (re.match(BOILERPLATE, line) or re.match(PLUMBING, line)):
            continue
        item += line + "\n"
        code = without_comments(item).strip()
        if "/*" in code or code.endswith("\\"):
            continue
        closed = code.count("{") == code.count("}") and code.endswith((";", "}"))
        if not code or code.startswith("#") or closed:
            yield item.rstrip()
            item = ""


def prose(comment: str) -> str:
    lines = (re.sub(r"^ ?\*(?!\w) ?", "", line).strip() for line in comment[2:-2].splitlines())
    text = "\n".join(lines).strip()
    text = re.sub(r"\n+(?=[A-Z][a-z]+: )", "\n\n", text)
    return re.sub(r"(`[^`]*`)|([<*])", lambda found: found[1] or "\\" + found[2], text)


def callable_name(item: str) -> str | None:
    """The name of the function or function-like macro that the item declares, if any."""
    code = re.sub(r"SF_PRINTF\(\d\)|__attribute__\(\(.*?\)\)\)?", "", without_comments(item))
    found = re.match(r"#define (\w+)\(|(?!typedef|#)[^({=]*?(\w+)\(", code.strip())
    return found and (found[1] or found[2])


def is_internal(item: str) -> bool:
    return (callable_name(item) or "").endswith("_") or bool(re.match(r"#define \w+_\s", item))


def entries(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Yields (comment, declarations). A comment covers those below it, up to a blank line."""
    comment, code, hidden = "", [], False
    for item in [*items(path.read_text("utf-8")), ""]:
        if not item or item.startswith("/*"):
            if code or (comment and not hidden):
                yield comment, code
            comment, code, hidden = item, [], False
        elif is_internal(item):
            hidden = True
        elif callable_name(item) and not item.startswith("#") and (code or not comment):
            sys.exit(f"{path}: {callable_name(item)} has no contract comment above it")
        else:
            code.append(item)


def section(path: Path, library: str) -> Iterator[str]:
    (summary, _), *rest = entries(path)
    yield f"## sf/{path.name}"
    yield prose(summary)
    if library != "framework":
        yield f"Link `steadfast::{library}`."
    for comment, code in rest:
        if len(code) == 1 and callable_name(code[0]):
            yield f"### {callable_name(code[0])}"
        elif code and (named := re.search(r"\} (\w+);$", code[0])):
            yield f"### {named[1]}"
        if comment:
            yield prose(comment)
        if code:
            yield "```h\n" + "\n".join(code) + "\n```"


def reference() -> Iterator[str]:
    headers = [
        (path, library)
        for folder, library in LIBRARIES.items()
        for path in sorted((ROOT / folder).glob("include/sf/*.h"))
    ]
    headers.sort(key=lambda header: header[0].name != "common.h")
    yield "# API reference"
    yield "`./dev reference` writes this page from the public headers."
    yield " ·\n".join(f"[{path.stem}](#sf{path.stem}h)" for path, _ in headers)
    for path, library in headers:
        yield from section(path, library)


sys.stdout.buffer.write(("\n\n".join(reference()) + "\n").encode())
