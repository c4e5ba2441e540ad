/*
 * Parsing into Jansson's values. YAJL reads the text, because it takes an allocator for each parse,
 * so its copies of a password lie in the arena and are wiped. Jansson's own parser frees its copies
 * as they are and aborts or drops characters without memory, unless the allocator is replaced for
 * the whole process.
 */
#include "json/parse.h"

#include "base/arena.h"
#include "base/status.h"
#include "crypto/siphash.h"
#include "i18n/text.h"

#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <yajl/yajl_parse.h>

typedef struct parse {
    sf_arena *arena;
    sf_span text;
    json_t *root;
    json_t *open[SF_NESTING_CAP];
    int depth;
    sf_span name;      /* of the member whose value comes next */
    sf_json_flaw flaw; /* for which a callback stopped the parser */
    jmp_buf out_of_memory;
} parse;

/* Without /dev/urandom, Jansson would seed its hash tables from the time. A seed it has stays. */
static void seed(void)
{
    sf_siphash_key key;
    if (sf_siphash_key_draw(&key))
        json_object_seed((size_t)sf_siphash(&key, "").low);
}

void sf_json_set_up(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, seed);
}

/* Whether an escape at `at` is a surrogate whose second hex digit is one of `digits`. */
static bool is_surrogate(sf_span text, size_t at, const char *digits)
{
    return at + 6 <= text.size && text.data[at] == '\\' && text.data[at + 1] == 'u' &&
           (text.data[at + 2] | 0x20) == 'd' && text.data[at + 3] &&
           strchr(digits, text.data[at + 3]);
}

/*
 * Finds what YAJL lets pass: more than the caps, a form feed or a vertical tab as white space, the
 * first half of a surrogate pair alone, and an open string after the value. `at` is the place.
 */
static sf_json_flaw screen(sf_span text, size_t *at)
{
    int depth = 0;
    int values = 1;
    bool quoted = false;

    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (quoted && c != '\\') {
            quoted = c != '"';
            continue;
        }
        *at = i + 1;
        if (quoted) {
            if (is_surrogate(text, i, "89abAB") && !is_surrogate(text, i + 6, "cdefCDEF"))
                return SF_JSON_MALFORMED;
            i++;
            continue;
        }
        quoted = c == '"';
        depth += (c == '[' || c == '{') - (c == ']' || c == '}');
        values += c == ',' || c == '[' || c == '{';
        if (c == '\f' || c == '\v')
            return SF_JSON_MALFORMED;
        if (depth > SF_NESTING_CAP)
            return SF_JSON_NESTED_TOO_DEEP;
        if (values > SF_JSON_VALUE_CAP + 1)
            return SF_JSON_TOO_MANY_VALUES;
    }
    *at = text.size;
    return quoted ? SF_JSON_OPEN_STRING : SF_JSON_SOUND;
}

/* YAJL checks no allocation, so a failure jumps out of it, with nothing to free. */
static void *reallocate(void *data, void *old, size_t size)
{
    parse *self = data;
    max_align_t *block = sf_arena_alloc(self->arena, sizeof *block + size);
    if (!block)
        longjmp(self->out_of_memory, 1);
    memcpy(block, &size, sizeof size);
    size_t had = 0;
    if (old) {
        memcpy(&had, (max_align_t *)old - 1, sizeof had);
        memcpy(block + 1, old, had < size ? had : size);
    }
    return block + 1;
}

static void *allocate(void *data, size_t size)
{
    return reallocate(data, NULL, size);
}

static void leave_to_arena(void *data, void *memory)
{
    (void)data, (void)memory;
}

/* The callbacks return false to stop the parser. */

static int stop(parse *self, sf_json_flaw flaw)
{
    self->flaw = flaw;
    return false;
}

/* A value joins the tree as soon as it is made, so the arena's one reference frees all. */
static int add(parse *self, json_t *value)
{
    json_t *parent = self->depth ? self->open[self->depth - 1] : NULL;
    if (!parent)
        self->root = sf_json_keep(self->arena, value);
    else if (json_is_array(parent))
        sf_json_append(self->arena, parent, value);
    else if (json_object_setn_new_nocheck(parent, self->name.data, self->name.size, value) != 0)
        sf_arena_fail(self->arena);
    return !sf_arena_failed(self->arena);
}

static int on_null(void *self)
{
    return add(self, json_null());
}

static int on_boolean(void *self, int truth)
{
    return add(self, json_boolean(truth));
}

