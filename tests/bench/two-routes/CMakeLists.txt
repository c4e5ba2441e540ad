cmake_minimum_required(VERSION 3.21)
project(two-routes C)

find_package(steadfast REQUIRED COMPONENTS framework)
add_executable(two-routes main.c)
target_link_libraries(two-routes PRIVATE steadfast::framework)
steadfast_catalogues(two-routes locales)
