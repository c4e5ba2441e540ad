#include "state.h"

#include "password/policy.h"

#include <sf/gate.h>
#include <string.h>
#include <unistd.h>

/* OWASP's floor for Argon2id. */
enum { LEAST_MEMORY_MIB = 19, LEAST_PASSES = 2 };

static void configure_hashing(sf_app *app, sf_auth_state *auth)
{
    sf_settings *settings = sf_app_settings(app);
    auth->cost.memoryKib = 1024 * sf_setting_int(settings, "SF_PASSWORD_MEMORY_MIB",
                                                 LEAST_MEMORY_MIB, LEAST_MEMORY_MIB, 4096);
    auth->cost.passes =
        sf_setting_int(settings, "SF_PASSWORD_PASSES", LEAST_PASSES, LEAST_PASSES, 100);

    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    long usual = cores < 2 ? 2 : cores > 4 ? 4 : cores;
    sf_auth_hash_queue_init(
        &auth->queue, sf_setting_int(settings, "SF_PASSWORD_HASHERS", usual, 2, SF_AUTH_MOST_SLOTS),
        sf_app_threads(app));
}

sf_status sf_auth_configure(sf_app *app, sf_auth_state *auth, sf_error *error)
{
    sf_settings *settings = sf_app_settings(app);

    pthread_mutex_init(&auth->uses.lock, NULL);
    if (sf_gate_read_switch(app, "SF_TEST_AUTH_RATE_LIMIT_MODE", "the limits on sign-in",
                            &auth->limits_opt_in, error) != SF_OK)
        return SF_INVALID;
    configure_hashing(app, auth);
    auth->password_min_length =
        sf_setting_int(settings, "SF_PASSWORD_MIN_LENGTH", 15, 8, SF_AUTH_PASSWORD_MAX_LENGTH);
    /* Use is noted once a minute, so a shorter idle time would end sessions that are in use. */
    auth->session_idle_ms =
        sf_setting_lifetime(settings, "SF_SESSION_IDLE", 7 * SF_AUTH_DAY, 2 * SF_AUTH_MINUTE, 0);
    auth->session_lifetime_ms = sf_setting_lifetime(settings, "SF_SESSION_LIFETIME",
                                                    30 * SF_AUTH_DAY, 1000, 2 * SF_AUTH_MINUTE);
    auth->audit_retention_ms =
        sf_setting_lifetime(settings, "SF_AUDIT_RETENTION", 90 * SF_AUTH_DAY, 1000, SF_AUTH_DAY);
    auth->attack.threshold = sf_setting_int(settings, "SF_ATTACK_FAILURES", 100, 1, 1000000);
    auth->signup_open = sf_setting_choice(settings, "SF_SIGNUP", 0, SF_NAMES("closed", "open"));
    auth->factor_required =
        sf_setting_choice(settings, "SF_SECOND_FACTOR", 0, SF_NAMES("optional", "required"));

    const char *blocklist = sf_setting_text(settings, "SF_PASSWORD_BLOCKLIST", NULL);
    if (!blocklist)
        return SF_OK;
    return sf_auth_blocklist_load(&auth->blocklist, sf_app_arena(app), blocklist, error);
}

const char *sf_auth_digest(sf_arena *arena, const char *text)
{
    const char *digest = text ? sf_sha256(arena, text, strlen(text)) : NULL;
    return digest ? digest : "";
}

const char *const *sf_auth_words(sf_arena *arena, const char *text)
{
    if (!text || !*text)
        return NULL;
    size_t count = 1;
    for (const char *c = text; *c; c++)
        count += *c == ' ';
    char *rest = sf_arena_copy(arena, text, strlen(text));
    const char **words = sf_arena_alloc(arena, (count + 1) * sizeof *words);
    for (size_t i = 0; words && rest; i++)
        words[i] = strsep(&rest, " ");
    return words;
}
