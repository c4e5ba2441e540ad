# Checks that includes run one way. The first file is the architecture page, whose table of layers
# is the rule; the rest are sources.

function complain(what) {
    printf "%s:%d: %s\n", FILENAME, FNR, what
    failed = 1
}

# A row such as: | 2 | `db/` | SQLite and PostgreSQL | `sqlite3.h`, `libpq-fe.h` |
# A module's row names the libraries that it includes too: | `modules/a/` | ..., with `sodium.h` |
NR == FNR {
    if (split($0, cell, "`") > 3 && cell[1] == "| " && cell[2] ~ /^(modules|framework)\//)
        module_row[cell[2]] = $0
    if (split($0, cell, "|") == 6 && cell[2] ~ /^ [0-9]+ $/ && split(cell[3], folder, /[`\/]/) > 2) {
        layer[folder[2]] = cell[2] + 0
        for (i = split(cell[5], word, "`") - 1; i > 1; i -= 2)
            users[word[i]] = users[word[i]] " " folder[2] " "
    }
    next
}

FNR == 1 {
    split(FILENAME, part, "/")
    here = FILENAME
    sub(/[^\/]*$/, "", here)
    home = part[2] == "src" ? part[3] : ""
    if (home != "" && !(home in layer))
        complain("the architecture page has no layer " home "/")
}

/^#include / {
    split($0, quoted, /["<>]/)
    header = quoted[2]
    first = header
    sub(/\/.*/, "", first)
    library = header ~ /\// ? first "/" : header

    if (header ~ /\.\./)
        complain("an include may not climb with ..")
    else if (header ~ /\// && first in layer && part[1] != "framework")
        complain("modules and apps use public headers only")
    else if (header ~ /\// && first in layer && part[2] !~ /^(testing|replay|websocket)$/ && first != home && layer[first] >= layer[home])
        complain(header " is not in a lower layer")
    else if (library in users && index(users[library], " " home " ") == 0 && index(module_row[here], "`" library "`") == 0)
        complain(header " belongs to" users[library])
}

END {
    exit failed
}
