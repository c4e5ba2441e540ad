/* Reads as much of HTML as it takes to know where a browser will send each form. */
#include "template/mark.h"

#include "base/arena.h"
#include "json/json.h"

#include <limits.h>
#include <stdlib.h>

/* The characters that give a tag its shape. Every byte of every tag is looked up here. */
enum { SPACE = 1, SLASH = 2, CLOSE = 4, EQUALS = 8 };
static const unsigned char classes[UCHAR_MAX + 1] = {
    [' '] = SPACE,  ['\t'] = SPACE, ['\r'] = SPACE, ['\n'] = SPACE,
    ['\f'] = SPACE, ['/'] = SLASH,  ['>'] = CLOSE,  ['='] = EQUALS,
};

enum { MARKS_ROOM = 1024 }; /* what the marks of most pages add */

typedef struct attribute {
    sf_span whole; /* if the tag lacks it, the empty place where it can be added */
    sf_span value; /* no data if the tag lacks it */
} attribute;

enum {
    ACTION,
    METHOD,
    FORM_ACTION,
    FORM_METHOD,
    FORM,
    ID,
    NAME,
    VALUE,
    HREF,
    COMPLETE,
    ATTRIBUTES
};

static const char *const attribute_names[ATTRIBUTES] = {
    "action", "method", "formaction", "formmethod", "form",
    "id",     "name",   "value",      "href",       "autocomplete",
};

typedef struct tag {
    sf_span name; /* with the slash of an end tag */
    const char *end;
    bool may_matter; /* it may have `formaction`, `formmethod` or the mark's name */
} tag;

/* A way to send a form: the form's own tag, or a button that changes its address or method. */
typedef struct sender {
    struct sender *next;
    struct sender *form; /* itself for a form; NULL for a button that has none */
    sf_span form_id;     /* of a button that names its form */
    attribute action;
    sf_span method;

    /* The rest is for forms. */
    const char *inside;
    bool completes;  /* it has an `autocomplete` of its own */
    bool marked;     /* the template wrote the field itself */
    bool posts_here; /* in at least one way */
    bool strays;     /* in at least one way, its fields go into a URL or to another site */
} sender;

typedef struct page {
    sf_arena *arena;
    const sf_mark *mark;
    size_t name_size; /* of the mark */
    sender *senders;
    json_t *forms_by_id; /* each value is a place in `forms` */
    sf_buffer forms;     /* of pointers */
    bool foreign_base;
} page;

static inline const char *skip(const char *at, const char *end, int set, bool inside)
{
    while (at < end && (bool)(classes[(unsigned char)*at] & set) == inside)
        at++;
    return at;
}

static bool is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

/* As sf_span_is, but quick to refuse. `word` is in lower case. */
static inline bool is_word(sf_span name, const char *word)
{
    return name.size && (*name.data | 0x20) == *word && sf_span_is(name, word);
}

static inline attribute read_attribute(const char *start, const char *end, sf_span *name)
{
    const char *at = skip(start + 1, end, SPACE | SLASH | CLOSE | EQUALS, false);
    *name = (sf_span){ start, (size_t)(at - start) };
    sf_span value = { at, 0 };
    const char *next = skip(at, end, SPACE, true);
    if (next < end && *next == '=') {
        next = skip(next + 1, end, SPACE, true);
        bool quoted = next < end && (*next == '"' || *next == '\'');
        at = quoted ? memchr(next + 1, *next, (size_t)(end - next) - 1)
                    : skip(next, end, SPACE | CLOSE, false);
        at = at ? at : end;
        value = (sf_span){ next + quoted, (size_t)(at - next) - quoted };
        at += quoted && at < end;
    }
    return (attribute){ { start, (size_t)(at - start) }, value };
}

/* `start` is just after the "<". Most tags need only be passed over, and then `has` is NULL. */
static inline tag read_tag(const page *p, const char *start, const char *end, attribute *has)
{
    const char *at = skip(start + 1, end, SPACE | SLASH | CLOSE, false);
    tag it = { .name = { start, (size_t)(at - start) } };
    if (has)
        has[ACTION].whole.data = at;
    while (at < end && *at != '>' && (at = skip(at, end, SPACE | SLASH, true)) < end &&
           *at != '>') {
        sf_span name;
        const attribute found = read_attribute(at, end, &name);
        at += found.whole.size;
        it.may_matter |= is_word(name, "formaction") || is_word(name, "formmethod") ||
                         (found.value.size == p->name_size && is_word(name, "name"));
        for (size_t i = 0; has && i < ATTRIBUTES; i++)
            if (is_word(name, attribute_names[i]) && !has[i].value.data)
                has[i] = found;
    }
    it.end = at + (at < end);
    return it;
}

