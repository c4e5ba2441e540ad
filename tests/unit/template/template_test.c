/* test: tsan */
#include "base/span.h"
#include "support/process.h"
#include "template/template.h"

#include <pthread.h>

static sf_catalogues *shop(void)
{
    static sf_catalogues *catalogues;
    if (!catalogues)
        catalogues =
            sf_catalogues_load(scratch_arena(), BUILD_DIR "/tests/shop-locale", NULL, NULL);
    return catalogues;
}

static sf_file file(const char *name, const char *source)
{
    return (sf_file){ scratch_printf("templates/%s", name), source, strlen(source), NULL };
}

typedef struct example {
    const char *source;
    const char *data;     /* JSON, with ' for " */
    const char *expected; /* the output, or the error */
    const char *partial;  /* the template "p" */
    const char *language;
    const char *name;
} example;

static const char *outcome(const example *e)
{
    const char *name = e->name ? e->name : "a.html";
    const sf_file files[] = { file(name, e->source),
                              file("p", e->partial ? e->partial : ""),
                              { 0 } };
    sf_buffer out = { .arena = scratch_arena() };
    sf_buffer text = { .arena = out.arena };
    for (const char *c = e->data ? e->data : "{}"; *c; c++)
        sf_buffer_add(&text, *c == '\'' ? "\"" : c, 1);
    json_t *data = json_loads(text.data, 0, NULL);

    sf_error error;
    sf_templates *templates =
        sf_templates_load(out.arena, (const sf_file *[]){ files, NULL }, shop(), &error);
    bool done = templates && sf_templates_render(templates, &out, name, e->language, data, NULL,
                                                 &error) == SF_OK;
    json_decref(data);
    return done ? sf_buffer_text(&out) : scratch_printf("%s", error.message);
}

static void check(const example *examples)
{
    for (const example *e = examples; e->source; e++)
        assert_string_equal(outcome(e), e->expected);
}

#define CHECK(...) check((const example[]){ __VA_ARGS__, { 0 } })
#define RENDERS(from, with, to) .source = (from), .data = (with), .expected = (to)

static void values_are_escaped_unless_asked_or_in_plain_text(void **state)
{
    const char *data = "{'v': '<a&\\u0022\\u0027>{{v}}'}";
    CHECK(
        { RENDERS("{{v}}", data, "&lt;a&amp;&quot;&#39;&gt;{{v}}") },
        { RENDERS("{{{v}}}|{{& v }}", data, "<a&\"'>{{v}}|<a&\"'>{{v}}") },
        { RENDERS("{{>p}}", data, "<a&\"'>{{v}}"), .partial = "{{v}}", .name = "a.txt" },
        { RENDERS("{{i}} {{r}} {{t}} {{f}} [{{n}}{{o}}{{absent}}] { }}",
                  "{'i': -9007199254740993, 'r': 1.21, 't': true, 'f': false, 'n': null, 'o': {}}",
                  "-9007199254740993 1.21 true false [] { }}") });
}

static void names_are_found_from_the_innermost_section_outwards(void **state)
{
    CHECK({ RENDERS("{{#a}}{{x}}{{y}}{{/a}}{{x}}", "{'a': {'x': 1}, 'x': 2, 'y': 3}", "132") },
          { RENDERS("{{a.b.c}}{{a.x.c}}{{l.1}}{{l.-1}}", "{'a': {'b': {'c': 1}}, 'l': [7, 8]}",
                    "18") },
          { RENDERS("{{#a}}[{{b.c}}]{{/a}}", "{'a': {'b': {}}, 'b': {'c': 1}}", "[]") },
          { RENDERS("{{#l}}({{#.}}{{^no}}{{.}}{{/no}}{{/.}}){{/l}}", "{'l': [[1, 0], ['a']]}",
                    "(10)(a)") });
}

