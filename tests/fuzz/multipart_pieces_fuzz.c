/* However a body is split, the parser finds the same fields, files and fault. The boundary is "b".
 */
#include "fuzz.h"
#include "input/multipart.h"

typedef struct outcome {
    sf_sent sent;
    sf_buffer files; /* the content of each, end to end */
    sf_fault fault;
} outcome;

static sf_fault store(void *files, sf_upload *file, sf_span piece)
{
    sf_buffer_add(files, piece.data, piece.size);
    return SF_FAULT(NONE);
}

/* Feeds `first` bytes, and then `step` at a time. */
static outcome parse(sf_arena *arena, sf_span body, int64_t cap, size_t first, size_t step)
{
    outcome result = { .sent.arena = arena, .files.arena = arena };
    sf_multipart *parser =
        sf_multipart_new((sf_multipart_options){ &result.sent, cap, store, &result.files },
                         sf_span_of("boundary=b"));
    for (size_t at = 0, size = first; at < body.size; at += size, size = step)
        sf_multipart_feed(
            parser, (sf_span){ body.data + at, size < body.size - at ? size : body.size - at });
    result.fault = sf_multipart_end(parser);
    return result;
}

static void require_same(outcome a, outcome b)
{
    REQUIRE(a.fault.code == b.fault.code);
    REQUIRE(a.sent.values == b.sent.values || json_equal(a.sent.values, b.sent.values));
    REQUIRE(a.fault.code || sf_span_equal((sf_span){ a.files.data, a.files.size },
                                          (sf_span){ b.files.data, b.files.size }));
}

static void add_files(sf_buffer *all, const sf_sent_file *file)
{
    if (!file)
        return;
    add_files(all, file->next);
    sf_buffer_add(all, file->upload.content.data, file->upload.content.size);
}

static void fuzz(sf_arena *arena, sf_span input)
{
    outcome in_memory = { .sent.arena = arena, .files.arena = arena };
    in_memory.fault = sf_multipart_parse(&in_memory.sent, sf_span_of("boundary=b"), input);
    add_files(&in_memory.files, in_memory.sent.files);
    require_same(in_memory, parse(arena, input, INT64_MAX, 1, 1));

    outcome capped = parse(arena, input, 150, input.size, 1);
    for (size_t split = 1; split < input.size && split < 400; split++) {
        sf_arena *brief = sf_arena_new();
        require_same(in_memory, parse(brief, input, INT64_MAX, split, input.size));
        require_same(capped, parse(brief, input, 150, split, input.size));
        sf_arena_free(brief);
    }
}
