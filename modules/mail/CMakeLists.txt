add_library(steadfast-mail INTERFACE)
add_library(steadfast::mail ALIAS steadfast-mail)
target_include_directories(steadfast-mail INTERFACE include)
