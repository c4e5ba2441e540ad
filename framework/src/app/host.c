#include "app/host.h"

#include "base/status.h"
#include "db/sqlite_file.h"
#include "loaded/crypto.h"
#include "loaded/idn2.h"

#include <stdlib.h>
#include <unistd.h>
#if defined SF_STATIC && defined __GLIBC__
#include <nss.h>
#endif

sf_status sf_host_adapt(sf_error *error)
{
#ifdef SF_STATIC
    /* openssl.cnf and nsswitch.conf may name shared libraries, made for another C library. */
    if (setenv("OPENSSL_CONF", "/dev/null", 0) != 0)
        return sf_no_memory(error);
#ifdef __GLIBC__
    if (__nss_configure_lookup("hosts", "files dns") != 0)
        return sf_no_memory(error);
#endif
#endif
    /* Any handler may need these, through sf/crypto.h and sf/text.h. */
    SF_TRY(sf_library_check(&libcrypto, error));
    return sf_library_check(&libidn2, error);
}

sf_status sf_host_take_over(const char *data_dir, sf_error *error)
{
    sf_sqlite_take_over();
    /* SQLite needs a temporary file for a large sort or transaction. */
    bool has_folder =
        getenv("TMPDIR") || access("/var/tmp", W_OK) == 0 || access("/tmp", W_OK) == 0;
    return has_folder || setenv("SQLITE_TMPDIR", data_dir, 0) == 0 ? SF_OK : sf_no_memory(error);
}