static void sections_skip_what_is_empty(void **state)
{
    const char *both = "{{#v}}yes{{/v}}{{^v}}no{{/v}}";
    for (const char *const *v = SF_NAMES("false", "null", "0", "''", "[]"); *v; v++)
        CHECK({ RENDERS(both, scratch_printf("{'v': %s}", *v), "no") });
    for (const char *const *v = SF_NAMES("true", "0.5", "'0'", "{}", "[false]"); *v; v++)
        CHECK({ RENDERS(both, scratch_printf("{'v': %s}", *v), "yes") });
}

static void a_tag_alone_on_its_line_leaves_no_line(void **state)
{
    CHECK({ RENDERS("a\n  {{#v}} \nb\n\t{{! one\ntwo }}\n{{/v}}", "{'v': [1, 2]}", "a\nb\nb\n") },
          { RENDERS(" {{#v}}{{/v}}\n {{v}}\n", "{'v': 1}", " \n 1\n") },
          { RENDERS("\ufeff{{#v}}\r\na\r\n{{/v}}\r\nb", "{'v': 1}", "a\nb") });
}

static void partials_are_indented_but_their_values_are_not(void **state)
{
    CHECK({ RENDERS("<\n  {{> p }}\n>", "{'v': '1\\n2'}", "<\n  a\n  1\n2\n>"),
            .partial = "a\n{{v}}\n" },
          { RENDERS(" {{>p}}\n", "{'v': 1}", " a\n \n b1c\n d\n  e\n"),
            .partial = "a\n\nb{{v}}c\nd\n{{! x }} e\n" },
          { RENDERS("  x{{>p}}\n", NULL, "  xa\nb\n"), .partial = "a\nb" },
          { RENDERS("{{>p}}", "{'n': 1, 'k': {'n': 2, 'k': {'n': 3, 'k': null}}}", "1\n 2\n  3\n"),
            .partial = "{{n}}\n{{#k}}\n {{>p}}\n{{/k}}\n" });
}

static void a_value_may_name_the_partial(void **state)
{
    CHECK({ RENDERS("{{#l}}{{>*.}}{{/l}}", "{'l': ['p', 'p'], 'v': 1}", "11"), .partial = "{{v}}" },
          { RENDERS("{{>*v}}", "{'v': 'q'}", "templates/a.html:1: there is no template \"q\"") });
}

static void sentences_are_translated_with_their_values(void **state)
{
    const char *data = "{'who': '<Ada>', 'count': 3}";
    const char *wrapped = "{{#t}}\r\n  {{who}} has\r\n  {{count}}.\r\n{{/t}}\r\n";
    CHECK({ RENDERS(wrapped, data, "3 gehören &lt;Ada&gt;.\n"), .language = "de" },
          { RENDERS(wrapped, data, "<Ada> has 3.\n"), .language = "pl", .name = "a.txt" },
          { RENDERS("{{#t}}Sign in{{/t}}{{#t}}{{/t}}", NULL, "Log in"), .language = "fr" },
          { RENDERS(" {{>p}}", NULL, " <b>Grüezi</b>"), .partial = "<b>{{#t}}Sign in{{/t}}</b>",
            .language = "de-CH" });
}

static void a_translation_does_no_more_than_its_english(void **state)
{
    CHECK({ RENDERS("{{#t}}Press Go{{/t}}", NULL, "&quot;Los&quot; &amp; &lt;fertig&gt;"),
            .language = "de" },
          { RENDERS("{{#t}}Press Go{{/t}}", NULL, "\"Los\" & <fertig>"), .language = "de",
            .name = "a.txt" },
          { RENDERS("{{#t}}Read <b>this</b>{{/t}}", NULL, "Lies <b>das</b>"), .language = "de" });
    assert_has(outcome(&(example){ .source = "\n{{#t}}Unescaped {{who}}{{/t}}" }),
               "templates/a.html:2: the translation into \"de\" has a tag that the English lacks");
}

