# An example toolchain: 32-bit ARM with Debian's cross compiler, gcc-arm-linux-gnueabihf. The libraries
# are Debian's armhf packages, unpacked into the folder ARMHF_ROOT, so the machine's own stay as
# they are:
#
#   sudo dpkg --add-architecture armhf && sudo apt-get update
#   sudo apt-get install gcc-arm-linux-gnueabihf libc6-dev-armhf-cross qemu-user
#   mkdir -p build/armhf-root && cd build/armhf-root
#   apt-get download lib{sqlite3,ssl,jansson,yajl,sodium,utf8proc,qrcodegen,zxcvbn,idn2,unistring,uv1}-dev:armhf
#   for package in *.deb; do dpkg -x "$package" .; done
#   cd ../..
#   cmake -B build/armhf --toolchain framework/cmake/armhf.toolchain.cmake -DARMHF_ROOT="$PWD/build/armhf-root" -DSF_STATIC=ON
#   cmake --build build/armhf -j4 -t sf-app
#
# The tests link shared libraries. For them, also unpack libcmocka-dev and each package's runtime
# package, configure another folder without SF_STATIC, and run `ctest -L unit`.
#
# Steadfast and your code get a 64-bit time_t, and so go on after January 2038. Debian 12's armhf
# libraries keep 32 bits, with which SQLite cannot open a file that is dated later and OpenSSL cannot
# check dates. Debian 13's have 64. A static armhf program is loaded at a fixed address.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR arm)
set(CMAKE_C_COMPILER arm-linux-gnueabihf-gcc)
set(CMAKE_LIBRARY_ARCHITECTURE arm-linux-gnueabihf)

list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ARMHF_ROOT)
if(NOT IS_ABSOLUTE "${ARMHF_ROOT}" OR NOT IS_DIRECTORY "${ARMHF_ROOT}")
  message(FATAL_ERROR "Set ARMHF_ROOT to the full path of the folder with the armhf packages.")
endif()
set(CMAKE_FIND_ROOT_PATH ${ARMHF_ROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)

set(armhf_libraries ${ARMHF_ROOT}/usr/lib/arm-linux-gnueabihf:${ARMHF_ROOT}/lib/arm-linux-gnueabihf)
set(CMAKE_C_FLAGS_INIT "-D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64 -isystem ${ARMHF_ROOT}/usr/include/arm-linux-gnueabihf")
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,-rpath-link,${armhf_libraries})

# ctest runs the tests through qemu-user. Its option -L would also change what "/" opens.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-arm /usr/arm-linux-gnueabihf/lib/ld-linux-armhf.so.3
    --library-path /usr/arm-linux-gnueabihf/lib:${armhf_libraries})
