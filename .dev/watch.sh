# shellcheck shell=bash
# What `./dev run --watch` does.

# A checksum over the names, sizes and times of the sources under the paths. Hidden files, editors'
# backups and build folders are left out. A file may vanish while it is being listed.
sources_stamp() {
    {
        find "$@" \( -name '.?*' -o -name '*~' -o -name '#*' -o -type d -path './build*' \) -prune \
            -o -type f \( -name '*.[ch]' -o -name '*.sql' -o -name '*.po' -o -name '*.lua' \
            -o -name '*.cmake' -o -name CMakeLists.txt -o -path '*/static/*' -o -path '*/templates/*' \) \
            -printf '%p %s %T@\n' 2>/dev/null || true
    } | LC_ALL=C sort | cksum
}

server_runs() {
    [[ -n $(jobs -rp) ]]
}

stop_server() {
    if server_runs; then kill "$server" 2>/dev/null || true; fi
    wait
    server=
}

# serve_and_watch BUILD PROGRAM PATH... runs the command BUILD and serves PROGRAM, and does so again
# whenever a source under the paths changes.
serve_and_watch() {
    local built='' stamp
    server=
    trap stop_server EXIT
    trap 'exit 130' INT
    trap 'exit 143' TERM HUP

    while :; do
        # The stamp is taken before the build, so a file that is saved meanwhile gets another.
        stamp=$(sources_stamp "${@:3}")
        if [[ $stamp != "$built" ]]; then
            built=$stamp
            echo "Building" >&2
            if "$1"; then
                stop_server
                "$2" serve &
                server=$!
            elif server_runs; then
                echo "The build failed, so the last good one keeps serving." >&2
            else
                echo "The build failed. Waiting for a change." >&2
            fi
        elif [[ -n $server ]] && ! server_runs; then
            stop_server
            echo "The server has stopped. Waiting for a change." >&2
        fi
        sleep 0.3
    done
}
