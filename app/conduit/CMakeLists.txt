# It is built beside the sample, and uses the catalogues of that.
add_executable(sf-conduit main.c)
target_compile_options(sf-conduit PRIVATE ${SF_WARNINGS})
target_link_libraries(sf-conduit PRIVATE steadfast::auth)
steadfast_queries(sf-conduit conduit.sql)
steadfast_embed(sf-conduit conduit_files migrations)
add_dependencies(sf-conduit sf-app-catalogues)
