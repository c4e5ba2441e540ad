#include "support/smtp.h"

#include "support/support.h"

/* The first python3 on PATH may be one that does not see Debian's packages. */
#define PYTHON "/usr/bin/python3"

test_process *smtp_start(int port, const char *mode, const char *certificate)
{
    const char *script = SOURCE_DIR "/tests/support/smtp_server.py";
    if (access("/usr/lib/python3/dist-packages/aiosmtpd", F_OK) != 0)
        skip_for_lack_of("python3-aiosmtpd");
    test_process *server = process_start(
        SF_NAMES(PYTHON, script, scratch_printf("%d", port), mode, certificate), NULL, NULL);
    process_await(server, "Ready");
    return server;
}
