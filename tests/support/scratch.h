/* Memory, files and ports that last until the test program exits. Any thread may ask for them. */
#ifndef SUPPORT_SCRATCH_H
#define SUPPORT_SCRATCH_H

#include <sf/testing.h>

/* A new arena. */
sf_arena *scratch_arena(void);

/* The formatted text. */
SF_PRINTF(1) const char *scratch_printf(const char *format, ...);

/* `piece`, `count` times over. */
const char *scratch_repeat(const char *piece, size_t count);

/* A new, empty folder. */
const char *scratch_folder(void);

/* What the file holds, or NULL if it cannot be opened. */
const char *scratch_read(const char *path);

/* Writes the file `name` in `folder` and returns its path. */
const char *scratch_write(const char *folder, const char *name, const char *text);

/* A TCP port that nothing on 127.0.0.1 uses just now. */
int scratch_port(void);

#endif
