#include "support/support.h"
#include "template/mark.h"

#define FIELD "<input type=\"hidden\" name=\"m\" value=\"V\">"

static const char *value(void *context)
{
    return "V";
}

static const char *marked(const char *html, size_t size)
{
    const sf_mark mark = {
        .name = "m", .value = value, .hosts = SF_NAMES("own.example"), .query = "q=\"1\""
    };
    sf_span out = sf_mark_forms(scratch_arena(), (sf_span){ html, size }, &mark);
    return scratch_printf("%.*s", (int)out.size, out.data);
}

/* Each "@" stands where the field belongs. */
static const char *const pages[] = {
    "<form method=post>@</form><FORM\nMETHOD = 'POST' action=a/b>@</FORM >",
    "<form title=\"a > b\" method=\"post\" action=\"/a?u=http://b\">@",
    "<form method=post action=\"o&#39;brien/delete\">@",
    "<form method=post action=\"HTTPS://Own.Example/a\">@<button formaction=\"/b\">",
    "<form method=post>@<button formmethod=dialog><form method=post></form>",
    "<form method=post>@<input name=m value=\"\">",
    "<form method=post><input name=m value=own>",
    "<!--><form method=post>@</form><!-- <form method=post> -->",
    "<script>'<form method=post>'</script><textarea><form method=post></textarea>",
    "<title>a</title>1 < 2<p title='<form method=post>'><form method=post>@",
    "<form></form><form method=get action=/a></form><form method=dialog></form>",
    "<form-x method=post><form data-method=post>",
    "<form method=post action=\"https://other.example/\">",
    "<form method=post action=\"https://own.example@other.example/\">",
    "<form method=post action=\"https://own.example.other.example/\">",
    "<form method=post action=\"//own.example:81/\">",
    "<form method=post action=\" /\n\\other.example\">",
    "<form method=post action=\"&#x2F;&sol;other.example\">",
    "<form method=post action=\"/&#47;other.example\">",
    "<form method=post><INPUT Value=own NAME=M>",
    "<SCRIPT><form method=post></script><form method=post>@",
    "<form method=post action=\"mailto:own.example\">",
    "<base href=\"//other.example\"><form method=post action=/a></form><form method=post>@",
};

static void only_posts_to_this_site_get_the_field(void **state)
{
    for (size_t i = 0; i < COUNT(pages); i++) {
        sf_buffer plain = { .arena = scratch_arena() }, wanted = plain;
        for (const char *c = pages[i]; *c; c++) {
            bool field = *c == '@' && c[-1] == '>';
            sf_buffer_add(&plain, c, !field);
            sf_buffer_add(&wanted, field ? FIELD : c, field ? strlen(FIELD) : 1);
        }
        assert_string_equal(marked(plain.data, plain.size), wanted.data);
    }
}

static void a_form_that_can_stray_is_marked_in_its_addresses(void **state)
{
    static const char *const cases[][2] = {
        { "<form method=post action='/a?b=1&amp;c#d'><button formaction=//other.example>",
          "<form method=post  action=\"/a?b=1&#38;c&amp;m=V#d\"><button formaction=//other.example>" },
        { "<form><button formmethod=post>",
          "<form action=\"?q=&#34;1&#34;&amp;m=V\"><button formmethod=post>" },
        { "<button form=f formaction=/a><form id=f method=post action=//other.example>",
          "<button form=f  formaction=\"/a?m=V\"><form id=f method=post action=//other.example>" },
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(marked(cases[i][0], strlen(cases[i][0])), cases[i][1]);
}

static void a_page_may_end_anywhere(void **state)
{
    for (size_t i = 0; i < COUNT(pages); i++)
        for (size_t size = 1; size < strlen(pages[i]); size++) {
            char *exact = memcpy(sf_arena_alloc(scratch_arena(), size), pages[i], size);
            const char *out = marked(exact, size);
            if (strstr(out, "m=V\"")) /* a button's method is cut short, and so means GET */
                assert_null(strstr(out, FIELD));
            else
                assert_int_equal(strlen(out), size + count_of(out, FIELD) * strlen(FIELD));
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_posts_to_this_site_get_the_field),
        cmocka_unit_test(a_form_that_can_stray_is_marked_in_its_addresses),
        cmocka_unit_test(a_page_may_end_anywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
