/*
 * JSON and page data, built from C values whose types the compiler checks:
 * `SF_JSON("id", id, "title", title, "author", SF_JSON("email", email), "notes", rows)`.
 *
 * A value is text, a bool, an integer, a double, a list of texts that ends in NULL, a json_t, an
 * sf_rows (an array with an object for each row), another SF_JSON, or NULL. Any other type does not
 * compile. A NULL pointer is JSON's null. In C a comparison is an int, so cast it: `(bool)(n > 0)`.
 * Text that is not UTF-8, and a number that JSON cannot hold, are mistakes.
 */
#ifndef SF_DATA_H
#define SF_DATA_H

#include <sf/db.h>

SF_BEGIN_DECLS

/*
 * What SF_JSON and SF_DATA make. It borrows its values, and lasts until the end of the block that
 * made it. Its fields are private.
 */
typedef struct sf_data {
    int kind;
    int64_t integer;
    double real;
    const void *pointer;
} sf_data;

/* An object of up to 16 pairs of a name and a value. */
#define SF_JSON(...) SF_OBJECT_(__VA_ARGS__)

/* One value by itself, such as rows that are to be the whole reply. */
#define SF_DATA(value) SF_TYPED_(value)

/*
 * Returns the data as a value that the arena owns. A failure gives NULL and marks the arena as
 * failed.
 */
json_t *sf_json_make(sf_arena *arena, sf_data data);

/* Returns the data as compact JSON text. A failure gives "" and marks the arena as failed. */
const char *sf_json_text(sf_arena *arena, sf_data data);

/* Appends the data to an array, such as one from `sf_json_keep(arena, json_array())`. */
void sf_json_push(sf_arena *arena, json_t *array, sf_data data);

/*
 * Parses JSON of up to 32 levels and 10,000 values, into a value that the arena owns. Text that is
 * not such JSON, or has one name twice in an object, gives NULL with SF_INVALID. That does not mark
 * the arena as failed, so this is the function for text from outside.
 */
json_t *sf_json_parse(sf_arena *arena, const void *text, size_t size, sf_error *error);

/* The rest is how SF_JSON tells the types of its arguments. */
/* clang-format off */
#define SF_DATA_NULL_ 0
#define SF_DATA_BOOL_ 1
#define SF_DATA_INT_ 2
#define SF_DATA_REAL_ 3
#define SF_DATA_TEXT_ 4
#define SF_DATA_TEXTS_ 5
#define SF_DATA_JSON_ 6
#define SF_DATA_OBJECT_ 7
#define SF_DATA_WRONG_ 8
#define SF_DATA_DEFERRED_ 9
sf_data sf_data_rows_(const sf_rows *rows);
#ifndef __cplusplus
#if __STDC_VERSION__ <= 201710L /* where `true` is the int 1, which JSON would show as a number */
#undef true
#undef false
#define true ((_Bool)+1)
#define false ((_Bool)+0)
#endif
static inline sf_data sf_data_(int kind, const void *v) { return (sf_data){ .kind = v ? kind : SF_DATA_NULL_, .pointer = v }; }
static inline sf_data sf_data_bool_(bool v) { return (sf_data){ .kind = SF_DATA_BOOL_, .integer = v }; }
static inline sf_data sf_data_int_(int64_t v) { return (sf_data){ .kind = SF_DATA_INT_, .integer = v }; }
static inline sf_data sf_data_size_(uint64_t v) { return (sf_data){ .kind = v > INT64_MAX ? SF_DATA_WRONG_ : SF_DATA_INT_, .integer = (int64_t)v }; }
static inline sf_data sf_data_real_(double v) { return (sf_data){ .kind = SF_DATA_REAL_, .real = v }; }
static inline sf_data sf_data_text_(const char *v) { return sf_data_(SF_DATA_TEXT_, v); }
static inline sf_data sf_data_texts_(const void *v) { return sf_data_(SF_DATA_TEXTS_, v); }
static inline sf_data sf_data_json_(const json_t *v) { return sf_data_(SF_DATA_JSON_, v); }
static inline sf_data sf_data_null_(const void *v) { return sf_data_(SF_DATA_WRONG_, v); }
static inline sf_data sf_data_same_(sf_data v) { return v; }
static inline sf_data sf_data_none_(void) { return sf_data_(SF_DATA_NULL_, NULL); }
static inline sf_data sf_data_object_(int count, const sf_data *v) { return (sf_data){ .kind = SF_DATA_OBJECT_, .integer = count, .pointer = v }; }
#endif
#define SF_TYPED_(v) _Generic((v), bool: sf_data_bool_, signed char: sf_data_int_, unsigned char: sf_data_int_, \
    short: sf_data_int_, unsigned short: sf_data_int_, int: sf_data_int_, unsigned: sf_data_int_, \
    long: sf_data_int_, long long: sf_data_int_, unsigned long: sf_data_size_, unsigned long long: sf_data_size_, \
    float: sf_data_real_, double: sf_data_real_, char *: sf_data_text_, const char *: sf_data_text_, \
    char **: sf_data_texts_, const char **: sf_data_texts_, const char *const *: sf_data_texts_, \
    json_t *: sf_data_json_, const json_t *: sf_data_json_, sf_rows *: sf_data_rows_, const sf_rows *: sf_data_rows_, \
    void *: sf_data_null_, sf_data: sf_data_same_)(v)
