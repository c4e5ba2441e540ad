#include "import/hashes.h"

#include "loaded/crypt.h"
#include "loaded/crypto.h"

#include <crypt.h>
#include <inttypes.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <sf/crypto.h>
#include <sf/text.h>
#include <stdlib.h>
#include <string.h>

#define BCRYPT_DIGITS "./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

/* Anyone can have an account's hash computed, so each bound keeps that to a few seconds. */
enum {
    MOST_BCRYPT_COST = 15,
    MOST_PBKDF2_ROUNDS = 5000000,
    MOST_ARGON2_KIB = 256 * 1024,
    MOST_ARGON2_KIB_PASSES = 8 * MOST_ARGON2_KIB,
    MOST_ARGON2_LANES = 64,
};

enum { BCRYPT_SALT = 22, BCRYPT_DIGEST = 31, BCRYPT_PASSWORD_BYTES = 72, LONGEST_PART = 128 };

typedef struct parsed {
    sf_status (*check)(sf_arena *arena, const struct parsed *hash, const char *password);
    const char *text; /* without the prefix that Django gives bcrypt and Argon2 */
    bool prehashed;   /* bcrypt was given the password's SHA-256 */

    /* These are Argon2's. */
    const char *variant;
    int64_t kib, passes, lanes;
    const char *salt_and_digest;

    /* These are PBKDF2's. */
    const EVP_MD *function;
    int64_t rounds;
    const char *salt;
    size_t salt_size;
    unsigned char digest[LONGEST_PART];
} parsed;

static bool skip(const char **text, const char *prefix)
{
    bool found = strncmp(*text, prefix, strlen(prefix)) == 0;
    *text += found ? strlen(prefix) : 0;
    return found;
}

/* Reads a positive number without leading zeros, and then `after`. */
static bool skip_number(const char **text, int64_t *number, const char *after)
{
    if (**text < '1' || **text > '9')
        return false;
    char *end;
    *number = strtoll(*text, &end, 10);
    *text = end;
    return skip(text, after);
}

/*
 * Decodes base64 up to its padding or the next dollar sign. Returns how many bytes that made, or 0
 * unless they encode to the very same text, which the check of Argon2 demands.
 */
static size_t skip_base64(const char **text, unsigned char bytes[LONGEST_PART])
{
    unsigned char padded[LONGEST_PART + 1], again[LONGEST_PART + 1];
    size_t length = strcspn(*text, "$=");
    size_t whole = (length + 3) / 4 * 4;
    size_t size = length * 3 / 4;
    if (whole > LONGEST_PART)
        return 0;
    memset(padded, '=', whole);
    memcpy(padded, *text, length);
    *text += length;
    return EVP_DecodeBlock(bytes, padded, (int)whole) >= (int)size &&
                   EVP_EncodeBlock(again, bytes, (int)size) == (int)whole &&
                   memcmp(again, padded, whole) == 0
               ? size
               : 0;
}

static sf_status malformed(const char *kind, sf_error *error)
{
    return sf_fail(error, SF_INVALID, "the %s hash is cut short or malformed", kind);
}

static sf_status check_bcrypt(sf_arena *arena, const parsed *hash, const char *password)
{
    if (hash->prehashed)
        password = sf_sha256(arena, password, strlen(password));
    /* bcrypt ignores the rest of a longer password, and libcrypt refuses a much longer one. */
    const char *cut =
        password ? sf_arena_copy(arena, password, strnlen(password, BCRYPT_PASSWORD_BYTES)) : NULL;
    struct crypt_data *work = sf_arena_alloc(arena, sizeof *work);
    const char *made =
        cut && work && sf_library_use(&libcrypt, arena) ? crypt_r(cut, hash->text, work) : NULL;
    if (!made || strlen(made) != strlen(hash->text))
        return SF_FAILED;
    /* The salt's last digit has unused bits, which libcrypt clears, so the digests are compared. */
    size_t digest = strlen(made) - BCRYPT_DIGEST;
    return sf_secret_equal(made + digest, hash->text + digest) ? SF_OK : SF_INVALID;
}

/* `rest` is "COST$SALTDIGEST". */
static sf_status parse_bcrypt(const char *rest, parsed *hash, sf_error *error)
{
    hash->check = check_bcrypt;
    if (strspn(rest, "0123456789") != 2 || rest[2] != '$' ||
        strspn(rest + 3, BCRYPT_DIGITS) != BCRYPT_SALT + BCRYPT_DIGEST ||
        rest[3 + BCRYPT_SALT + BCRYPT_DIGEST])
        return malformed("bcrypt", error);
    long cost = strtol(rest, NULL, 10);
    if (cost < 4 || cost > MOST_BCRYPT_COST)
        return sf_fail(error, SF_INVALID, "the bcrypt hash has a cost of %ld, outside 4 to %d",
                       cost, MOST_BCRYPT_COST);
    return SF_OK;
}

static sf_status check_pbkdf2(sf_arena *arena, const parsed *hash, const char *password)
{
    int size = EVP_MD_size(hash->function);
    unsigned char *made = sf_arena_alloc(arena, (size_t)size);
    if (!made ||
        !PKCS5_PBKDF2_HMAC(password, (int)strlen(password), (const unsigned char *)hash->salt,
                           (int)hash->salt_size, (int)hash->rounds, hash->function, size, made))
        return SF_FAILED;
    return CRYPTO_memcmp(made, hash->digest, (size_t)size) == 0 ? SF_OK : SF_INVALID;
}

