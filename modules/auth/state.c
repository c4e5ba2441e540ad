#include "state.h"

#include <sf/gate.h>
#include <string.h>
#include <unistd.h>

/* OWASP's floor for Argon2id. */
enum { LEAST_MEMORY_MIB = 19, LEAST_PASSES = 2 };

enum { LEAST_LENGTH = 8, MOST_BITS = 128 };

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

static void configure_policy(sf_app *app, sf_auth_state *auth, const sf_auth_options *options)
{
    /* 27 bits are about a hundred million guesses, which zxcvbn's authors call safe. */
    sf_settings *settings = sf_app_settings(app);
    int bits = options->passwordMinBits ? options->passwordMinBits : 27;
    int length = options->passwordMinLength ? options->passwordMinLength : 15;
    auth->password_min_bits =
        sf_setting_int(settings, "SF_PASSWORD_MIN_BITS", bits < 0 ? 0 : bits, 0, MOST_BITS);
    auth->password_min_length = sf_setting_int(settings, "SF_PASSWORD_MIN_LENGTH", length,
                                               LEAST_LENGTH, SF_AUTH_PASSWORD_MAX_LENGTH);
}

sf_status sf_auth_configure(sf_app *app, sf_auth_state *auth, sf_error *error)
{
    sf_settings *settings = sf_app_settings(app);

    pthread_mutex_init(&auth->uses.lock, NULL);
    if (sf_gate_read_switch(app, "SF_TEST_AUTH_RATE_LIMIT_MODE", "the limits on sign-in",
                            &auth->limits_opt_in, error) != SF_OK)
        return SF_INVALID;
    configure_hashing(app, auth);
    configure_policy(app, auth, &(sf_auth_options){ 0 });
    auth->usernames = sf_setting_bool(settings, "SF_USERNAMES", false);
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

sf_status sf_auth_require_module(const sf_app *app, sf_error *error)
{
    return sf_auth_state_of(app)
               ? SF_OK
               : sf_fail(error, SF_INVALID, "the app does not load sf_auth_module");
}

sf_status sf_auth_set_options(sf_app *app, const sf_auth_options *options, sf_error *error)
{
    if (sf_auth_require_module(app, error) != SF_OK)
        return SF_INVALID;
    int length = options->passwordMinLength;
    if ((length && (length < LEAST_LENGTH || length > SF_AUTH_PASSWORD_MAX_LENGTH)) ||
        options->passwordMinBits > MOST_BITS)
        return sf_fail(error, SF_INVALID,
                       "passwordMinLength must be from %d to %d, and passwordMinBits at most %d",
                       LEAST_LENGTH, SF_AUTH_PASSWORD_MAX_LENGTH, MOST_BITS);
    sf_auth_state *auth = sf_auth_state_of(app);
    auth->without_routes = options->withoutRoutes;
    auth->scheme =
        options->scheme ? sf_arena_printf(sf_app_arena(app), "%s ", options->scheme) : NULL;
    configure_policy(app, auth, options);
    return SF_OK;
}

sf_status sf_auth_add_hooks(sf_app *app, const sf_auth_hooks *hooks, sf_error *error)
{
    if (sf_auth_require_module(app, error) != SF_OK)
        return SF_INVALID;
    sf_auth_state *auth = sf_auth_state_of(app);
    if (auth->hook_count == SF_AUTH_MOST_HOOKS)
        return sf_fail(error, SF_INVALID, "an app may call sf_auth_add_hooks %d times at most",
                       SF_AUTH_MOST_HOOKS);
    auth->hooks[auth->hook_count++] = *hooks;
    return SF_OK;
}

static void add_extensions(sf_buffer *list, const sf_auth_extension *const *each)
{
    for (; each && *each; each++)
        sf_buffer_add(list, (const void *)each, sizeof(sf_auth_extension *));
}

static sf_status add_method(const sf_auth_method **place, const sf_auth_method *method,
                            sf_error *error)
{
    const char *name = method->name;
    if (!name || !*name || name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        return sf_fail(error, SF_INVALID,
                       "a sign-in method needs a name of small letters, digits and -");
    for (; *place; place++)
        if (strcmp((*place)->name, name) == 0)
            return sf_fail(error, SF_INVALID, "two sign-in methods are named %s", name);
    *place = method;
    return SF_OK;
}

sf_status sf_auth_gather(sf_app *app, const sf_auth_extension *const *own, sf_error *error)
{
    sf_buffer list = { .arena = sf_app_arena(app) };
    add_extensions(&list, own);
    for (const sf_module *const *module = sf_app_modules(app); *module; module++)
        add_extensions(&list, (*module)->auth.extensions);
    sf_buffer_add(&list, (const void *)&(sf_auth_extension *){ NULL }, sizeof(sf_auth_extension *));

    sf_auth_state *auth = sf_auth_state_of(app);
    auth->extensions = (void *)list.data;
    auth->methods = sf_arena_alloc(list.arena, list.size); /* each has one at most */
    sf_status status =
        sf_arena_failed(list.arena) ? sf_fail(error, SF_NO_MEMORY, "out of memory") : SF_OK;
    for (const sf_auth_extension **each = auth->extensions; status == SF_OK && *each; each++)
        if ((*each)->method)
            status = add_method(auth->methods, (*each)->method, error);
    return status;
}

const sf_auth_flow *sf_auth_find_flow(const sf_app *app,
                                      bool (*test)(const sf_auth_flow *flow, const char *text),
                                      const char *text)
{
    for (const sf_auth_extension **each = sf_auth_state_of(app)->extensions; *each; each++) {
        for (const sf_auth_flow *const *flow = (*each)->routes; flow && *flow; flow++)
            if (test(*flow, text))
                return *flow;
        for (const sf_auth_flow *const *flow = (*each)->pages; flow && *flow; flow++)
            if (test(*flow, text))
                return *flow;
    }
    return NULL;
}

bool sf_auth_signup_is_open(const sf_app *app)
{
    return sf_auth_state_of(app)->signup_open;
}

bool sf_auth_names_are_emails(const sf_app *app)
{
    return !sf_auth_state_of(app)->usernames;
}

const char *sf_auth_name_field(const sf_app *app)
{
    return sf_auth_state_of(app)->usernames ? "username" : "email";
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
