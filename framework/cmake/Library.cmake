# steadfast_library(NAME SOURCE...) adds one of our own static libraries as steadfast::NAME. Its
# public headers are in include/ beside the calling CMakeLists.txt, and each symbol that they do
# not declare is hidden, and may change in any release. Hidden symbols carry the prefix sf_ too, since
# static linking still sees them. The package tests check both rules.
function(steadfast_library name)
  add_library(steadfast-${name} STATIC ${ARGN})
  add_library(steadfast::${name} ALIAS steadfast-${name})
  set_target_properties(steadfast-${name} PROPERTIES EXPORT_NAME ${name} C_VISIBILITY_PRESET hidden)
  target_compile_features(steadfast-${name} PUBLIC c_std_11)
  target_compile_definitions(steadfast-${name} PRIVATE _FILE_OFFSET_BITS=64 SF_BUILDING_LIBRARY_)
  target_compile_options(steadfast-${name} PRIVATE ${SF_WARNINGS})
  target_include_directories(steadfast-${name} PUBLIC
                             $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
endfunction()
