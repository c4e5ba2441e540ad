steadfast_library(fetch addresses.c fetch.c oauth.c)
target_link_libraries(steadfast-fetch PUBLIC steadfast::framework PRIVATE steadfast::dep_sodium)

if(SF_WITH_FETCH)
  target_sources(steadfast-fetch PRIVATE curl.c)
  steadfast_load(steadfast-fetch curl HEADERS curl/curl.h
    FUNCTIONS curl_easy_cleanup curl_easy_getinfo curl_easy_init curl_easy_setopt curl_easy_strerror curl_free
      curl_getdate curl_global_init curl_multi_add_handle curl_multi_cleanup curl_multi_info_read
      curl_multi_init curl_multi_remove_handle curl_multi_setopt curl_multi_socket_action curl_multi_timeout
      curl_slist_append curl_slist_free_all curl_url curl_url_cleanup curl_url_get curl_url_set)
else()
  target_sources(steadfast-fetch PRIVATE no_curl.c)
endif()
