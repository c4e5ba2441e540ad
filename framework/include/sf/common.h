/*
 * What every header shares. These rules hold wherever a function does not say otherwise:
 *
 * - Ownership: a function borrows its arguments for the call. A result belongs to the arena,
 *   request or app that it came from, and lives as long as that does. An arena is a pool of memory
 *   that is freed all at once, and each request has one. Only what a `_new` function returns needs
 *   a `_free`.
 * - Threads: an app, its limiters and functions without a handle may be used from any thread. A
 *   request, an arena and all that lives in them belong to one thread at a time.
 * - Errors: a function that returns sf_status fills `error`, which may be NULL.
 * - Memory: when it runs out, a function marks its arena, or its request's arena, as failed. The
 *   request then ends in a 500 whatever the handler returns, so a handler need not report that
 *   itself.
 * - Mistakes: a mistake is a bug in the app that the framework detects, such as a line break in a
 *   header. It is logged with the route's file and line, an open transaction rolls back, no later
 *   statement reaches the database, and the client gets a 500. In a job or a command, it fails that
 *   run.
 * - Durations: a duration string is numbers with units, such as "1500ms", "1h30m" or "7d".
 * - Structs: fill them with designated initialisers. Later releases may add fields, and a field
 *   that is left at zero keeps its meaning.
 * - C++: the headers compile as C++, but the macros that declare routes, make JSON and bind queries
 *   are for C.
 */
#ifndef SF_COMMON_H
#define SF_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * The release that these headers belong to. Structs differ between releases, so compile all of an
 * app again for a new one. An object that was left out fails to link, for lack of a symbol of
 * its own release.
 */
#define SF_VERSION "0.3.0"

/* clang-format off */
#ifdef __cplusplus
#define SF_BEGIN_DECLS extern "C" {
#define SF_END_DECLS }
#elif defined(SF_BUILDING_LIBRARY_) /* Steadfast's own libraries hide every other symbol. */
#define SF_BEGIN_DECLS _Pragma("GCC visibility push(default)")
#define SF_END_DECLS _Pragma("GCC visibility pop")
#else
#define SF_BEGIN_DECLS
#define SF_END_DECLS
#endif
/* clang-format on */

/*
 * Every object of an app refers to the symbol of its release. Objects of 0.2.0 and earlier do not,
 * so the functions that a program starts with have the version in their symbols too.
 */
#define SF_VERSIONED_(name) __asm__(#name "_" SF_VERSION)
SF_BEGIN_DECLS
extern const char sf_release_ __asm__("sf_release_" SF_VERSION);
SF_END_DECLS
#ifndef SF_BUILDING_LIBRARY_
static const char *const sf_release_needed_ __attribute__((used)) = &sf_release_;
#endif

/* These have the compiler check a format, and warn of a result that is not used. */
#define SF_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define SF_MUST_USE __attribute__((warn_unused_result))

/* A list of strings that ends in NULL. */
#define SF_NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/*
 * Marks an English sentence for the translation catalogues, and leaves it as it is. Use it where
 * the framework translates the sentence later, as with sf_reply_error.
 */
#define SF_MSG(sentence) sentence

/* A running app (sf/app.h), one request to it (sf/request.h), and the answer (sf/reply.h). */
typedef struct sf_app sf_app;
typedef struct sf_request sf_request;
typedef struct sf_response sf_response;

#endif
