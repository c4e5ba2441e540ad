# shellcheck shell=bash
# What the package tests share. Each works in a temporary folder, on a copy of the sources.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
server=
trap '[[ -z $server ]] || kill "$server"; rm -rf "$work"' EXIT
cd "$work"

strict=${SF_TEST_STRICT:-}
unset "${!SF_@}" "${!RATE_LIMIT_@}" "${!GIT_@}" MAKEFLAGS
export CMAKE_BUILD_TYPE=Debug CMAKE_BUILD_PARALLEL_LEVEL
CMAKE_BUILD_PARALLEL_LEVEL=$(nproc)

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

require() {
    for program; do
        command -v "$program" >/dev/null && continue
        [[ $strict != 1 ]] || fail "$program is missing"
        echo "Skipped, because $program is missing" >&2
        exit 77
    done
}

# has TEXT PART
has() {
    [[ $1 == *"$2"* ]] || fail "expected \"$2\" in: $1"
}

# quietly COMMAND... shows the output only on failure.
quietly() {
    "$@" >"$work/log" 2>&1 || fail "$* said: $(<"$work/log")"
}

# refuses PART COMMAND... expects a failure whose message, unwrapped, has PART in it.
refuses() {
    if "${@:2}" >"$work/log" 2>&1; then fail "${*:2} succeeded"; fi
    has "$(tr -s ' \n' ' ' <"$work/log")" "$1"
}

# build FOLDER [CMAKE_OPTION...] spares the time of debug information and of lines of progress.
build() {
    quietly cmake -S "$1" -B "$1/build" -DCMAKE_C_FLAGS_DEBUG=-pipe -DCMAKE_RULE_MESSAGES=OFF "${@:2}"
    quietly cmake --build "$1/build"
}

copy_sources() {
    mkdir source
    cp -R "$checkout"/{CMakeLists.txt,framework,modules,locales,docs,.dev,app} source
}

# serve PROGRAM sets `server` to its process, and `url` once it listens.
serve() {
    : >served
    SF_DATA_DIR=${SF_DATA_DIR:-$(mktemp -d -p "$work")} SF_LISTEN=127.0.0.1:0 "$1" >>served 2>&1 &
    server=$!
    until url=$(grep -om1 'http://127.0.0.1:[1-9][0-9]*' served); do
        kill -0 "$server" || fail "$1 did not start: $(<served)"
        sleep 0.05
    done
}

stop() {
    kill "$server"
    wait "$server"
    server=
}

# Signs in to the starter project's program, and uses up its limit in German.
try_program() {
    export SF_DATA_DIR
    SF_DATA_DIR=$(mktemp -d -p "$work")
    quietly "$1" user add ada@example.com <<<"a-long-enough-password"
    serve "$1"

    local call=(curl -si --noproxy '*' --max-time 60 -b jar -c jar -H "Accept-Language: de")
    has "$("${call[@]}" "$url/")" "Willkommen bei"
    has "$("${call[@]}" "$url/api/login" -d email=ada@example.com -d password=a-long-enough-password)" " 200 "
    add() { "${call[@]}" "$url/api/bookmarks" -d "url=https://example.com/$1"; }
    for page in 1 2 3 4; do has "$(add $page)" " 201 "; done
    has "$(add 4)" "Dieses Lesezeichen haben Sie bereits."
    local refusal
    refusal=$(add 5)
    has "$refusal" " 429 "
    has "$refusal" "Zu viele Anfragen."
    stop
}
