#include "webauthn.h"

#include "loaded/cbor.h"
#include "loaded/crypto.h"

#include <cbor.h>
#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <openssl/sha.h>
#include <sodium.h>
#include <string.h>

#define BASE64URL sodium_base64_VARIANT_URLSAFE_NO_PADDING

/* Where the parts of the authenticator data start. The last three are a new passkey's alone. */
enum { FLAGS_AT = 32, COUNT_AT = 33, MODEL_AT = 37, ID_SIZE_AT = 53, ID_AT = 55 };
enum { PRESENT = 0x01, VERIFIED = 0x04, CAN_SYNC = 0x08, SYNCED = 0x10, HAS_KEY = 0x40 };
enum { LONGEST_ID = 1023, MOST_CBOR_ITEMS = 64, MOST_TRANSPORTS = 8, LONGEST_TRANSPORT = 20 };

/* The labels and values of a COSE key (RFC 9053 and RFC 8230). */
enum { KEY_TYPE = 1, ALGORITHM = 3, CURVE = -1, X = -2, Y = -3, MODULUS = -1, EXPONENT = -2 };
enum {
    TYPE_OKP = 1,
    TYPE_EC2 = 2,
    TYPE_RSA = 3,
    CURVE_P256 = 1,
    CURVE_ED25519 = 6,
    P256_SIZE = 32
};

static const sf_auth_fault malformed = { 400, "malformed_passkey",
                                         SF_MSG("The passkey’s answer could not be read.") };
static const sf_auth_fault unsupported = { 400, "unsupported_passkey",
                                           SF_MSG("This kind of passkey is not supported.") };
static const sf_auth_fault wrong_origin = { 400, "wrong_origin",
                                            SF_MSG("The passkey answered another site.") };
static const sf_auth_fault unverified = {
    400, "user_not_verified",
    SF_MSG("The passkey must be unlocked with a PIN, fingerprint or face.")
};

static bool equal(const char *text, const char *expected)
{
    return text && strcmp(text, expected) == 0;
}

sf_passkey_party sf_passkey_party_at(sf_arena *arena, const char *base_url)
{
    const char *start = strstr(base_url, "://") + 3;
    size_t size = *start == '[' ? strcspn(start, "]") + 1 : strcspn(start, ":/");
    const char *host = sf_arena_printf(arena, "%.*s", (int)size, start);
    const char *port = start + strlen(host);
    bool stands_in = equal(host, "127.0.0.1") || equal(host, "[::1]");
    if (stands_in)
        host = "localhost";

    const char *dot = strrchr(host, '.');
    bool is_address = *host == '[' || !host[strspn(host, "0123456789.")];
    bool is_secure =
        strncmp(base_url, "https:", 6) == 0 || equal(dot ? dot + 1 : host, "localhost");
    if (is_address || !is_secure)
        return (sf_passkey_party){ 0 };
    const char *origin = sf_arena_printf(arena, "%.*s%s%.*s", (int)(start - base_url), base_url,
                                         host, (int)strcspn(port, "/"), port);
    return (sf_passkey_party){ host, origin, stands_in };
}

const char *sf_passkey_encode(sf_arena *arena, const void *data, size_t size)
{
    size_t room = sodium_base64_encoded_len(size, BASE64URL);
    char *text = sf_arena_alloc(arena, room);
    return text ? sodium_bin2base64(text, room, data, size, BASE64URL) : "";
}

/* The bytes are followed by a NUL. There are none if the text is NULL or no Base64. */
static sf_bytes decode(sf_arena *arena, const char *text)
{
    size_t length = text ? strlen(text) : 0, size;
    unsigned char *data = length ? sf_arena_alloc(arena, length + 1) : NULL;
    if (!data || sodium_base642bin(data, length, text, length, "=", &size, NULL, BASE64URL) != 0)
        return (sf_bytes){ 0 };
    return (sf_bytes){ data, size };
}

