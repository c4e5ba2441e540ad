/* test: tsan */
#include "base/span.h"
#include "i18n/catalogue.h"
#include "support/process.h"

#include <locale.h>
#include <pthread.h>
#include <stdlib.h>

#define SHOP_LOCALE BUILD_DIR "/tests/shop-locale"

static const sf_logger logger = { .level = SF_LOG_ERROR };

static const sf_catalogues *shop(void)
{
    setenv("LANG", "C", 1);
    setenv("LANGUAGE", "fr:pl", 1);
    sf_error error;
    const sf_catalogues *catalogues =
        sf_catalogues_load(scratch_arena(), SHOP_LOCALE, &logger, &error);
    if (!catalogues)
        fail_msg("%s", error.message);
    return catalogues;
}

static void the_language_is_the_cookie_or_the_most_wanted(void **state)
{
    static const struct {
        const char *cookie, *accepted, *chosen;
    } cases[] = {
        { NULL, NULL, "en" },
        { "", "", "en" },
        { "pl", "de", "pl" },
        { "PL", NULL, "pl" },
        { "pt_BR", NULL, "pt-BR" },
        { "fr", "de", "de" },
        { "../de", NULL, "en" },
        { NULL, "fr, pl;q=0.5, de;q=0.7", "de" },
        { NULL, "pl, de", "pl" },
        { NULL, "en-US,en;q=0.9,de;q=0.8", "en" },
        { NULL, " DE-at ; Q=0.9 , en;q=0.8", "de" },
        { NULL, "de", "de" },
        { NULL, "de-ch", "de-CH" },
        { NULL, "de-CH-1996", "de-CH" },
        { NULL, "pt", "pt-BR" },
        { NULL, "pl;q=0", "en" },
        { NULL, "pl;q=0.000, pl-PL", "en" },
        { NULL, "pl;q=0.001", "pl" },
        { NULL, "*", "en" },
        { NULL, "pl;q=0.5, *;q=0.9", "en" },
        { NULL, "en;q=0, de;q=0, de-CH;q=0, pt-BR;q=0, *", "pl" },
        { NULL, "plx, p, d-e", "en" },
        { NULL, "de;q=x, de;q=0.x, de;q=7, de;x=1, ,;, pl;q=.1", "pl" },
    };
    const sf_catalogues *catalogues = shop();
    for (size_t i = 0; i < SF_COUNT(cases); i++) {
        const char *chosen = sf_catalogues_choose(catalogues, cases[i].cookie, cases[i].accepted);
        if (strcmp(chosen, cases[i].chosen) != 0)
            fail_msg("case %zu gave %s", i, chosen);
    }
}

static void only_the_first_64_entries_are_read(void **state)
{
    const sf_catalogues *catalogues = shop();
    const char *within = scratch_printf("%spl", scratch_repeat("fr,", 63));
    assert_string_equal(sf_catalogues_choose(catalogues, NULL, within), "pl");
    assert_string_equal(sf_catalogues_choose(catalogues, NULL, scratch_printf("fr,%s", within)),
                        "en");
}

static void the_app_is_asked_first_then_the_framework(void **state)
{
    static const char *const cases[][3] = {
        { "de", "Sign in", "Eintreten" },   { "de", "Too many.", "Zu viele." },
        { "de-CH", "Sign in", "Grüezi" },   { "de-CH", "Too many.", "Zu viele." },
        { "pt-BR", "Sign in", "Entrar" },   { "pt-BR", "Too many.", "Too many." },
        { "en", "Sign in", "Log in" },      { "fr", "Sign in", "Sign in" },
        { NULL, "Sign in", "Sign in" },     { "de", "", "" },
        { "de", "Tox many.", "Tox many." },
    };
    const sf_catalogues *catalogues = shop();
    for (size_t i = 0; i < 2 * SF_COUNT(cases); i++) {
        const char *const *each = cases[i % SF_COUNT(cases)];
        assert_string_equal(sf_catalogues_translate(catalogues, each[0], each[1]), each[2]);
    }
    assert_true(uselocale(0) == LC_GLOBAL_LOCALE);
}

static void plurals_follow_the_language(void **state)
{
    static const struct {
        const char *language;
        int64_t count;
        const char *form;
    } cases[] = {
        { "pl", 1, "minuta" },     { "pl", 22, "minuty" }, { "pl", 12, "minut" },
        { "pl", -2, "minuty" },    { "de", 0, "minutes" }, { "de", 1, "one minute" },
        { "fr", 1, "one minute" }, { "fr", 2, "minutes" },
    };
    const sf_catalogues *catalogues = shop();
    for (size_t i = 0; i < SF_COUNT(cases); i++)
        assert_string_equal(sf_catalogues_plural(catalogues, cases[i].language, "one minute",
                                                 "minutes", cases[i].count),
                            cases[i].form);
}

