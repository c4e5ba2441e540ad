#!/usr/bin/env bash
# archives.sh FOLDER [CMAKE_OPTION...] builds static libcurl and libcbor from Debian's source
# packages, with Debian's patches, and installs them in FOLDER. Debian has no archive of libcbor, and
# its archive of libcurl needs Kerberos and others that have none. Delete FOLDER to get updates.
set -euo pipefail
prefix=$(realpath -m -- "$1")
options=("${@:2}")
[[ -f $prefix/lib/libcurl.a && -f $prefix/lib/libcbor.a ]] && exit
rm -rf "$prefix/work"
mkdir -p "$prefix"/work/{lists/partial,sources}
cd "$prefix/work"

# apt gets lists of its own, made from the machine's, which stay as they are.
shopt -s nullglob
for list in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
    [[ -f $list ]] && grep -qE '/(debian|ubuntu)(-security)?/?( |$)|mirror\+file' "$list" &&
        sed -E '/^deb-src/d; s/^deb /deb-src /; s/^Types:.*/Types: deb-src/' "$list" >"sources/${list##*/}"
done
apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$PWD/sources"
     -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update
"${apt[@]}" source --download-only curl libcbor

# build SOURCE_PACKAGE [CMAKE_OPTION...]
build() {
    echo "Building $1 from Debian's source" >&2
    dpkg-source --no-check -x "$1"_*.dsc "$1" >/dev/null
    # The last of curl's patches are for Debian's builds with other TLS libraries.
    for flavour in nss gnutls; do
        for patch in "$1"/debian/patches/*_"$flavour".patch; do patch -sR -p1 -d "$1" <"$patch"; done
    done
    cmake -S "$1" -B "$1/built" --log-level=ERROR -Wno-dev -Wno-deprecated --no-warn-unused-cli \
        -DCMAKE_BUILD_TYPE=MinSizeRel -DBUILD_SHARED_LIBS=OFF -DCMAKE_POSITION_INDEPENDENT_CODE=ON \
        -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib "${@:2}" "${options[@]}" >/dev/null
    cmake --build "$1/built" -j"$(nproc)" >/dev/null 2>&1
    cmake --install "$1/built" >/dev/null
}

build libcbor -DWITH_EXAMPLES=OFF -DSANITIZE=OFF -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=OFF
build curl -DCURL_USE_OPENSSL=ON -DCURL_CA_BUNDLE=/etc/ssl/certs/ca-certificates.crt \
    -DCURL_CA_PATH=/etc/ssl/certs -D{BUILD_CURL_EXE,BUILD_TESTING,ENABLE_MANUAL,ENABLE_CURL_MANUAL}=OFF \
    -D{BUILD_LIBCURL_DOCS,USE_LIBIDN2,USE_NGHTTP2}=OFF -DCURL_{ZLIB,BROTLI,ZSTD,USE_LIBPSL,USE_LIBSSH2}=OFF \
    -DCURL_DISABLE_{DICT,FILE,FTP,GOPHER,IMAP,LDAP,LDAPS,MQTT,NTLM,POP3,RTSP,SMB,TELNET,TFTP}=ON
cd "$prefix"
rm -rf work