static const char *text_at(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

static sf_bytes response_part(sf_arena *arena, const json_t *credential, const char *name)
{
    return decode(arena, text_at(json_object_get(credential, "response"), name));
}

#if CBOR_MAJOR_VERSION == 0 && CBOR_MINOR_VERSION < 9
typedef size_t cbor_length;
#else
typedef uint64_t cbor_length;
#endif

static void vet_length(void *acceptable, cbor_length length)
{
    *(bool *)acceptable = length <= MOST_CBOR_ITEMS;
}

static void refuse_open_length(void *acceptable)
{
    *(bool *)acceptable = false;
}

/*
 * libcbor allocates whatever length a list or a map declares, and recurses as deep as they nest.
 * Its streaming decoder does neither, so that looks first. Few items cannot nest deeply.
 */
static bool is_small_cbor(const unsigned char *data, size_t size)
{
    struct cbor_callbacks callbacks = cbor_empty_callbacks;
    callbacks.array_start = callbacks.map_start = vet_length;
    callbacks.indef_array_start = callbacks.indef_map_start = refuse_open_length;
    callbacks.byte_string_start = callbacks.string_start = refuse_open_length;

    bool acceptable = true;
    for (size_t at = 0, items = 0; acceptable && at < size; items++) {
        struct cbor_decoder_result step =
            cbor_stream_decode(data + at, size - at, &callbacks, &acceptable);
        if (step.status != CBOR_DECODER_FINISHED || items == MOST_CBOR_ITEMS)
            return false;
        at += step.read;
    }
    return acceptable;
}

static void release_item(void *item)
{
    cbor_decref(&(cbor_item_t *){ item });
}

/* The map with which the bytes begin, or NULL. `bytes` is cut to it. */
static const cbor_item_t *load_map(sf_arena *arena, sf_bytes *bytes)
{
    if (!bytes->size || !is_small_cbor(bytes->data, bytes->size))
        return NULL;
    struct cbor_load_result result;
    cbor_item_t *item = cbor_load(bytes->data, bytes->size, &result);
    if (!item || !sf_arena_defer(arena, release_item, item) || !cbor_isa_map(item))
        return NULL;
    bytes->size = result.read;
    return item;
}

static bool is_int(const cbor_item_t *item, int value)
{
    if (!item)
        return false;
    return value < 0 ? cbor_isa_negint(item) && cbor_get_int(item) == (uint64_t)(-1 - value)
                     : cbor_isa_uint(item) && cbor_get_int(item) == (uint64_t)value;
}

static bool is_text(const cbor_item_t *item, const char *text)
{
    return cbor_isa_string(item) && cbor_string_length(item) == strlen(text) &&
           memcmp(cbor_string_handle(item), text, strlen(text)) == 0;
}

/* The value under `name`, or under `label` if that is NULL. NULL if there is none, or no map. */
static const cbor_item_t *member(const cbor_item_t *map, const char *name, int label)
{
    for (size_t i = 0; map && i < cbor_map_size(map); i++) {
        struct cbor_pair pair = cbor_map_handle(map)[i];
        if (name ? is_text(pair.key, name) : is_int(pair.key, label))
            return pair.value;
    }
    return NULL;
}

static sf_bytes bytes_of(const cbor_item_t *item)
{
    if (!item || !cbor_isa_bytestring(item))
        return (sf_bytes){ 0 };
    return (sf_bytes){ cbor_bytestring_handle(item), cbor_bytestring_length(item) };
}

static EVP_PKEY *make_key(const char *type, OSSL_PARAM *params)
{
    EVP_PKEY *key = NULL;
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, type, NULL);
    if (context && params && EVP_PKEY_fromdata_init(context) == 1)
        EVP_PKEY_fromdata(context, &key, EVP_PKEY_PUBLIC_KEY, params);
    EVP_PKEY_CTX_free(context);
    return key;
}

/* OpenSSL refuses a point that is not on the curve. */
static EVP_PKEY *p256_key(sf_bytes x, sf_bytes y)
{
    if (x.size != P256_SIZE || y.size != P256_SIZE)
        return NULL;
    unsigned char point[1 + 2 * P256_SIZE] = { 4 }; /* which says that both coordinates follow */
    memcpy(point + 1, x.data, x.size);
    memcpy(point + 1 + x.size, y.data, y.size);
    char curve[] = "P-256";
    OSSL_PARAM params[] = {
        OSSL_PARAM_construct_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, curve, 0),
        OSSL_PARAM_construct_octet_string(OSSL_PKEY_PARAM_PUB_KEY, point, sizeof point),
        OSSL_PARAM_construct_end(),
    };
    return make_key("EC", params);
}

/* OpenSSL takes any 32 bytes, even a point for which anyone can sign, so libsodium looks first. */
static EVP_PKEY *ed25519_key(sf_bytes x)
{
    return x.size == crypto_core_ed25519_BYTES && crypto_core_ed25519_is_valid_point(x.data)
               ? EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, NULL, x.data, x.size)
               : NULL;
}

