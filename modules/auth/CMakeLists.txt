add_library(steadfast-auth INTERFACE)
add_library(steadfast::auth ALIAS steadfast-auth)
target_include_directories(steadfast-auth INTERFACE include)
