# It is built beside the sample, and uses the catalogues of that.
add_executable(sf-metered main.c)
target_compile_options(sf-metered PRIVATE ${SF_WARNINGS})
target_link_libraries(sf-metered PRIVATE steadfast::auth-keys steadfast::fetch steadfast::quota)
steadfast_queries(sf-metered teams.sql)
steadfast_embed(sf-metered metered_files migrations)
add_dependencies(sf-metered sf-app-catalogues)
