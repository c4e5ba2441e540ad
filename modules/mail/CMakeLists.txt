steadfast_library(mail compose.c drop.c letter.c module.c outbox.c)
target_link_libraries(steadfast-mail PUBLIC steadfast::framework steadfast::queue)
steadfast_embed(steadfast-mail sf_mail_files migrations)

if(SF_WITH_SMTP)
  target_sources(steadfast-mail PRIVATE smtp.c verdict.c)
  target_compile_definitions(steadfast-mail PRIVATE SF_WITH_SMTP)
  target_link_libraries(steadfast-mail PRIVATE steadfast::dep_curl)
endif()
