/* What libsodium and OpenSSL can both compute is the same from either. */
#include "crypto/digest.h"
#include "crypto/secret.h"
#include "support/support.h"

#include <sf/crypto.h>
#include <sodium.h>
#include <string.h>

static bool pretend_old_processor = true;

/* Takes the place of libsodium's. The framework remembers the first yes. */
int crypto_aead_aes256gcm_is_available(void)
{
    return !pretend_old_processor && sodium_runtime_has_aesni() && sodium_runtime_has_pclmul();
}

/* It comes first, since OpenSSL makes every digest once it is loaded. */
static void a_digest_is_the_same_before_and_after_openssl_is_loaded(void **state)
{
    sf_arena *arena = scratch_arena();
    const char *text = scratch_repeat("abc", 100), *digests[200];
    for (size_t size = 0; size < COUNT(digests); size++)
        digests[size] = sf_sha256(arena, text, size);
    assert_string_equal(digests[3],
                        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");

    sf_digest *bulk = sf_digest_new(arena);
    for (size_t size = 0; size < COUNT(digests); size++) {
        assert_string_equal(sf_digest_hex(bulk, arena), digests[size]);
        assert_string_equal(sf_sha256(arena, text, size), digests[size]);
        sf_digest_add(bulk, text + size, 1);
    }
}

static void what_openssl_sealed_opens_in_both(void **state)
{
    sf_arena *arena = scratch_arena();
    const char *text = scratch_repeat("abc", 100), *sealed[300];
    for (size_t i = 0; i < COUNT(sealed); i++)
        sealed[i] = sf_secret_seal("secret", arena, "mail", text + i + 1);
    for (int round = 0; round < 2; round++, pretend_old_processor = false)
        for (size_t i = 0; i < COUNT(sealed); i++) {
            assert_string_equal(sf_secret_unseal("secret", arena, "mail", sealed[i]), text + i + 1);
            assert_null(sf_secret_unseal("other", arena, "mail", sealed[i]));
        }
    assert_false(sf_arena_failed(arena));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_digest_is_the_same_before_and_after_openssl_is_loaded),
        cmocka_unit_test(what_openssl_sealed_opens_in_both),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
