# An example toolchain: 32-bit ARM with Debian's cross compiler, gcc-arm-linux-gnueabihf. The libraries
# are Debian's armhf packages, unpacked into the folder ARMHF_ROOT (see docs/one-file.md).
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
