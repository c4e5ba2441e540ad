# What each release stored must open, whole, in every later one. `./dev fixtures` runs make-fixtures
# to write tests/data/releases/VERSION, and integration-releases opens each such folder from 0.2.0 on.
# For a new kind of stored data, add a step to make.c, and a check that starts at that release.
add_library(release-support STATIC app.c keys.c)
target_link_libraries(release-support PUBLIC test-support)

add_executable(release-command command.c)
add_executable(make-fixtures make.c save.c)
add_executable(integration-releases open.c since_0_2_0.c since_0_3_0.c)
foreach(program release-command make-fixtures integration-releases)
  target_link_libraries(${program} PRIVATE release-support)
endforeach()
add_dependencies(make-fixtures release-command)
add_dependencies(integration-releases release-command)
sf_add_test(integration-releases integration integration-releases)
