/* The nginx site as it is shipped, but for its ports and paths. */
#ifndef SUPPORT_NGINX_H
#define SUPPORT_NGINX_H

#include "support/process.h"

typedef struct test_nginx {
    test_process *process;
    int port;           /* https, on 127.0.0.1 and ::1 */
    const char *folder; /* has its logs */
    const char *certificate;
} test_nginx;

/* With a `prefix` such as "/app" it serves that path alone, and takes it off each request. */
test_nginx nginx_start(int app_port, const char *prefix);

#endif
