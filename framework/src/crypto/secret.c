#include "crypto/secret.h"

#include "base/arena.h"
#include "crypto/token.h"
#include "loaded/crypto.h"

#include <limits.h>
#include <openssl/evp.h>
#include <sf/crypto.h>
#include <sodium.h>

/* A sealed text is the nonce, the ciphertext and the tag. */
enum {
    KEY_SIZE = sizeof(sf_key),
    NONCE_SIZE = 12,
    TAG_SIZE = 16,
    OVERHEAD = NONCE_SIZE + TAG_SIZE
};

static unsigned char *hmac(sf_arena *arena, const void *key, size_t key_size, const char *text)
{
    unsigned char *mac = sf_arena_alloc(arena, KEY_SIZE);
    if (!key || !mac)
        return NULL;
    sf_hmac_bytes(key, key_size, text, strlen(text), mac);
    return mac;
}

/* `use` keeps the keys for signing apart from those for sealing. The arena wipes the key. */
static unsigned char *root_key(const char *secret, sf_arena *arena, sf_key_use use)
{
    return hmac(arena, secret, strlen(secret), use == SF_KEY_TO_SIGN ? "sign" : "seal");
}

static const sf_key *derive(const unsigned char *root, sf_arena *arena, const char *purpose)
{
    return (const sf_key *)hmac(arena, root, KEY_SIZE, purpose);
}

static bool recall(sf_recent_keys *recent, const char *secret, sf_key_use use, const char *purpose,
                   sf_key *key)
{
    bool found = false;
    pthread_mutex_lock(&recent->lock);
    for (size_t i = 0; !found && i < SF_COUNT(recent->items); i++) {
        const struct sf_recent_key *item = &recent->items[i];
        found = item->secret == secret && item->use == use && strcmp(item->purpose, purpose) == 0;
        if (found)
            *key = item->key;
    }
    pthread_mutex_unlock(&recent->lock);
    return found;
}

static void remember(sf_recent_keys *recent, const char *secret, sf_key_use use,
                     const char *purpose, const sf_key *key)
{
    pthread_mutex_lock(&recent->lock);
    struct sf_recent_key *item = &recent->items[recent->added++ % SF_COUNT(recent->items)];
    item->secret = secret;
    item->use = use;
    memcpy(item->purpose, purpose, strlen(purpose) + 1);
    item->key = *key;
    pthread_mutex_unlock(&recent->lock);
}

const sf_key *sf_secret_key(sf_recent_keys *recent, const char *secret, sf_arena *arena,
                            sf_key_use use, const char *purpose)
{
    if (!secret)
        return NULL;
    bool fits = recent && strlen(purpose) < sizeof recent->items->purpose;
    sf_key *known = fits ? sf_arena_alloc(arena, sizeof *known) : NULL;
    if (known && recall(recent, secret, use, purpose, known))
        return known;
    const sf_key *key = derive(root_key(secret, arena, use), arena, purpose);
    if (key && fits)
        remember(recent, secret, use, purpose, key);
    return key;
}

const char *sf_key_sign(const sf_key *key, sf_arena *arena, const char *text)
{
    unsigned char *mac = text ? hmac(arena, key, KEY_SIZE, text) : NULL;
    return mac ? sf_base64url(arena, mac, KEY_SIZE) : NULL;
}

static void free_cipher(void *cipher)
{
    EVP_CIPHER_CTX_free(cipher);
}

/* AES-256-GCM is the same in both libraries, but libsodium has it only on some processors. */
static bool sodium_has_cipher(void)
{
    static _Atomic bool known; /* sodium_init takes a lock */
    if (!known)
        known = sodium_init() >= 0 && crypto_aead_aes256gcm_is_available();
    return known;
}

static EVP_CIPHER_CTX *start_openssl(sf_arena *arena, const unsigned char *key,
                                     const unsigned char *nonce, bool encrypt)
{
    if (!sf_library_use(&libcrypto, arena))
        return NULL;
    EVP_CIPHER_CTX *cipher = sf_arena_defer(arena, free_cipher, EVP_CIPHER_CTX_new());
    if (cipher && EVP_CipherInit(cipher, EVP_aes_256_gcm(), key, nonce, encrypt))
        return cipher;
    sf_arena_fail(arena);
    return NULL;
}