static int on_number(void *data, const char *digits, size_t size)
{
    parse *self = data;
    int64_t whole;
    if (sf_span_to_int((sf_span){ digits, size }, &whole))
        return add(self, json_integer(whole));

    const char *text = sf_arena_copy(self->arena, digits, size);
    if (!text)
        return false;
    double real = sf_strtod(text, NULL);
    return strpbrk(text, ".eE") && isfinite(real) ? add(self, json_real(real))
                                                  : stop(self, SF_JSON_OVERFLOW);
}

static int on_string(void *self, const unsigned char *bytes, size_t size)
{
    sf_span text = { (const char *)bytes, size };
    return sf_text_is_valid(text) ? add(self, json_stringn_nocheck(text.data, size))
                                  : stop(self, SF_JSON_NOT_TEXT);
}

static int on_name(void *data, const unsigned char *bytes, size_t size)
{
    parse *self = data;
    self->name = (sf_span){ (const char *)bytes, size };
    if (!sf_text_is_valid(self->name))
        return stop(self, SF_JSON_NOT_TEXT);
    if (json_object_getn(self->open[self->depth - 1], self->name.data, size))
        return stop(self, SF_JSON_REPEATS_NAME);
    /* A name with an escape is in a buffer that its value may overwrite. */
    if ((uintptr_t)bytes - (uintptr_t)self->text.data >= self->text.size)
        self->name.data = sf_arena_copy(self->arena, bytes, size);
    return self->name.data != NULL;
}

static int enter(parse *self, json_t *container)
{
    if (!add(self, container))
        return false;
    if (self->depth == SF_NESTING_CAP)
        return stop(self, SF_JSON_NESTED_TOO_DEEP);
    self->open[self->depth++] = container;
    return true;
}

static int on_object(void *self)
{
    return enter(self, json_object());
}

static int on_array(void *self)
{
    return enter(self, json_array());
}

static int on_end(void *self)
{
    ((parse *)self)->depth--;
    return true;
}

/* Returns whether the text is one value. If not, `at` is how far the parser got. */
static bool read_all(parse *self, size_t *at)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_name,
        .yajl_end_map = on_end,
        .yajl_start_array = on_array,
        .yajl_end_array = on_end,
    };
    if (setjmp(self->out_of_memory))
        return false;
    yajl_alloc_funcs memory = { allocate, reallocate, leave_to_arena, self };
    yajl_handle parser = yajl_alloc(&callbacks, &memory, self);
    yajl_config(parser, yajl_dont_validate_strings, 1); /* its check passes overlong forms */
    if (yajl_parse(parser, (const void *)self->text.data, self->text.size) == yajl_status_ok)
        return yajl_complete_parse(parser) == yajl_status_ok;
    *at = yajl_get_bytes_consumed(parser);
    return false;
}

json_t *sf_json_read(sf_arena *arena, sf_span text, sf_json_fault *fault)
{
    size_t at = 0;
    sf_json_flaw flaw = screen(text, &at);
    if (!flaw || flaw == SF_JSON_OPEN_STRING) {
        parse current = { .arena = arena, .text = text };
        if (read_all(&current, &at) && !flaw)
            return current.root;
        flaw = current.flaw ? current.flaw : SF_JSON_MALFORMED;
    }

    *fault = (sf_json_fault){ .flaw = flaw, .line = 1 };
    for (size_t i = 0; i < at && i < text.size; i++) {
        fault->line += text.data[i] == '\n';
        fault->column = text.data[i] == '\n' ? 0 : fault->column + ((text.data[i] & 0xc0) != 0x80);
    }
    return NULL;
}

json_t *sf_json_parse(sf_arena *arena, const void *text, size_t size, sf_error *error)
{
    sf_span all = text ? sf_span_without_mark((sf_span){ text, size }) : sf_span_of("");
    sf_json_set_up();
    sf_json_fault fault = { 0 };
    json_t *value = sf_json_read(arena, all, &fault);
    if (value)
        return value;
    if (sf_arena_failed(arena))
        sf_no_memory(error);
    else if (fault.flaw == SF_JSON_NESTED_TOO_DEEP || fault.flaw == SF_JSON_TOO_MANY_VALUES)
        sf_fail(error, SF_INVALID, "the JSON has more than %d levels or %d values", SF_NESTING_CAP,
                SF_JSON_VALUE_CAP);
    else
        sf_fail(error, SF_INVALID, "the text is not valid JSON: see line %d, column %d", fault.line,
                fault.column);
    return NULL;
}
