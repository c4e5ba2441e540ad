#!/usr/bin/env bash
# The installed package serves its users after it is moved and its source and build trees are gone.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"
require git curl gcc c++ nm readelf pkg-config dpkg-deb python3

copy_sources
build source -DSF_BUILD_SAMPLE=OFF -DSF_BUILD_TESTS=OFF -DCMAKE_INSTALL_LIBDIR=lib "$@"
quietly cmake --install source/build --prefix "$work/first"
quietly cpack --config source/build/CPackConfig.cmake -B "$work/deb"
quietly source/.dev/new-project shop
rm -rf source
mv first prefix
export CMAKE_PREFIX_PATH=$work/prefix PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig

echo "The manual is there, and leads to the reference"
has "$(<prefix/share/doc/steadfast/api.md)" "### sf_main"
has "$(<prefix/share/doc/steadfast/routes.md)" "(api.md#sfrouteh)"

echo "Each symbol has the prefix"
symbols=$(nm -gP --defined-only prefix/lib/*.a | awk 'NF > 1 { print $1 }')
has "$symbols" sf_main
if grep -v '^sf_' <<<"$symbols"; then fail "those symbols lack the prefix"; fi

echo "The visible symbols are those that the headers declare"
printf '#include "%s"\n' prefix/include/sf/*.h >headers.c
gcc -Iprefix/include -fsyntax-only -aux-info functions headers.c
{
    sed -nE 's|^/\* [^ ]*prefix/include/[^ ]* \*/ extern [^(]*\b(\w+) \(.*|\1|p' functions
    gcc -w -fpreprocessed -E -P prefix/include/sf/*.h | # without comments, whose examples declare things too
        grep -zo 'extern const [^;]*;' | tr '\0' '\n' | grep -oP '\w+(?=(\[\w*\])?[,;])'
} | sort -u >declared
readelf -sW prefix/lib/*.a | awk '$5 != "LOCAL" && $6 == "DEFAULT" && $7 != "UND" { print $8 }' |
    sed -E '/^sf_release_/d; s/_[0-9]+\.[0-9.]+$//' | sort -u >visible
has "$(<visible)" sf_main
diff declared visible || fail "those symbols are only declared (<) or only visible (>)"

echo "Each header compiles alone, as C and as C++"
strictly=(-Iprefix/include -Wall -Wextra -Werror -fsyntax-only)
cc -std=c11 -Wpedantic "${strictly[@]}" -x c prefix/include/sf/*.h
c++ -std=c++17 "${strictly[@]}" -x c++ prefix/include/sf/*.h

echo "The limiter links alone, from C++ too"
cp -R "$checkout/tests/package/limiter" .
build limiter -DSF_civetweb_INCLUDE= -DSF_sqlite3_INCLUDE=
limiter/build/count
read -ra flags < <(pkg-config --cflags --libs steadfast-limiter)
[[ ${flags[*]} != *civetweb* && ${flags[*]} != *sqlite* ]] || fail "too much in ${flags[*]}"
c++ -x c++ limiter/count.c -o count "${flags[@]}"
./count

echo "An object that was built with the headers of another release does not link"
cp -R prefix/include older
sed -i 's/define SF_VERSION .*/define SF_VERSION "0.0.1"/' older/sf/common.h
echo '#include <sf/route.h>' | cc -Iolder -c -x c - -o stale.o
refuses sf_release_0.0.1 cc limiter/count.c stale.o "${flags[@]}"
read -ra flags < <(pkg-config --cflags --libs steadfast-testing)
for start in sf_main sf_start sf_limit_service_new sf_test_new; do # as 0.2.0 declared them
    refuses "undefined reference to \`$start'" env LC_ALL=C cc -x c - "${flags[@]}" <<<"void $start(void); int main(void) { $start(); }"
done

echo "A missing library is named"
refuses "install libsodium-dev" cmake -B limiter/build limiter -DSF_sodium_INCLUDE=

echo "The .deb holds the same files, and depends on all that they link"
dpkg-deb --extract deb/libsteadfast-dev_*.deb unpacked
diff -r prefix unpacked/usr
depends=$(dpkg-deb --field deb/libsteadfast-dev_*.deb Depends)
libraries=$(pkg-config --libs-only-l steadfast-auth steadfast-testing)
has "$libraries" -lsodium
for flag in $libraries; do
    library=${flag#-l}
    [[ $library == steadfast-* ]] || has "$depends" "lib${library/crypto/ssl}"
done

echo "A small app maps few libraries, built with CMake or with pkg-config"
cp -R "$checkout/tests/bench/two-routes" .
# Not every compiler passes --as-needed by itself.
build two-routes -DCMAKE_EXE_LINKER_FLAGS=-Wl,--no-as-needed
read -ra flags < <(pkg-config --cflags --libs steadfast-framework)
cc -Wl,--no-as-needed two-routes/main.c -o two-routes/build/plain "${flags[@]}"
for program in two-routes/build/{two-routes,plain}; do
    serve "$program"
    has "$(curl -si --noproxy '*' --max-time 60 "$url/api/ping")" " 200 "
    mapped=$(grep -o '/[^ ]*\.so\.[^ ]*' "/proc/$server/maps" | sort -u)
    stop
    has "$mapped" libsodium
    (($(wc -l <<<"$mapped") <= 10)) || fail "$program maps more than 10 libraries: $mapped"
done

echo "An app may call a library that the framework loads"
cat >own.c <<'END'
#include <openssl/sha.h>
#include <sf/sf.h>
int main(void)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    return !SHA256((const void *)"abc", 3, digest) || digest[0] != 0xba ||
           !sf_hmac_sha1("key", 3, "", 0, digest) || digest[0] != 0xf4;
}
END
cc own.c -o own "${flags[@]}" -lcrypto
./own

echo "A new project builds, and the tutorial's steps work in it"
python3 "$checkout/tests/package/follow_tutorial.py" "$checkout/docs/tutorial.md" shop
build shop -DCMAKE_C_FLAGS=-Werror
quietly cmake --build shop/build --target translate
quietly ctest --test-dir shop/build --output-on-failure
has "$(<log)" "0 tests failed out of 6"

echo "It links through pkg-config as well"
read -ra flags < <(pkg-config --cflags --libs steadfast-auth)
cc shop/main.c shop/build/libapp-code.a -o plain "${flags[@]}"
SF_DATA_DIR=data SF_LOCALE_DIR=$(pkg-config --variable=localedir steadfast-auth) quietly ./plain check

echo "Its program needs nothing but its catalogues"
quietly cmake --install shop/build --prefix "$work/app"
rm -rf shop prefix unpacked
try_program app/bin/shop
