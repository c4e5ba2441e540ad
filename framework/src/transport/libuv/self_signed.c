/* The certificate that SF_TLS_CERT=self-signed asks for. */
#include "transport/libuv/tls.h"

#include "base/status.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <string.h>
#include <unistd.h>

/* A device may have no clock when it first starts, so the dates do not depend on one. */
#define VALID_FROM "19700101000000Z"
#define VALID_UNTIL "99991231235959Z"

static void add_name(sf_buffer *names, const char *name, size_t size)
{
    const char *host = sf_arena_printf(names->arena, "%.*s", (int)size, name);
    struct in_addr address;
    bool numeric = strchr(host, ':') || inet_pton(AF_INET, host, &address) == 1;
    if (size && !strchr(host, ','))
        sf_buffer_printf(names, ",%s:%s", numeric ? "IP" : "DNS", host);
}

static const char *list_names(sf_arena *arena, const char *machine, const char *base_url)
{
    sf_buffer names = { .arena = arena };
    sf_buffer_printf(&names, "DNS:localhost,IP:127.0.0.1,IP:::1");
    add_name(&names, machine, strlen(machine));
    if (!strchr(machine, '.'))
        sf_buffer_printf(&names, ",DNS:%s.local", machine);
    const char *host = base_url ? strstr(base_url, "://") + 3 : "";
    if (*host == '[')
        add_name(&names, host + 1, strcspn(host + 1, "]"));
    else
        add_name(&names, host, strcspn(host, ":/"));
    return sf_buffer_text(&names);
}

static bool extend(X509 *certificate, int kind, const char *value)
{
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, NULL, kind, value);
    bool added = extension && X509_add_ext(certificate, extension, -1);
    X509_EXTENSION_free(extension);
    return added;
}

static bool fill_in(X509 *certificate, EVP_PKEY *key, const char *machine, const char *names)
{
    X509_NAME *subject = X509_get_subject_name(certificate);
    BIGNUM *serial = BN_new();
    bool filled =
        serial && BN_rand(serial, 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
        BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(certificate)) &&
        X509_set_version(certificate, X509_VERSION_3) &&
        ASN1_TIME_set_string_X509(X509_getm_notBefore(certificate), VALID_FROM) &&
        ASN1_TIME_set_string_X509(X509_getm_notAfter(certificate), VALID_UNTIL) &&
        X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC, (const void *)machine, -1, -1, 0) &&
        X509_set_issuer_name(certificate, subject) && X509_set_pubkey(certificate, key) &&
        extend(certificate, NID_subject_alt_name, names) &&
        extend(certificate, NID_basic_constraints, "critical,CA:FALSE") &&
        extend(certificate, NID_ext_key_usage, "serverAuth") &&
        X509_sign(certificate, key, EVP_sha256());
    BN_free(serial);
    return filled;
}

/* Processes that start together all end up with the file of whichever links it first. */
static bool save(const char *path, char *draft, X509 *certificate, EVP_PKEY *key)
{
    int descriptor = mkostemp(draft, O_CLOEXEC);
    if (descriptor < 0)
        return false;
    BIO *file = BIO_new_fd(descriptor, BIO_NOCLOSE);
    bool saved = file && PEM_write_bio_X509(file, certificate) &&
                 PEM_write_bio_PrivateKey(file, key, NULL, NULL, 0, NULL, NULL) &&
                 fsync(descriptor) == 0 && (link(draft, path) == 0 || errno == EEXIST);
    int cause = errno;
    BIO_free(file);
    close(descriptor);
    unlink(draft);
    errno = cause;
    return saved;
}

sf_status sf_self_sign(const char *path, const char *base_url, sf_error *error)
{
    if (access(path, F_OK) == 0)
        return SF_OK;
    char machine[65] = "";
    if (gethostname(machine, sizeof machine - 1) != 0 || !*machine)
        memcpy(machine, "localhost", sizeof "localhost");
    sf_arena *arena = sf_arena_new();
    if (!arena)
        return sf_no_memory(error);

    const char *names = list_names(arena, machine, base_url);
    char *draft = (char *)sf_arena_printf(arena, "%s.XXXXXX", path);
    EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
    X509 *certificate = X509_new();
    sf_status status = SF_OK;
    if (sf_arena_failed(arena))
        status = sf_no_memory(error);
    else if (!key || !certificate || !fill_in(certificate, key, machine, names))
        status = sf_fail(error, SF_FAILED, "Cannot make a certificate for %s.", names);
    else if (!save(path, draft, certificate, key))
        status = sf_fail(error, SF_FAILED, "Cannot write %s: %s.", path, strerror(errno));
    X509_free(certificate);
    EVP_PKEY_free(key);
    sf_arena_free(arena);
    return status;
}