/* The upper bounds keep a check cheap, whatever key an account has chosen. */
static EVP_PKEY *rsa_key(sf_bytes modulus, sf_bytes exponent)
{
    BIGNUM *n = BN_bin2bn(modulus.data, (int)modulus.size, NULL);
    BIGNUM *e = BN_bin2bn(exponent.data, (int)exponent.size, NULL);
    OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
    OSSL_PARAM *params = NULL;
    if (n && e && builder && BN_num_bits(n) >= 2048 && BN_num_bits(n) <= 4096 && BN_is_odd(e) &&
        !BN_is_one(e) && BN_num_bits(e) <= 32 &&
        OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_N, n) &&
        OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_E, e))
        params = OSSL_PARAM_BLD_to_param(builder);
    EVP_PKEY *key = make_key("RSA", params);
    OSSL_PARAM_free(params);
    OSSL_PARAM_BLD_free(builder);
    BN_free(e);
    BN_free(n);
    return key;
}

/* The key for EVP_PKEY_free, or NULL unless it is a sound one for ES256, Ed25519 or RS256. */
static EVP_PKEY *import_key(const cbor_item_t *cose)
{
    const cbor_item_t *type = member(cose, NULL, KEY_TYPE);
    const cbor_item_t *algorithm = member(cose, NULL, ALGORITHM);
    EVP_PKEY *key = NULL;
    if (is_int(type, TYPE_EC2) && is_int(algorithm, SF_PASSKEY_ES256) &&
        is_int(member(cose, NULL, CURVE), CURVE_P256))
        key = p256_key(bytes_of(member(cose, NULL, X)), bytes_of(member(cose, NULL, Y)));
    if (is_int(type, TYPE_OKP) && is_int(algorithm, SF_PASSKEY_ED25519) &&
        is_int(member(cose, NULL, CURVE), CURVE_ED25519))
        key = ed25519_key(bytes_of(member(cose, NULL, X)));
    if (is_int(type, TYPE_RSA) && is_int(algorithm, SF_PASSKEY_RS256))
        key =
            rsa_key(bytes_of(member(cose, NULL, MODULUS)), bytes_of(member(cose, NULL, EXPONENT)));
    /* TLS on this thread would take what is left in OpenSSL's queue for an error of its own. */
    ERR_clear_error();
    return key;
}

static bool load_libraries(sf_arena *arena)
{
    return sf_library_use(&libcbor, arena) && sf_library_use(&libcrypto, arena);
}

bool sf_passkey_is_signed_by(sf_arena *arena, const sf_passkey_answer *answer,
                             const char *public_key)
{
    if (!load_libraries(arena))
        return false;
    sf_bytes cose = decode(arena, public_key);
    EVP_PKEY *key = import_key(load_map(arena, &cose));
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    /* Ed25519 has a digest of its own. */
    const EVP_MD *digest = key && EVP_PKEY_is_a(key, "ED25519") ? NULL : EVP_sha256();
    bool valid = key && context && EVP_DigestVerifyInit(context, NULL, digest, NULL, key) == 1 &&
                 EVP_DigestVerify(context, answer->signature.data, answer->signature.size,
                                  answer->message.data, answer->message.size) == 1;
    EVP_MD_CTX_free(context);
    EVP_PKEY_free(key);
    ERR_clear_error();
    return valid;
}

/* What the browser vouches for: the kind of ceremony, the page that asked, and the challenge. */
static sf_auth_result read_client(sf_arena *arena, sf_passkey_party party, sf_bytes text,
                                  const char *type, sf_passkey_answer *answer)
{
    const json_t *client = text.size ? sf_json_parse(arena, text.data, text.size, NULL) : NULL;
    sf_bytes challenge = decode(arena, text_at(client, "challenge"));
    if (!equal(text_at(client, "type"), type) || !challenge.size ||
        strlen(challenge.data) != challenge.size)
        return sf_auth_refuse_with(&malformed);
    if (!equal(text_at(client, "origin"), party.origin) ||
        json_is_true(json_object_get(client, "crossOrigin")))
        return sf_auth_refuse_with(&wrong_origin);
    answer->challenge = challenge.data;
    return SF_AUTH_DONE;
}

/* What the authenticator vouches for: the site, that its user was there, and its count. */
static sf_auth_result read_authenticator(sf_passkey_party party, sf_bytes bytes,
                                         sf_passkey_answer *answer)
{
    const unsigned char *data = bytes.data;
    if (bytes.size < MODEL_AT || (data[FLAGS_AT] & (CAN_SYNC | SYNCED)) == SYNCED)
        return sf_auth_refuse_with(&malformed);
    unsigned char site[SHA256_DIGEST_LENGTH];
    if (!SHA256((const unsigned char *)party.id, strlen(party.id), site))
        return sf_auth_refuse(SF_AUTH_UNAVAILABLE);
    if (memcmp(data, site, sizeof site) != 0)
        return sf_auth_refuse_with(&wrong_origin);
    if (!(data[FLAGS_AT] & PRESENT) || !(data[FLAGS_AT] & VERIFIED))
        return sf_auth_refuse_with(&unverified);
    for (size_t i = COUNT_AT; i < MODEL_AT; i++)
        answer->sign_count = answer->sign_count << 8 | data[i];
    return SF_AUTH_DONE;
}

