/* Installing an owner's certificate. */
#include "app/app.h"

#include "transport/libuv/pair.h"

#include <errno.h>
#include <sf/tls.h>
#include <unistd.h>

#ifdef SF_WITH_EVENTS
#include "loaded/ssl.h"

static const char *const sentences[] = {
    [SF_PAIR_BAD_CERTIFICATE] = SF_MSG("That is not a certificate in PEM form."),
    [SF_PAIR_BAD_KEY] = SF_MSG("The key must be in PEM form, and have no passphrase."),
    [SF_PAIR_WRONG_KEY] = SF_MSG("That key does not belong to that certificate."),
    [SF_PAIR_WEAK] = SF_MSG("That certificate's key or signature is too weak."),
    [SF_PAIR_NOT_FOR_SERVERS] = SF_MSG("That certificate is not meant for a server."),
    [SF_PAIR_EXPIRED] = SF_MSG("That certificate has expired."),
    [SF_PAIR_NOT_YET_VALID] = SF_MSG("That certificate is not valid yet."),
};

static const char *as_typed(const char *text)
{
    return sf_span_trim(sf_span_without_mark(sf_span_of(text ? text : ""))).data;
}

static sf_status take(const sf_app *app, const char *certificate, const char *key, sf_error *error)
{
    SF_TRY(sf_library_load(&libssl, error));
    const char *path = app->server.installed_cert;
    int cause;
    int64_t now = sf_app_clock_believable(app) ? sf_app_system_time(app) : 0;
    sf_pair_flaw flaw =
        sf_pair_take(as_typed(certificate), as_typed(key ? key : certificate), now, path, &cause);
    if (flaw == SF_PAIR_NO_MEMORY)
        return sf_no_memory(error);
    if (flaw)
        return sf_fail(error, SF_INVALID, "%s", sentences[flaw]);
    return cause ? sf_fail(error, SF_FAILED, "cannot write %s: %s", path, strerror(cause)) : SF_OK;
}
#else
static sf_status take(const sf_app *app, const char *certificate, const char *key, sf_error *error)
{
    (void)app, (void)certificate, (void)key;
    return sf_fail(error, SF_FAILED, "HTTPS needs a build with -DSF_WITH_EVENTS=ON");
}
#endif

static sf_status reload(sf_app *app, sf_error *error)
{
    return app->listening ? sf_server_reload(app->listening, error) : SF_OK;
}

sf_status sf_tls_install(sf_app *app, const char *certificate, const char *key, sf_error *error)
{
    if (!app->server.tls_cert)
        return sf_fail(error, SF_FAILED, "SF_TLS_CERT is not set, so the app serves no HTTPS");
    SF_TRY(take(app, certificate, key, error));
    return reload(app, error);
}

sf_status sf_tls_remove(sf_app *app, sf_error *error)
{
    const char *path = app->server.installed_cert;
    if (unlink(path) != 0 && errno != ENOENT)
        return sf_fail(error, SF_FAILED, "cannot delete %s: %s", path, strerror(errno));
    return reload(app, error);
}
