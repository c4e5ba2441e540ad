# With SF_STATIC, each program that links the framework is static, and outside Debug builds stripped.
# It needs no C library, /proc, /dev, /tmp or locale files. Steadfast is built along with the app,
# since an installed one expects shared libraries. Such a program differs in these ways:
#
# - It has the event transport, SQLite and, if hiredis is installed, Redis. Choosing CivetWeb or
#   PostgreSQL stops start-up. WebSockets need an archive of wslay, which Debian lacks; build one and
#   name it in SF_wslay_LIBRARY.
# - SMTP, outgoing calls, OpenID Connect and passkeys need archives of libcurl and libcbor, which
#   `./dev static --all` builds into build/archives. Delete that folder to get updates. This libcurl
#   has no HTTP/2 or compression, and trusts the authorities in /etc/ssl/certs.
# - The translations are inside it. Since gettext reads only files, each start writes them for a
#   moment to a folder .sf-locale-XXXXXX in the data folder, or on a full disk in TMPDIR or /tmp. You
#   can delete one that a killed start has left.
# - It reads no openssl.cnf unless OPENSSL_CONF names one, and looks hosts up in /etc/hosts and then
#   by /etc/resolv.conf, whatever nsswitch.conf says. So the linker's warnings about dlopen and
#   getaddrinfo are harmless.
# - It contains glibc, libidn2 and libunistring, whose licence (LGPL) sets terms for passing it on.
include(CheckCSourceCompiles)
include(CheckLinkerFlag)

# An archive does not say what it needs itself.
steadfast_find(unistring unistr.h libunistring-dev)
target_link_libraries(steadfast::dep_idn2 INTERFACE steadfast::dep_unistring)
target_link_libraries(steadfast::dep_ssl INTERFACE steadfast::dep_crypto)
target_link_libraries(steadfast::dep_sqlite3 INTERFACE m)
target_link_libraries(steadfast::dep_zxcvbn INTERFACE m)

set_source_files_properties(src/app/host.c PROPERTIES COMPILE_DEFINITIONS SF_STATIC)
target_link_options(steadfast-framework INTERFACE LINKER:--gc-sections,-z,relro,-z,now
                    $<$<CONFIG:Release,MinSizeRel>:-s>)

# A position-independent program is loaded at a random address. glibc has none for 32-bit ARM.
check_linker_flag(C "-fPIE;-static-pie" SF_LINKS_STATIC_PIE)

# A linker may pack relocations that the C library cannot unpack, as glibc before 2.36 cannot.
include(CheckSymbolExists)
check_symbol_exists(DT_RELR elf.h SF_UNPACKS_RELOCATIONS)
if(SF_UNPACKS_RELOCATIONS)
  check_linker_flag(C "-fPIE;-static-pie;LINKER:--fatal-warnings,-z,pack-relative-relocs" SF_PACKS_RELOCATIONS)
endif()

# Debian 12's archive of libzxcvbn can be linked only at a fixed address.
if(SF_LINKS_STATIC_PIE)
  set(CMAKE_REQUIRED_FLAGS "-fPIE -static-pie")
  set(CMAKE_REQUIRED_INCLUDES ${SF_zxcvbn_INCLUDE})
  set(CMAKE_REQUIRED_LIBRARIES ${SF_zxcvbn_LIBRARY} m)
  check_c_source_compiles("#include <zxcvbn.h>\nint main(void) { return ZxcvbnMatch(\"\", 0, 0) > 0; }"
                          SF_ZXCVBN_IS_PIC)
  unset(CMAKE_REQUIRED_FLAGS)
  unset(CMAKE_REQUIRED_INCLUDES)
  unset(CMAKE_REQUIRED_LIBRARIES)
  if(NOT SF_ZXCVBN_IS_PIC)
    message(WARNING "This libzxcvbn.a is not position-independent, so the program is loaded at a fixed "
                    "address. For a random one, set SF_zxcvbn_LIBRARY to an archive built with -fPIC.")
    set(SF_LINKS_STATIC_PIE OFF)
    set(SF_PACKS_RELOCATIONS OFF)
  endif()
endif()
target_compile_options(steadfast-framework INTERFACE $<$<BOOL:${SF_LINKS_STATIC_PIE}>:-fPIE>)
target_link_options(steadfast-framework INTERFACE
                    $<IF:$<BOOL:${SF_LINKS_STATIC_PIE}>,-static-pie,-static>
                    $<$<BOOL:${SF_PACKS_RELOCATIONS}>:LINKER:-z,pack-relative-relocs>)

# Linux maps a program in windows of 64 KiB, so code that never runs is resident if its neighbour
# does. Putting the objects that every server runs side by side saves 2 MB. This changes only their
# order, so a name in the list that matches nothing does no harm. The list is made on x86-64.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/hot_code.txt)
  file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/hot_code.txt lines REGEX "^lib")
  set(hot "")
  foreach(line IN LISTS lines)
    string(REPLACE " " ";" members ${line})
    list(POP_FRONT members archive)
    list(TRANSFORM members REPLACE "(.+)" "*${archive}:\\1.o(.text .text.*)\n")
    string(APPEND hot ${members})
  endforeach()
  # The large tables of these libraries are seldom read, so they make way too.
  set(tables zxcvbn utf8proc unistring idn2 crypt sodium m-*)
  list(TRANSFORM tables REPLACE "(.+)" "*lib\\1.a:*(.rodata)\n")
  list(JOIN tables "" tables)

  set(script ${CMAKE_CURRENT_BINARY_DIR}/generated/hot_code.ld)
  file(CONFIGURE OUTPUT ${script} CONTENT "SECTIONS { .text.common : {\n${hot}} } INSERT BEFORE .text;
SECTIONS { .rodata.tables : {\n${tables}} } INSERT AFTER .rodata;\n")
  check_linker_flag(C "LINKER:-T,${script}" SF_LINKS_HOT_CODE)
  if(SF_LINKS_HOT_CODE)
    target_link_options(steadfast-framework INTERFACE LINKER:-T,${script})
    set_property(TARGET steadfast-framework APPEND PROPERTY INTERFACE_LINK_DEPENDS ${script})
  endif()
endif()
