steadfast_library(quota batch.c calendar.c commands.c holds.c ledger.c module.c reserve.c routes.c zone.c)
target_link_libraries(steadfast-quota PUBLIC steadfast::framework)
steadfast_queries(steadfast-quota quota.sql)
steadfast_embed(steadfast-quota sf_quota_files help migrations)