/* Returns NULL if every answer was right. */
static void *alternate(void *catalogues)
{
    for (int i = 0; i < 500; i++)
        if (strcmp(sf_catalogues_recall(catalogues, "de", "Too many."), "Zu viele.") != 0 ||
            strcmp(sf_catalogues_recall(catalogues, "de", "Two many."), "Two many.") != 0 ||
            strcmp(sf_catalogues_recall(catalogues, "pl", "Too many."), "Zbyt wiele żądań.") != 0 ||
            strcmp(sf_catalogues_plural(catalogues, "pl", "one minute", "minutes", 5), "minut") !=
                0)
            return catalogues;
    return NULL;
}

static void threads_each_get_their_own_language(void **state)
{
    const sf_catalogues *catalogues = shop();
    pthread_t threads[8];
    for (size_t i = 0; i < SF_COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, alternate, (void *)catalogues), 0);
    for (size_t i = 0; i < SF_COUNT(threads); i++) {
        void *wrong;
        pthread_join(threads[i], &wrong);
        assert_null(wrong);
    }
}

static void keep_line(void *line, sf_log_level level, const char *text)
{
    *(const char **)line = scratch_printf("%s", text);
}

static void no_catalogues_mean_english_and_a_warning(void **state)
{
    const char *line = "";
    sf_logger listener = { .sink = { keep_line, &line } };
    sf_catalogues *none = sf_catalogues_load(scratch_arena(), scratch_folder(), &listener, NULL);
    assert_string_equal(sf_catalogues_choose(none, "de", "de"), "en");
    assert_has(line, "No catalogues in");
}

static const char *copy_of_shop(void)
{
    const char *folder = scratch_printf("%s/odd [name]*", scratch_folder());
    assert_exit(process_run(SF_NAMES("cp", "-r", (SHOP_LOCALE), folder), NULL, NULL), 0);
    return folder;
}

static void what_does_not_load_is_named(void **state)
{
    sf_error error;
    assert_null(sf_catalogues_load(scratch_arena(), "/no/such/folder", &logger, &error));
    assert_has(error.message, "/no/such/folder");

    const char *folder = copy_of_shop();
    scratch_write(folder, "pl/LC_MESSAGES/steadfast.mo", "not a catalogue");
    assert_null(sf_catalogues_load(scratch_arena(), folder, &logger, &error));
    assert_has(error.message, "pl/LC_MESSAGES/steadfast.mo");

    folder = copy_of_shop();
    scratch_write(folder, "pt_BR/LC_MESSAGES/SYS_LC_MESSAGES", "");
    assert_null(sf_catalogues_load(scratch_arena(), folder, &logger, &error));
    assert_has(error.message, "pt_BR/LC_MESSAGES/SYS_LC_MESSAGES");
}

/* A copy of the shop's catalogues, in which the language `name` has the sentences of `source`. */
static const sf_catalogues *shop_with(const char *name, const char *source)
{
    const char *folder = copy_of_shop();
    const char *script = "cd \"$0\" && rm -rf \"$1\" && mv \"$2\" \"$1\"";
    assert_exit(process_run(SF_NAMES("sh", "-c", script, folder, name, source), NULL, NULL), 0);
    sf_error error;
    const sf_catalogues *catalogues = sf_catalogues_load(scratch_arena(), folder, &logger, &error);
    if (!catalogues)
        fail_msg("%s", error.message);
    return catalogues;
}

static void languages_that_the_system_has_an_alias_for_load(void **state)
{
    static const char *const names[] = { "ja_JP", "ko_KR", "no_NO", "sr_RS@latin" };
    for (size_t i = 0; i < SF_COUNT(names); i++) {
        const sf_catalogues *catalogues = shop_with(names[i], "pt_BR");
        const char *chosen = sf_catalogues_choose(catalogues, names[i], NULL);
        assert_string_equal(sf_catalogues_translate(catalogues, chosen, "Sign in"), "Entrar");
    }
}

static void two_apps_keep_their_own_translations(void **state)
{
    const sf_catalogues *first = shop();
    const sf_catalogues *second = shop_with("de", "pt_BR");
    assert_string_equal(sf_catalogues_translate(first, "de", "Sign in"), "Eintreten");
    assert_string_equal(sf_catalogues_translate(second, "de", "Sign in"), "Entrar");
    assert_string_equal(sf_catalogues_translate(first, "de", "Too many."), "Zu viele.");
    assert_string_equal(sf_catalogues_translate(second, "de", "Too many."), "Too many.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_language_is_the_cookie_or_the_most_wanted),
        cmocka_unit_test(only_the_first_64_entries_are_read),
        cmocka_unit_test(the_app_is_asked_first_then_the_framework),
        cmocka_unit_test(plurals_follow_the_language),
        cmocka_unit_test(threads_each_get_their_own_language),
        cmocka_unit_test(no_catalogues_mean_english_and_a_warning),
        cmocka_unit_test(what_does_not_load_is_named),
        cmocka_unit_test(languages_that_the_system_has_an_alias_for_load),
        cmocka_unit_test(two_apps_keep_their_own_translations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