/* `rest` is "ROUNDS$SALT$DIGEST", with the salt as text. */
static sf_status parse_pbkdf2(const char *rest, const EVP_MD *function, parsed *hash,
                              sf_error *error)
{
    hash->check = check_pbkdf2;
    hash->function = function;
    if (!skip_number(&rest, &hash->rounds, "$"))
        return malformed("PBKDF2", error);
    hash->salt = rest;
    hash->salt_size = strcspn(rest, "$");
    rest += hash->salt_size;
    if (hash->salt_size == 0 || hash->salt_size > LONGEST_PART || !skip(&rest, "$") ||
        skip_base64(&rest, hash->digest) != (size_t)EVP_MD_size(function) || strcmp(rest, "=") != 0)
        return malformed("PBKDF2", error);
    if (hash->rounds > MOST_PBKDF2_ROUNDS)
        return sf_fail(error, SF_INVALID, "the PBKDF2 hash has a cost of more than %d iterations",
                       MOST_PBKDF2_ROUNDS);
    return SF_OK;
}

static sf_status check_argon2(sf_arena *arena, const parsed *hash, const char *password)
{
    /* libsodium reads the costs in this order alone. */
    const char *text =
        sf_arena_printf(arena, "$%s$v=19$m=%" PRId64 ",t=%" PRId64 ",p=%" PRId64 "$%s",
                        hash->variant, hash->kib, hash->passes, hash->lanes, hash->salt_and_digest);
    return sf_arena_failed(arena) ? SF_FAILED : sf_password_verify(text, password);
}

/* Reads "m=KIB,t=PASSES,p=LANES$", with those three in any order. */
static bool skip_argon2_costs(const char **text, parsed *hash)
{
    for (int i = 0; i < 3; i++) {
        int64_t *cost = skip(text, "m=")   ? &hash->kib
                        : skip(text, "t=") ? &hash->passes
                        : skip(text, "p=") ? &hash->lanes
                                           : NULL;
        if (!cost || *cost || !skip_number(text, cost, i < 2 ? "," : "$"))
            return false;
    }
    hash->salt_and_digest = *text;
    return true;
}

/* `rest` is "v=19$COSTS$SALT$DIGEST". It must be all that libsodium demands. */
static sf_status parse_argon2(const char *rest, const char *variant, parsed *hash, sf_error *error)
{
    enum { LEAST_SALT = 8, LEAST_DIGEST = 16 };
    unsigned char unused[LONGEST_PART];
    hash->check = check_argon2;
    hash->variant = variant;
    if (!skip(&rest, "v=19$"))
        return sf_fail(error, SF_INVALID, "the Argon2 hash is not of version 1.3 (v=19)");
    if (!skip_argon2_costs(&rest, hash) || skip_base64(&rest, unused) < LEAST_SALT ||
        !skip(&rest, "$") || skip_base64(&rest, unused) < LEAST_DIGEST || *rest ||
        hash->kib / 8 < hash->lanes)
        return malformed("Argon2", error);
    if (hash->kib > MOST_ARGON2_KIB || hash->passes > MOST_ARGON2_KIB_PASSES / hash->kib ||
        hash->lanes > MOST_ARGON2_LANES)
        return sf_fail(
            error, SF_INVALID,
            "the Argon2 hash has a cost of more than %d MiB, %d MiB in all its passes, or %d lanes",
            MOST_ARGON2_KIB / 1024, MOST_ARGON2_KIB_PASSES / 1024, MOST_ARGON2_LANES);
    return SF_OK;
}

static sf_status parse(const char *text, parsed *hash, sf_error *error)
{
    *hash = (parsed){ .prehashed = skip(&text, "bcrypt_sha256$") };
    if (!hash->prehashed && !skip(&text, "bcrypt$"))
        skip(&text, "argon2");
    hash->text = text;
    if (skip(&text, "$2a$") || skip(&text, "$2b$") || skip(&text, "$2y$"))
        return parse_bcrypt(text, hash, error);
    if (skip(&text, "$argon2i$"))
        return parse_argon2(text, "argon2i", hash, error);
    if (skip(&text, "$argon2id$"))
        return parse_argon2(text, "argon2id", hash, error);
    if (skip(&text, "pbkdf2_sha256$"))
        return parse_pbkdf2(text, EVP_sha256(), hash, error);
    if (skip(&text, "pbkdf2_sha1$"))
        return parse_pbkdf2(text, EVP_sha1(), hash, error);
    return sf_fail(error, SF_INVALID,
                   "the password hash is none of bcrypt, Django's PBKDF2, Argon2i and Argon2id");
}

sf_status sf_auth_import_vet_hash(const char *hash, sf_error *error)
{
    sf_status status = sf_library_load(&libcrypto, error);
    return status == SF_OK ? parse(hash, &(parsed){ 0 }, error) : status;
}

sf_status sf_auth_import_check(sf_arena *arena, const char *hash, const char *typed)
{
    parsed it = { 0 };
    const char *normal = sf_text_nfc(arena, typed);
    if (!normal || !sf_library_use(&libcrypto, arena) || parse(hash, &it, NULL) != SF_OK ||
        !it.check)
        return SF_FAILED;
    /* The other system hashed the bytes that it got, and most keyboards send them in NFC. */
    sf_status verdict = it.check(arena, &it, typed);
    return verdict == SF_INVALID && strcmp(normal, typed) != 0 ? it.check(arena, &it, normal)
                                                               : verdict;
}