/* What looks like a tag inside one of these elements is only text. */
static const char *skip_text(const tag *it, const char *end)
{
    if (!is_word(it->name, "script") && !is_word(it->name, "style") &&
        !is_word(it->name, "textarea") && !is_word(it->name, "title"))
        return it->end;
    for (const char *at = it->end; (at = memmem(at, (size_t)(end - at), "</", 2)); at += 2)
        if ((size_t)(end - at) > it->name.size + 2 &&
            strncasecmp(at + 2, it->name.data, it->name.size) == 0 &&
            classes[(unsigned char)at[it->name.size + 2]] & (SPACE | SLASH | CLOSE))
            return at;
    return end;
}

/* Takes one character off an attribute's value, which may be written as a reference. */
static char take_character(sf_span *rest)
{
    static const char *const named[][2] = {
        { "&amp;", "&" }, { "&quot;", "\"" }, { "&lt;", "<" },
        { "&gt;", ">" },  { "&sol;", "/" },   { "&colon;", ":" },
    };
    char c = *rest->data, head[12] = { 0 }, *after = head + 1;
    if (c == '&')
        memcpy(head, rest->data, rest->size < sizeof head ? rest->size : sizeof head - 1);
    for (size_t i = 0; c == '&' && after == head + 1 && i < SF_COUNT(named); i++)
        if (strncmp(head, named[i][0], strlen(named[i][0])) == 0) {
            c = *named[i][1];
            after = head + strlen(named[i][0]);
        }
    if (head[1] == '#') {
        bool hex = (head[2] | 0x20) == 'x';
        char *digits_end;
        long code = strtol(head + 2 + hex, &digits_end, hex ? 16 : 10);
        if (code > 0 && code < 128) {
            c = (char)code;
            after = digits_end + (*digits_end == ';');
        }
    }
    *rest = (sf_span){ rest->data + (after - head), rest->size - (size_t)(after - head) };
    return c;
}

/* Browsers drop the spaces around a URL, and tabs and line breaks inside it. */
static const char *url_in(sf_arena *arena, sf_span value)
{
    sf_buffer url = { .arena = arena };
    for (value = sf_span_trim(value); value.size;) {
        char c = take_character(&value);
        if (url.size ? !strchr("\t\r\n", c) : (unsigned char)c > ' ')
            sf_buffer_add(&url, &c, 1);
    }
    return sf_buffer_text(&url);
}

static bool is_local(const page *p, sf_span value)
{
    /* Most are a plain path, with nothing after the slash that could stand for a second one. */
    if (value.size > 1 && *value.data == '/' && is_letter(value.data[1]))
        return !p->foreign_base;
    const char *url = url_in(p->arena, value);
    sf_span scheme = { url, strcspn(url, ":/\\?#") };
    bool absolute = url[scheme.size] == ':';
    const char *rest = absolute ? url + scheme.size + 1 : url;
    size_t slashes = strspn(rest, "/\\");
    if (!absolute && slashes < 2)
        return !p->foreign_base || !*url;
    if (absolute && !sf_span_is(scheme, "http") && !sf_span_is(scheme, "https"))
        return false;

    sf_span host = { rest + slashes, strcspn(rest + slashes, "/\\?#") };
    const char *const *own = p->mark->hosts;
    while (*own && !sf_span_is(host, *own))
        own++;
    return *own;
}

static void index_form(page *p, sender *form, sf_span id)
{
    if (!id.size || json_object_getn(p->forms_by_id, id.data, id.size))
        return;
    if (!p->forms_by_id)
        p->forms_by_id = sf_json_keep(p->arena, json_object());
    const char *key = sf_arena_printf(p->arena, "%.*s", (int)id.size, id.data);
    size_t place = p->forms.size / sizeof(sender *);
    sf_buffer_add(&p->forms, (const void *)&form, sizeof(sender *));
    if (!sf_arena_failed(p->arena))
        sf_json_set(p->arena, p->forms_by_id, key, json_integer((json_int_t)place));
}

static sender *form_named(const page *p, sf_span id)
{
    const json_t *place = json_object_getn(p->forms_by_id, id.data, id.size);
    return place && p->forms.data ? ((sender **)(void *)p->forms.data)[json_integer_value(place)]
                                  : NULL;
}

