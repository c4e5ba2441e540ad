#include "support/nginx.h"

#include "support/support.h"

static const char *replaced(const char *text, const char *old, const char *new)
{
    const char *found = strstr(text, old);
    return found ? scratch_printf("%.*s%s%s", (int)(found - text), text, new,
                                  replaced(found + strlen(old), old, new))
                 : text;
}

test_nginx nginx_start(int app_port, const char *prefix)
{
    const char *folder = scratch_folder();
    const char *certificate = make_certificate("IP:::1,IP:127.0.0.1");
    int proxy_port = scratch_port();
    int plain_port = scratch_port();
    const char *const changes[][2] = {
        { "server 127.0.0.1:8080", scratch_printf("server 127.0.0.1:%d", app_port) },
        { "listen 80", scratch_printf("listen 127.0.0.1:%d", plain_port) },
        { "listen [::]:80", scratch_printf("listen [::1]:%d", plain_port) },
        { "listen 443", scratch_printf("listen 127.0.0.1:%d", proxy_port) },
        { "listen [::]:443", scratch_printf("listen [::1]:%d", proxy_port) },
        { "/etc/letsencrypt/live/example.com/fullchain.pem", certificate },
        { "/etc/letsencrypt/live/example.com/privkey.pem", certificate },
        { "/var/log/nginx", folder },
    };
    const char *site = scratch_read(SOURCE_DIR "/app/deploy/nginx.conf");
    for (size_t i = 0; i < COUNT(changes); i++) {
        assert_has(site, changes[i][0]);
        site = replaced(site, changes[i][0], changes[i][1]);
    }
    if (*prefix)
        site = replaced(site, "    location / {",
                        scratch_printf("    if ($uri !~ ^%s/) { return 404; }\n"
                                       "    rewrite ^%s(/.*) $1;\n    location / {",
                                       prefix, prefix));
    const char *whole = scratch_printf(
        "daemon off; master_process off; pid nginx.pid; events { worker_connections 4096; }\n"
        "http { client_body_temp_path a; proxy_temp_path b; fastcgi_temp_path c; uwsgi_temp_path d; scgi_temp_path e;\n%s}",
        site);
    test_process *nginx =
        process_start(SF_NAMES(require_program("nginx"), "-e", "stderr", "-p", folder, "-c",
                               scratch_write(folder, "nginx.conf", whole)),
                      NULL, NULL);
    process_await_port(nginx, proxy_port);
    return (test_nginx){ nginx, proxy_port, folder, certificate };
}