/* Fills in what follows the nonce in `box`. */
static bool encrypt_box(sf_arena *arena, const unsigned char *key, unsigned char *box,
                        const unsigned char *text, size_t size)
{
    unsigned char *body = box + NONCE_SIZE, *tag = body + size;
    if (sodium_has_cipher())
        return crypto_aead_aes256gcm_encrypt_detached(body, tag, NULL, text, size, NULL, 0, NULL,
                                                      box, key) == 0;
    EVP_CIPHER_CTX *cipher = start_openssl(arena, key, box, true);
    int written;
    return cipher && EVP_CipherUpdate(cipher, body, &written, text, (int)size) &&
           EVP_CipherFinal(cipher, tag, &written) &&
           EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_GET_TAG, TAG_SIZE, tag);
}

static bool decrypt_box(sf_arena *arena, const unsigned char *key, unsigned char *box,
                        unsigned char *text, size_t size)
{
    unsigned char *body = box + NONCE_SIZE, *tag = body + size;
    if (sodium_has_cipher())
        return crypto_aead_aes256gcm_decrypt_detached(text, NULL, body, size, tag, NULL, 0, box,
                                                      key) == 0;
    EVP_CIPHER_CTX *cipher = start_openssl(arena, key, box, false);
    int written;
    return cipher && EVP_CipherUpdate(cipher, text, &written, body, (int)size) &&
           EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_SET_TAG, TAG_SIZE, tag) &&
           EVP_CipherFinal(cipher, text + size, &written);
}

const char *sf_key_seal(const sf_key *key, sf_arena *arena, const char *text)
{
    if (!key || !text)
        return NULL;
    size_t size = strlen(text);
    unsigned char *box = size <= INT_MAX ? sf_arena_alloc(arena, size + OVERHEAD) : NULL;
    if (box && sf_random_bytes(box, NONCE_SIZE) &&
        encrypt_box(arena, key->bytes, box, (const unsigned char *)text, size))
        return sf_base64url(arena, box, size + OVERHEAD);
    sf_arena_fail(arena);
    return NULL;
}

const char *sf_key_unseal(const sf_key *key, sf_arena *arena, const char *sealed)
{
    size_t length = key && sealed ? strlen(sealed) : 0;
    size_t size;
    unsigned char *box = length && length <= INT_MAX ? sf_arena_alloc(arena, length) : NULL;
    if (!box ||
        sodium_base642bin(box, length, sealed, length, NULL, &size, NULL,
                          sodium_base64_VARIANT_URLSAFE_NO_PADDING) != 0 ||
        size < OVERHEAD)
        return NULL;

    size -= OVERHEAD;
    unsigned char *text = sf_arena_alloc(arena, size + 1);
    return text && decrypt_box(arena, key->bytes, box, text, size) ? (const char *)text : NULL;
}

const char *sf_secret_sign(const char *secret, sf_arena *arena, const char *purpose,
                           const char *text)
{
    return sf_key_sign(sf_secret_key(NULL, secret, arena, SF_KEY_TO_SIGN, purpose), arena, text);
}

const char *sf_secret_seal(const char *secret, sf_arena *arena, const char *purpose,
                           const char *text)
{
    return sf_key_seal(sf_secret_key(NULL, secret, arena, SF_KEY_TO_SEAL, purpose), arena, text);
}

const char *sf_secret_unseal(const char *secret, sf_arena *arena, const char *purpose,
                             const char *sealed)
{
    return sf_key_unseal(sf_secret_key(NULL, secret, arena, SF_KEY_TO_SEAL, purpose), arena,
                         sealed);
}

const char *sf_secret_sealing_key(const char *secret, sf_arena *arena)
{
    const unsigned char *root = root_key(secret, arena, SF_KEY_TO_SEAL);
    return root ? sf_base64url(arena, root, KEY_SIZE) : NULL;
}

const char *sf_secret_unseal_with_key(sf_span key, sf_arena *arena, const char *purpose,
                                      const char *sealed)
{
    size_t size;
    unsigned char *root = sf_arena_alloc(arena, KEY_SIZE);
    return root &&
                   sodium_base642bin(root, KEY_SIZE, key.data, key.size, NULL, &size, NULL,
                                     sodium_base64_VARIANT_URLSAFE_NO_PADDING) == 0 &&
                   size == KEY_SIZE
               ? sf_key_unseal(derive(root, arena, purpose), arena, sealed)
               : NULL;
}
