steadfast_library(mail compose.c drop.c letter.c module.c outbox.c)
target_link_libraries(steadfast-mail PUBLIC steadfast::framework steadfast::queue)
steadfast_queries(steadfast-mail sealed.sql)
steadfast_embed(steadfast-mail sf_mail_files migrations)

if(SF_WITH_SMTP)
  target_sources(steadfast-mail PRIVATE smtp.c verdict.c)
  target_compile_definitions(steadfast-mail PRIVATE SF_WITH_SMTP)
  steadfast_load(steadfast-mail curl HEADERS curl/curl.h
    FUNCTIONS curl_easy_cleanup curl_easy_init curl_easy_perform curl_easy_setopt curl_easy_strerror
      curl_global_init curl_slist_append curl_slist_free_all)
endif()
