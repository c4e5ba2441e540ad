/* Memory, files and ports that last until the test program exits. Any thread may ask for them. */
#ifndef SUPPORT_SCRATCH_H
#define SUPPORT_SCRATCH_H

#include <sf/testing.h>

/* Has `release` called on `thing` at exit, last first, and returns it. Aborts if it is NULL. */
void *scratch_defer(void (*release)(void *thing), void *thing);

/* A new arena. */
sf_arena *scratch_arena(void);

/* The formatted text. */
SF_PRINTF(1) const char *scratch_printf(const char *format, ...);

/* `piece`, `count` times over. */
const char *scratch_repeat(const char *piece, size_t count);

/* A copy of two SF_NAMES lists, one after the other. Either may be NULL. */
const char *const *scratch_join(const char *const *first, const char *const *second);

/* A new, empty folder. */
const char *scratch_folder(void);

/* What the file holds, or NULL if it cannot be opened. */
const char *scratch_read(const char *path);

/* The same for free(), for a loop that reads a file again and again. */
char *scratch_load(const char *path);

/* Writes the file `name` in `folder` and returns its path. */
const char *scratch_write(const char *folder, const char *name, const char *text);

/* A free TCP port of 127.0.0.1, held for a server that sets SO_REUSEADDR, as servers do. */
int scratch_port(void);

#endif
