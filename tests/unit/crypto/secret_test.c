#include "crypto/secret.h"
#include "support/scratch.h"

#include <string.h>

/* Cookies that are out there depend on this value, which Python's hmac module gives too. */
static void a_signature_is_stable_and_bound_to_secret_and_purpose(void **state)
{
    sf_arena *arena = scratch_arena();
    const char *signature = sf_secret_sign("secret", arena, "device", "text");
    assert_string_equal(signature, "gDTiZsG_45M6onINp4qjeHKUEnerQUo38yt1RZUp1Y0");
    assert_string_not_equal(sf_secret_sign("other", arena, "device", "text"), signature);
    assert_string_not_equal(sf_secret_sign("secret", arena, "devicet", "ext"), signature);
    assert_null(sf_secret_sign("secret", arena, "device", NULL));
}

static void sealed_text_opens_with_its_secret_and_purpose_alone(void **state)
{
    sf_arena *arena = scratch_arena();
    for (const char *const *text = SF_NAMES("", "żółć", scratch_repeat("long ", 9999)); *text;
         text++) {
        const char *sealed = sf_secret_seal("secret", arena, "mail", *text);
        assert_string_equal(sf_secret_unseal("secret", arena, "mail", sealed), *text);
        assert_string_not_equal(sf_secret_seal("secret", arena, "mail", *text), sealed);
        assert_null(sf_secret_unseal("other", arena, "mail", sealed));
        assert_null(sf_secret_unseal("secret", arena, "totp", sealed));
    }
    assert_false(sf_arena_failed(arena));
}

static void any_change_or_cut_is_noticed(void **state)
{
    sf_arena *arena = scratch_arena();
    const char *sealed = sf_secret_seal("secret", arena, "mail", "hello");
    for (size_t i = 0; sealed[i]; i++) {
        char *changed = sf_arena_copy(arena, sealed, strlen(sealed));
        changed[i] = changed[i] == 'A' ? 'B' : 'A';
        assert_null(sf_secret_unseal("secret", arena, "mail", changed));
        changed[i] = '\0';
        assert_null(sf_secret_unseal("secret", arena, "mail", changed));
    }
    assert_null(sf_secret_unseal("secret", arena, "mail", NULL));
    assert_false(sf_arena_failed(arena));
}

/* There are more keys than places, and one purpose is too long to be kept. */
static void a_recent_key_is_the_one_that_would_be_derived(void **state)
{
    sf_arena *arena = scratch_arena();
    sf_recent_keys recent = { .lock = PTHREAD_MUTEX_INITIALIZER };
    const char *secrets[] = { "secret", "other" };
    const char *purposes[] = { "mail", "mails", scratch_repeat("p", 35), scratch_repeat("p", 36) };
    for (unsigned i = 0, random = 1; i < 200; i++, random = random * 1103515245 + 12345) {
        const char *secret = secrets[random >> 16 & 1], *purpose = purposes[random >> 17 & 3];
        sf_key_use use = random >> 19 & 1 ? SF_KEY_TO_SIGN : SF_KEY_TO_SEAL;
        assert_memory_equal(sf_secret_key(&recent, secret, arena, use, purpose),
                            sf_secret_key(NULL, secret, arena, use, purpose), sizeof(sf_key));
    }
    assert_in_range(recent.added, 13, 99);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_signature_is_stable_and_bound_to_secret_and_purpose),
        cmocka_unit_test(sealed_text_opens_with_its_secret_and_purpose_alone),
        cmocka_unit_test(any_change_or_cut_is_noticed),
        cmocka_unit_test(a_recent_key_is_the_one_that_would_be_derived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
