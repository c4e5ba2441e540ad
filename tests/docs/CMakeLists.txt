set(check python3 ${CMAKE_CURRENT_SOURCE_DIR}/check.py)
sf_add_test(docs-examples docs ${check} examples ${CMAKE_C_COMPILER} -I${SF_jansson_INCLUDE}
            -I${SF_cmocka_INCLUDE})
sf_add_test(docs-links docs ${check} links)
sf_add_test(docs-reference docs ${check} reference)
