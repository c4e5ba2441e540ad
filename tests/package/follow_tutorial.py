"""Makes the tutorial's edits in a new project.

A code block after a line that ends in "`PATH`:" goes into that file: a diff is applied to it, and
anything else is added at its end.
"""
import re
import sys
from pathlib import Path

tutorial, project = map(Path, sys.argv[1:])
steps = re.findall(r"`([\w/.-]+)`:\n\n```(\w+)\n(.*?)```", tutorial.read_text("utf-8"), re.S)
assert steps, "the tutorial has no steps"

for name, kind, block in steps:
    path = project / name
    text = path.read_text("utf-8") if path.exists() else ""
    if kind == "diff":
        lines = block.splitlines(keepends=True)
        before, after = (
            "".join(line[1:] or "\n" for line in lines if line[0] != other) for other in "+-"
        )
        assert text.count(before) == 1, f"{name} does not have, once:\n{before}"
        text = text.replace(before, after)
    else:
        text += "\n" + block if text else block
    path.write_text(text, "utf-8")
