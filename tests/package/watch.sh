#!/usr/bin/env bash
# In a new project, `./dev run --watch` follows the sources, and an unlisted route fails a test.
# The argument is a build folder of Steadfast.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"
require curl

quietly cmake --install "$1" --prefix "$work/prefix"
quietly "$checkout/.dev/new-project" shop
export CMAKE_PREFIX_PATH=$work/prefix SF_LISTEN=127.0.0.1:0

# await COUNT TEXT waits until the watcher has printed TEXT that often.
await() {
    for _ in {1..2400}; do
        (($(grep -c "$2" watched) < $1)) || return 0
        sleep 0.1
    done
    fail "expected \"$2\" $1 times in: $(<watched)"
}

get() {
    curl -si --noproxy '*' --max-time 60 "$(sed -n 's/^Listening on //p' watched | tail -n 1)$1"
}

# A file appears whole, so that one change makes one build.
save() {
    cat >next && mv next "shop/$1"
}

# Job control gives it a process group of its own, as a terminal would.
: >watched
set -m
shop/dev run --watch >>watched 2>&1 &
server=$!
set +m
await 1 "^Listening on"
has "$(get /)" " 200 "

echo "A new file is noticed, and a failed build leaves the server running"
save routes/hello.c <<<'#error a slip of the pen'
await 1 "keeps serving"
has "$(<watched)" "a slip of the pen"
has "$(get /)" " 200 "

echo "A route that nobody listed fails a test"
sed 's/home_route/hello_route/; s|"/"|"/hello"|' shop/routes/home.c | save routes/hello.c
await 2 "^Listening on"
has "$(get /hello)" " 404 "
refuses "app.c-lists-routes/hello.c (Failed)" ctest --test-dir shop/build -R lists

echo "A change is served"
sed 's/^extern const sf_route home_route/&, hello_route/; s/&home_route,/& \&hello_route,/' shop/app.c |
    save app.c
await 3 "^Listening on"
has "$(get /hello)" " 200 "
quietly ctest --test-dir shop/build -R lists --no-tests=error

echo "Ctrl-C leaves no process"
kill -INT -- "-$server"
wait "$server" || true
if kill -0 -- "-$server" 2>/dev/null; then fail "a process is left"; fi
server=
