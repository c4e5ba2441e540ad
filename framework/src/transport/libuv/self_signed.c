/* The certificate that SF_TLS_CERT=self-signed asks for. */
#include "transport/libuv/pair.h"

#include "base/arena.h"
#include "base/status.h"
#include "loaded/ssl.h"
#include "transport/endpoint.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <string.h>
#include <unistd.h>

/* A device may have no clock when it first starts, so the dates do not depend on one. */
#define VALID_FROM "19700101000000Z"
#define VALID_UNTIL "99991231235959Z"

enum { MOST_OF_INTERFACES = 32 };

typedef struct name_list {
    sf_buffer text; /* as OpenSSL's configuration spells them, each followed by a comma */
    X509 *former;   /* may be NULL */
    bool outdated;  /* `former` lacks a name that is needed */
} name_list;

static void add_name(name_list *names, const char *host, bool needed)
{
    struct in_addr address;
    bool numeric = strchr(host, ':') || inet_pton(AF_INET, host, &address) == 1;
    const char *entry = sf_arena_printf(names->text.arena, "%s:%s,", numeric ? "IP" : "DNS", host);
    if (!*host || strchr(host, ',') || strstr(sf_buffer_text(&names->text), entry))
        return;
    sf_buffer_add_text(&names->text, entry);
    if (needed && names->former)
        names->outdated |= numeric ? X509_check_ip_asc(names->former, host, 0) == 0
                                   : X509_check_host(names->former, host, 0, 0, NULL) == 0;
}

/* A machine may change its IPv6 addresses daily, and each new certificate is a new warning. */
static void add_interfaces(name_list *names, int family)
{
    struct ifaddrs *all;
    if (getifaddrs(&all) != 0)
        return;
    int left = MOST_OF_INTERFACES;
    for (const struct ifaddrs *each = all; each && left; each = each->ifa_next) {
        if (!each->ifa_addr || each->ifa_addr->sa_family != family)
            continue;
        sf_endpoint place;
        char text[SF_ENDPOINT_TEXT_SIZE];
        memcpy(&place.address, each->ifa_addr,
               family == AF_INET ? sizeof place.address.v4 : sizeof place.address.v6);
        add_name(names, sf_endpoint_host(&place, text), family == AF_INET);
        left--;
    }
    freeifaddrs(all);
}

static void add_endpoints(name_list *names, const sf_server_options *options)
{
    sf_endpoints places;
    if (sf_endpoints_read(&places, options, NULL) != SF_OK)
        return;
    for (const sf_endpoint *each = places.items; each < places.items + places.count; each++) {
        char text[SF_ENDPOINT_TEXT_SIZE];
        const char *host = sf_endpoint_host(each, text);
        if (each->secure && (strcmp(host, "0.0.0.0") == 0 || strcmp(host, "::") == 0))
            add_interfaces(names, each->address.any.sa_family);
        else if (each->secure)
            add_name(names, host, true);
    }
}

static void list_names(name_list *names, const char *machine, const sf_server_options *options)
{
    sf_arena *arena = names->text.arena;
    add_name(names, "localhost", true);
    add_name(names, "127.0.0.1", true);
    add_name(names, "::1", true);
    add_name(names, machine, true);
    if (!strchr(machine, '.'))
        add_name(names, sf_arena_printf(arena, "%s.local", machine), true);
    const char *host = options->base_url ? strstr(options->base_url, "://") + 3 : "";
    bool bracketed = *host == '[';
    host += bracketed;
    add_name(names,
             sf_arena_printf(arena, "%.*s", (int)strcspn(host, bracketed ? "]" : ":/"), host),
             true);
    add_endpoints(names, options);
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

/* The key stays if there is one, for clients that have pinned it. */
static bool sign(SSL_CTX *context, bool has_key, const char *machine, const char *names)
{
    EVP_PKEY *made = has_key ? NULL : EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
    EVP_PKEY *key = has_key ? SSL_CTX_get0_privatekey(context) : made;
    X509 *certificate = X509_new();
    bool signed_it = key && certificate && fill_in(certificate, key, machine, names) &&
                     SSL_CTX_use_cert_and_key(context, certificate, key, NULL, 1);
    X509_free(certificate);
    EVP_PKEY_free(made);
    return signed_it;
}

static sf_status keep_current(SSL_CTX *context, const sf_server_options *options,
                              const char *reached, sf_arena *arena, sf_error *error)
{
    char machine[65] = "";
    if (gethostname(machine, sizeof machine - 1) != 0 || !*machine)
        memcpy(machine, "localhost", sizeof "localhost");
    const char *path = options->tls_cert;
    bool exists = access(path, F_OK) == 0;
    bool sound = exists && sf_pair_read(context, path, path) == SF_PAIR_SOUND;
    if (!sound && exists && access(path, R_OK) != 0)
        return sf_fail(error, SF_FAILED, "Cannot read %s: this user may not.", path);
    name_list names = { .text.arena = arena,
                        .former = sound ? SSL_CTX_get0_certificate(context) : NULL };
    if (reached)
        add_name(&names, reached, true);
    list_names(&names, machine, options);
    const char *list =
        sf_arena_printf(arena, "%.*s", (int)names.text.size - 1, sf_buffer_text(&names.text));
    if (sf_arena_failed(arena))
        return sf_no_memory(error);
    /* Somebody may have put a certificate there that an authority has signed. */
    if (sound && (!names.outdated || X509_self_signed(names.former, 0) != 1))
        return SF_OK;

    if (!sign(context, sound, machine, list))
        return sf_fail(error, SF_FAILED, "Cannot make a certificate for %s.", list);
    int cause = sf_pair_save(context, path, exists);
    /* Processes that start together all end up with the file of whichever links it first. */
    if (cause == EEXIST && sf_pair_read(context, path, path) == SF_PAIR_SOUND)
        return SF_OK;
    if (cause)
        sf_logger_printf(options->logger, SF_LOG_WARN,
                         "cannot write %s, so the new certificate lasts until the app stops: %s",
                         path, strerror(cause));
    else
        sf_logger_printf(options->logger, SF_LOG_INFO, "signed a certificate for %s", list);
    return SF_OK;
}

sf_status sf_pair_self_sign(SSL_CTX *context, const sf_server_options *options, const char *reached,
                            sf_error *error)
{
    sf_arena *arena = sf_arena_new();
    sf_status status =
        arena ? keep_current(context, options, reached, arena, error) : sf_no_memory(error);
    sf_arena_free(arena);
    return status;
}