#define SF_P1_(nothing) sf_data_none_(nothing)
#define SF_P2_(k, v) _Generic((k), char *: sf_data_text_, const char *: sf_data_text_)(k), SF_TYPED_(v)
#define SF_P4_(k, v, ...) SF_P2_(k, v), SF_P2_(__VA_ARGS__)
#define SF_P6_(k, v, ...) SF_P2_(k, v), SF_P4_(__VA_ARGS__)
#define SF_P8_(k, v, ...) SF_P2_(k, v), SF_P6_(__VA_ARGS__)
#define SF_P10_(k, v, ...) SF_P2_(k, v), SF_P8_(__VA_ARGS__)
#define SF_P12_(k, v, ...) SF_P2_(k, v), SF_P10_(__VA_ARGS__)
#define SF_P14_(k, v, ...) SF_P2_(k, v), SF_P12_(__VA_ARGS__)
#define SF_P16_(k, v, ...) SF_P2_(k, v), SF_P14_(__VA_ARGS__)
#define SF_P18_(k, v, ...) SF_P2_(k, v), SF_P16_(__VA_ARGS__)
#define SF_P20_(k, v, ...) SF_P2_(k, v), SF_P18_(__VA_ARGS__)
#define SF_P22_(k, v, ...) SF_P2_(k, v), SF_P20_(__VA_ARGS__)
#define SF_P24_(k, v, ...) SF_P2_(k, v), SF_P22_(__VA_ARGS__)
#define SF_P26_(k, v, ...) SF_P2_(k, v), SF_P24_(__VA_ARGS__)
#define SF_P28_(k, v, ...) SF_P2_(k, v), SF_P26_(__VA_ARGS__)
#define SF_P30_(k, v, ...) SF_P2_(k, v), SF_P28_(__VA_ARGS__)
#define SF_P32_(k, v, ...) SF_P2_(k, v), SF_P30_(__VA_ARGS__)
#define SF_ARITY_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, A, B, C, D, E, F, count, ...) count
#define SF_PAIRS_(n) ((n) / (int)sizeof(char[(n) == 1 || (n) % 2 == 0 ? 2 : -1])) /* or a name lacks its value */
#define SF_OBJECT_N_(n, ...) sf_data_object_(SF_PAIRS_(n), (const sf_data[]){ SF_P##n##_(__VA_ARGS__) })
#define SF_OBJECT_EXPANDED_(n, ...) SF_OBJECT_N_(n, __VA_ARGS__)
#define SF_OBJECT_(...) SF_OBJECT_EXPANDED_(SF_ARITY_(__VA_ARGS__, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0), __VA_ARGS__)
/* clang-format on */

SF_END_DECLS

#endif