/* They are only hints for a browser, so an unknown word is kept and anything else is left out. */
static const char *read_transports(sf_arena *arena, const json_t *credential)
{
    const json_t *all = json_object_get(json_object_get(credential, "response"), "transports");
    sf_buffer words = { .arena = arena };
    for (size_t i = 0; i < json_array_size(all) && i < MOST_TRANSPORTS; i++) {
        const char *word = json_string_value(json_array_get(all, i));
        size_t size = word ? strspn(word, "abcdefghijklmnopqrstuvwxyz0123456789-") : 0;
        if (size && size <= LONGEST_TRANSPORT && !word[size])
            sf_buffer_printf(&words, "%s%s", words.size ? " " : "", word);
    }
    return words.size ? sf_buffer_text(&words) : NULL;
}

/* Any make of authenticator will do, so the statement that attests to its make is not read. */
sf_auth_result sf_passkey_read_new(sf_arena *arena, sf_passkey_party party,
                                   const json_t *credential, sf_passkey_answer *answer)
{
    *answer = (sf_passkey_answer){ 0 };
    if (!load_libraries(arena))
        return sf_auth_refuse(SF_AUTH_UNAVAILABLE);
    sf_bytes client = response_part(arena, credential, "clientDataJSON");
    SF_AUTH_TRY(read_client(arena, party, client, "webauthn.create", answer));
    sf_bytes attestation = response_part(arena, credential, "attestationObject");
    sf_bytes bytes = bytes_of(member(load_map(arena, &attestation), "authData", 0));
    const unsigned char *data = bytes.data;
    if (bytes.size < ID_AT || !(data[FLAGS_AT] & HAS_KEY))
        return sf_auth_refuse_with(&malformed);
    SF_AUTH_TRY(read_authenticator(party, bytes, answer));

    size_t id_size = (size_t)data[ID_SIZE_AT] << 8 | data[ID_SIZE_AT + 1];
    if (!id_size || id_size > LONGEST_ID || id_size > bytes.size - ID_AT)
        return sf_auth_refuse_with(&malformed);
    sf_bytes cose = { data + ID_AT + id_size, bytes.size - ID_AT - id_size };
    const cbor_item_t *map = load_map(arena, &cose);
    EVP_PKEY *key = import_key(map);
    if (!key)
        return sf_auth_refuse_with(map ? &unsupported : &malformed);
    EVP_PKEY_free(key);
    answer->credential_id = sf_passkey_encode(arena, data + ID_AT, id_size);
    answer->public_key = sf_passkey_encode(arena, cose.data, cose.size);
    answer->transports = read_transports(arena, credential);
    return SF_AUTH_DONE;
}

sf_auth_result sf_passkey_read_assertion(sf_arena *arena, sf_passkey_party party,
                                         const json_t *credential, sf_passkey_answer *answer)
{
    *answer = (sf_passkey_answer){ .signature = response_part(arena, credential, "signature") };
    if (!load_libraries(arena))
        return sf_auth_refuse(SF_AUTH_UNAVAILABLE);
    sf_bytes id = decode(arena, text_at(credential, "id"));
    if (!id.size || !answer->signature.size)
        return sf_auth_refuse_with(&malformed);
    sf_bytes client = response_part(arena, credential, "clientDataJSON");
    SF_AUTH_TRY(read_client(arena, party, client, "webauthn.get", answer));
    sf_bytes data = response_part(arena, credential, "authenticatorData");
    SF_AUTH_TRY(read_authenticator(party, data, answer));

    unsigned char digest[SHA256_DIGEST_LENGTH];
    if (!SHA256(client.data, client.size, digest))
        return sf_auth_refuse(SF_AUTH_UNAVAILABLE);
    sf_buffer message = { .arena = arena };
    sf_buffer_add(&message, data.data, data.size);
    sf_buffer_add(&message, digest, sizeof digest);
    answer->message = (sf_bytes){ message.data, message.size };
    answer->credential_id = sf_passkey_encode(arena, id.data, id.size);
    sf_bytes handle = response_part(arena, credential, "userHandle");
    answer->user_handle = handle.size ? sf_passkey_encode(arena, handle.data, handle.size) : NULL;
    return sf_arena_failed(arena) ? sf_auth_refuse(SF_AUTH_UNAVAILABLE) : SF_AUTH_DONE;
}
