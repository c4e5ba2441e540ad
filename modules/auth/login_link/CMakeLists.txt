steadfast_library(auth-login-link login_link.c)
target_link_libraries(steadfast-auth-login-link PUBLIC steadfast::auth)
_steadfast_embed(steadfast-auth-login-link sf_auth_login_link_files "" templates/mail)
_steadfast_embed(steadfast-auth-login-link sf_auth_login_link_page_files "" templates/auth)
