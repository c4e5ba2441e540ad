steadfast_library(queue commands.c module.c store.c turns.c workers.c)
target_link_libraries(steadfast-queue PUBLIC steadfast::framework)
steadfast_queries(steadfast-queue queue.sql)
steadfast_embed(steadfast-queue sf_queue_files help migrations)
