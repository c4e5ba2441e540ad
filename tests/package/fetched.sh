#!/usr/bin/env bash
# A new project fetches Steadfast from a git URL, and its program outlives both trees.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"
require git curl

copy_sources
quietly git -C source init
quietly git -C source add .
quietly git -C source -c user.name=Test -c user.email=test@example.com -c commit.gpgsign=false \
    commit -m Sources

refuses "Usage" source/.dev/new-project
refuses "not an empty folder" source/.dev/new-project source
refuses "Choose another" source/.dev/new-project test
quietly source/.dev/new-project "my shop"
has "$(<"my shop/CMakeLists.txt")" "GIT_REPOSITORY"

build "my shop" -DCMAKE_DISABLE_FIND_PACKAGE_steadfast=ON "$@"
quietly ctest --test-dir "my shop/build" --output-on-failure
has "$(<log)" "0 tests failed out of 4"
[[ -z $(find "my shop/build" -name 'sf-app*' -not -path '*-src/*') ]] || fail "the sample was built"

quietly cmake --install "my shop/build" --prefix "$work/prefix"
[[ $(ls prefix) == $'bin\nshare' ]] || fail "more than the app was installed: $(ls prefix)"
rm -rf source "my shop"
mv prefix moved
try_program moved/bin/my-shop
