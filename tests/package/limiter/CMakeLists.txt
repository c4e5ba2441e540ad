cmake_minimum_required(VERSION 3.21)
project(count C)

find_package(steadfast 0.1 REQUIRED COMPONENTS limiter)
add_executable(count count.c)
target_link_libraries(count PRIVATE steadfast::limiter)
