#include "i18n/language.h"
#include "support/process.h"

/* The best of the catalogues in `locales`, or "" if none is wanted. */
static const char *choose(const char *locales, const char *accepted)
{
    sf_language offered[8];
    size_t count = 0;
    for (sf_span rest = sf_span_of(locales); rest.data;)
        offered[count++] = sf_language_read(
            sf_span_of(sf_language_of_locale(scratch_arena(), sf_span_cut(&rest, ' '))));
    const sf_language *best = sf_language_choose(offered, count, sf_span_of(accepted));
    return best ? best->tag.data : "";
}

static void a_language_is_matched_by_script_region_and_other_names(void **state)
{
    static const char *const cases[][3] = {
        { "en zh_CN zh_TW", "zh-HK,zh;q=0.9", "zh-TW" },
        { "en zh_CN zh_TW", "zh-Hant-TW", "zh-TW" },
        { "en zh_CN zh_TW", "zh-Hans-HK", "zh-CN" },
        { "en zh_TW zh_CN", "zh", "zh-CN" },
        { "en zh_TW zh_CN", "cmn-SG", "zh-CN" },
        { "en zh_HK zh_TW", "zh-Hant", "zh-TW" },
        { "en zh_Hans zh_Hant", "zh-MO", "zh-Hant" },
        { "en zh zh_TW", "zh-HK", "zh-TW" },
        { "en zh_CN", "zh-TW,en;q=0.5", "en" },
        { "en zh", "zh-TW,en;q=0.5", "zh" },
        { "en sr sr@latin", "sr-Latn-RS", "sr-Latn" },
        { "en sr sr_RS@latin", "sh", "sr-Latn-RS" },
        { "en sr@latin sr", "sr-RS", "sr" },
        { "en he", "iw-IL", "he" },
        { "en iw", "he", "iw" },
        { "en nn nb", "no", "nb" },
        { "en no", "nb-NO", "no" },
        { "en fil", "tl", "fil" },
        { "en pt_BR", "pt-PT,en;q=0.8", "pt-BR" },
        { "en es_AR es_ES", "es", "es-ES" },
        { "en de_CH de_DE", "de-AT", "de-DE" },
        { "en de_DE de", "de-AT", "de" },
        { "en de_DE de", "de-1996", "de" },
        { "en ca ca@valencia", "ca-valencia", "ca-valencia" },
        { "en tlh", "tlh-AQ", "tlh" },
        { "en de", "german, -de, x-de, ", "" },
    };
    for (size_t i = 0; i < SF_COUNT(cases); i++)
        if (strcmp(choose(cases[i][0], cases[i][1]), cases[i][2]) != 0)
            fail_msg("%s gave \"%s\"", cases[i][1], choose(cases[i][0], cases[i][1]));
}

static void the_direction_follows_the_script(void **state)
{
    for (const char *const *tag =
             SF_NAMES("ar", "ar-EG", "he", "iw", "fa", "ur", "ckb", "dv", "yi", "pa-PK", "az-Arab");
         *tag; tag++)
        assert_string_equal(sf_language_direction(*tag), "rtl");
    for (const char *const *tag = SF_NAMES("en", "zh-TW", "pa", "az", "ar-Latn", "tlh", ""); *tag;
         tag++)
        assert_string_equal(sf_language_direction(*tag), "ltr");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_language_is_matched_by_script_region_and_other_names),
        cmocka_unit_test(the_direction_follows_the_script),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
