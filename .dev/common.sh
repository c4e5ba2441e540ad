# shellcheck shell=bash
# What the ./dev commands share. They run from the top of the checkout.
set -euo pipefail

# The CMake options of the minimal build.
# shellcheck disable=SC2034
minimal=(-DSF_WITH_{EVENTS,REDIS,POSTGRESQL,SMTP,FETCH,PASSKEYS,IMPORT,OIDC}"=OFF")

# need PACKAGE... installs those that are missing.
need() {
    local missing=() sudo=()
    if ! command -v apt-get >/dev/null; then
        echo "./dev installs packages on Debian alone. Install your system's equivalents of" >&2
        echo "  $*" >&2
        echo "and run: cmake -B build && cmake --build build" >&2
        exit 1
    fi
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}" >&2
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

need_build_packages() {
    need gcc libc6-dev make cmake gettext libc-bin libcivetweb-dev libsqlite3-dev libssl-dev \
        libjansson-dev libyajl-dev libsodium-dev libutf8proc-dev libqrcodegen-dev libcmocka-dev \
        libidn2-dev libuv1-dev node-llhttp libhiredis-dev libpq-dev libcurl4-openssl-dev \
        libzxcvbn-dev libcbor-dev libcsv-dev libcrypt-dev libcjose-dev libwslay-dev
}

need_test_packages() {
    need_build_packages
    need chromium-headless-shell curl fonts-dejavu-core g++ git haproxy nginx-light oathtool openssl \
        pkg-config pgbouncer postgresql prometheus python3 python3-aiosmtpd redis-server tzdata wrk zbar-tools
    need_postfix
    need_npm_packages tests/node
}

# The tests run a Postfix of their own. Left without a configuration, the system's cannot start.
need_postfix() {
    local sudo=()
    [[ -x /usr/sbin/postfix ]] && return
    if [[ -e /usr/sbin/sendmail ]]; then
        echo "Postfix would replace this machine's mail server, so its test is skipped." >&2
        return
    fi
    ((EUID == 0)) || sudo=(sudo)
    echo 'postfix postfix/main_mailer_type select No configuration' |
        "${sudo[@]}" debconf-set-selections
    need postfix
}

# need_npm_packages FOLDER
need_npm_packages() {
    command -v npm >/dev/null || need nodejs npm
    npm ls --prefix "$1" >/dev/null 2>&1 && return
    echo "Installing the npm packages of $1" >&2
    npm install --prefix "$1" --no-package-lock --no-audit --no-fund --ignore-scripts --loglevel=error >/dev/null
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
    cmake -B "$1" --log-level=WARNING "${@:2}" >/dev/null
}

# configure_check FOLDER [CMAKE_OPTION...] is for builds of the tests, whose many programs are slow
# with make and GNU ld. The package tests build with those two.
configure_check() {
    need ninja-build lld
    CMAKE_GENERATOR=Ninja configure "$1" -DSF_WERROR=ON -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld "${@:2}"
}

# compile FOLDER [TARGET...] shows the progress only after a failure, since Ninja's errors are in it.
compile() {
    local progress
    # The compiler spends less time on page faults with huge pages.
    progress=$(GLIBC_TUNABLES=glibc.malloc.hugetlb=1 cmake --build "$1" --parallel "$(nproc)" --target "${@:2}") && return
    grep -v '^\[' <<<"$progress" >&2
    return 1
}
