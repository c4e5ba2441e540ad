# With SF_STATIC, each program that links the framework is static, and outside Debug builds stripped.
include(CheckLinkerFlag)

# An archive does not say what it needs itself.
steadfast_find(unistring unistr.h libunistring-dev)
target_link_libraries(steadfast::dep_idn2 INTERFACE steadfast::dep_unistring)
target_link_libraries(steadfast::dep_ssl INTERFACE steadfast::dep_crypto)
target_link_libraries(steadfast::dep_sqlite3 INTERFACE m)
if(SF_WITH_ZXCVBN)
  target_link_libraries(steadfast::dep_zxcvbn INTERFACE m)
endif()

set_source_files_properties(src/app/host.c PROPERTIES COMPILE_DEFINITIONS SF_STATIC)
target_link_options(steadfast-framework INTERFACE LINKER:--gc-sections,-z,relro,-z,now
                    $<$<CONFIG:Release,MinSizeRel>:-s>)

# A position-independent program is loaded at a random address. glibc has none for 32-bit ARM.
check_linker_flag(C "-fPIE;-static-pie" SF_LINKS_STATIC_PIE)
check_linker_flag(C "-fPIE;-static-pie;LINKER:--fatal-warnings,-z,pack-relative-relocs" SF_PACKS_RELOCATIONS)
target_compile_options(steadfast-framework INTERFACE $<$<BOOL:${SF_LINKS_STATIC_PIE}>:-fPIE>)
target_link_options(steadfast-framework INTERFACE
                    $<IF:$<BOOL:${SF_LINKS_STATIC_PIE}>,-static-pie,-static>
                    $<$<BOOL:${SF_PACKS_RELOCATIONS}>:LINKER:-z,pack-relative-relocs>)