static void find_senders(page *p, sf_span html)
{
    const char *at = html.data, *end = html.data + html.size;
    sender **tail = &p->senders, *open = NULL;
    while ((at = memchr(at, '<', (size_t)(end - at))) && ++at < end) {
        if (end - at >= 3 && memcmp(at, "!--", 3) == 0) {
            const char *close = memmem(at + 1, (size_t)(end - at) - 1, "-->", 3);
            at = close ? close : end;
        }
        if (at == end || (*at != '/' && !is_letter(*at)))
            continue;
        const tag it = read_tag(p, at, end, NULL);
        at = skip_text(&it, end);

        /* A form's tag inside another form counts for nothing. */
        bool opens = !open && is_word(it.name, "form"), is_base = is_word(it.name, "base");
        if (is_word(it.name, "/form"))
            open = NULL;
        if (!opens && !is_base && !it.may_matter)
            continue;

        attribute has[ATTRIBUTES] = { 0 };
        read_tag(p, it.name.data, end, has);
        if (is_base)
            p->foreign_base |= !is_local(p, has[HREF].value);
        else if (open && has[VALUE].value.size && sf_span_is(has[NAME].value, p->mark->name))
            open->marked = true;
        if (!opens && !has[FORM_ACTION].value.data && !has[FORM_METHOD].value.data)
            continue;

        sender *added = *tail = sf_arena_alloc(p->arena, sizeof *added);
        if (!added)
            return;
        tail = &added->next;
        if (opens) {
            open = added;
            index_form(p, added, has[ID].value);
        }
        *added = (sender){ .form = open,
                           .form_id = opens ? (sf_span){ 0 } : has[FORM].value,
                           .action = has[opens ? ACTION : FORM_ACTION],
                           .method = has[opens ? METHOD : FORM_METHOD].value,
                           .completes = has[COMPLETE].value.data,
                           .inside = it.end };
    }
}

static void judge(const page *p, sender *way)
{
    if (way->form_id.data)
        way->form = form_named(p, way->form_id);
    if (!way->form)
        return;
    sf_span method = way->method.data ? way->method : way->form->method;
    sf_span action = way->action.value.data ? way->action.value : way->form->action.value;
    if (sf_span_is(method, "post") && is_local(p, action))
        way->form->posts_here = true;
    else if (!sf_span_is(method, "dialog"))
        way->form->strays = true;
}

static void add_quoted(sf_buffer *out, const char *text, size_t size)
{
    for (const char *c = text; c < text + size; c++)
        if (*c == '&' || *c == '"')
            sf_buffer_printf(out, "&#%d;", *c);
        else
            sf_buffer_add(out, c, 1);
}

/* A GET puts its fields in place of the query, so only a post carries this mark. */
static void add_marked_action(const page *p, sf_buffer *out, const sender *way, const char *value)
{
    const char *url = url_in(p->arena, way->action.value);
    size_t size = strcspn(url, "#");
    const char *start =
        size || !p->mark->query ? url : sf_arena_printf(p->arena, "?%s", p->mark->query);
    size_t start_size = start == url ? size : strlen(start);
    sf_buffer_printf(out, " %s=\"", way->form == way ? "action" : "formaction");
    add_quoted(out, start, start_size);
    sf_buffer_printf(out, "%s%s=%s", memchr(start, '?', start_size) ? "&amp;" : "?", p->mark->name,
                     value);
    add_quoted(out, url + size, strlen(url + size));
    sf_buffer_add(out, "\"", 1);
}

static void add_field(sf_buffer *out, const char *name, const char *value)
{
    sf_buffer_add_text(out, "<input type=\"hidden\" name=\"");
    sf_buffer_add_text(out, name);
    sf_buffer_add_text(out, "\" value=\"");
    sf_buffer_add_text(out, value);
    sf_buffer_add_text(out, "\">");
}

sf_span sf_mark_forms(sf_arena *arena, sf_span html, const sf_mark *mark)
{
    page p = {
        .arena = arena, .mark = mark, .name_size = strlen(mark->name), .forms.arena = arena
    };
    if (html.size)
        find_senders(&p, html);
    for (sender *way = p.senders; way; way = way->next)
        judge(&p, way);

    sf_buffer out = { .arena = arena };
    const char *value = NULL, *copied = html.data;
    for (const sender *way = p.senders; way; way = way->next) {
        const sender *form = way->form;
        if (!form || !form->posts_here || form->marked)
            continue;
        bool in_url = form->strays && (way == form || way->action.value.data) &&
                      is_local(&p, way->action.value);
        if (!in_url && (form->strays || way != form))
            continue;
        if (!value && !(value = mark->value(mark->context)))
            return html;
        if (!out.data)
            sf_buffer_reserve(&out, html.size + MARKS_ROOM);

        if (!in_url && mark->attributes && !form->completes) {
            sf_buffer_add(&out, copied, (size_t)(form->inside - 1 - copied));
            sf_buffer_printf(&out, "%s", mark->attributes);
            copied = form->inside - 1;
        }
        sf_span replaced = in_url ? way->action.whole : (sf_span){ form->inside, 0 };
        sf_buffer_add(&out, copied, (size_t)(replaced.data - copied));
        copied = replaced.data + replaced.size;
        if (in_url)
            add_marked_action(&p, &out, way, value);
        else
            add_field(&out, mark->name, value);
    }
    if (!value)
        return html;
    sf_buffer_add(&out, copied, (size_t)(html.data + html.size - copied));
    return (sf_span){ out.data, out.size };
}