static void faults_name_the_file_and_line(void **state)
{
    static const char *const faults[][2] = {
        { "{{name", "{{name lacks its closing braces" },
        { "{{{name}}", "{{{name}} lacks its closing braces" },
        { "{{ }}", "{{ }} must hold one name" },
        { "{{#if x}}", "{{#if x}} must hold one name" },
        { "{{#a}}\n", "the section \"a\" is never closed" },
        { "{{#a}}{{/b}}", "{{/b}} does not close the innermost open section" },
        { "{{/t}}", "{{/t}} does not close the innermost open section" },
        { "{{#t}}Hi\n{{you}}", "{{#t}} is never closed" },
        { "{{#t}}{{#a}}{{/a}}{{/t}}", "{{#a}} is inside {{#t}}, which holds only text and values" },
        { "{{=| |=}}", "{{=| |=}} changes the delimiters, which is not supported" },
        { "{{#a}}{{> gone.html}}{{/a}}", "there is no template \"gone.html\"" },
        { "caf\xe9", "the text is not UTF-8" },
    };
    for (size_t i = 0; i < SF_COUNT(faults); i++)
        CHECK({ RENDERS(scratch_printf("{{!\r\n}}\r\n%s", faults[i][0]), NULL,
                        scratch_printf("templates/a.html:3: %s", faults[i][1])) });
}

static const char *nested(size_t depth)
{
    return scratch_printf("%s{{#t}}x{{/t}}%s", scratch_repeat("{{#v}}", depth),
                          scratch_repeat("{{/v}}", depth));
}

static void *render_example(void *e)
{
    return (void *)outcome(e);
}

static const char *on_a_workers_stack(example e)
{
    pthread_attr_t small;
    pthread_t thread;
    void *result;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, (size_t)100 * 1024);
    assert_int_equal(pthread_create(&thread, &small, render_example, &e), 0);
    pthread_join(thread, &result);
    pthread_attr_destroy(&small);
    return result;
}

static void nesting_stops_at_the_cap_which_fits_a_workers_stack(void **state)
{
    assert_string_equal(
        on_a_workers_stack((example){ .source = nested(SF_TEMPLATE_DEPTH), .data = "{'v': [1]}" }),
        "x");
    assert_has(on_a_workers_stack((example){ .source = nested(SF_TEMPLATE_DEPTH + 1) }),
               "deeper than 64 levels");
    assert_string_equal(
        on_a_workers_stack((example){ .source = "{{>p}}", .partial = "x\n {{>p}}\n{{>p}}" }),
        "templates/p:2: sections and partials nest deeper than 64 levels");
}

static void a_later_table_replaces_a_template_wherever_it_is_used(void **state)
{
    const sf_file first[] = { file("a", "[{{>b}}]"), file("b", "old"), { 0 } };
    const sf_file second[] = { { "static/c", "{{", 2, NULL }, file("b", "new"), { 0 } };
    sf_buffer out = { .arena = scratch_arena() };
    sf_templates *templates =
        sf_templates_load(out.arena, (const sf_file *[]){ first, second, NULL }, shop(), NULL);
    assert_int_equal(sf_templates_render(templates, &out, "a", "en", NULL, NULL, NULL), SF_OK);
    assert_string_equal(out.data, "[new]");
    assert_int_equal(sf_templates_render(templates, &out, "c", "en", NULL, NULL, NULL),
                     SF_NOT_FOUND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_escaped_unless_asked_or_in_plain_text),
        cmocka_unit_test(names_are_found_from_the_innermost_section_outwards),
        cmocka_unit_test(sections_skip_what_is_empty),
        cmocka_unit_test(a_tag_alone_on_its_line_leaves_no_line),
        cmocka_unit_test(partials_are_indented_but_their_values_are_not),
        cmocka_unit_test(a_value_may_name_the_partial),
        cmocka_unit_test(sentences_are_translated_with_their_values),
        cmocka_unit_test(a_translation_does_no_more_than_its_english),
        cmocka_unit_test(faults_name_the_file_and_line),
        cmocka_unit_test(nesting_stops_at_the_cap_which_fits_a_workers_stack),
        cmocka_unit_test(a_later_table_replaces_a_template_wherever_it_is_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
