/* Catalogues that are compiled into the program. */
#ifndef SF_I18N_PACKED_H
#define SF_I18N_PACKED_H

#include "i18n/catalogue.h"
#include <sf/file.h>

/* steadfast_catalogues() defines it in a static program. In any other its address is NULL. */
extern const sf_file sf_packed_catalogues[] __attribute__((weak));

/*
 * sf_catalogues_load for a table of LOCALE/LC_MESSAGES/NAME. The files exist only during the call,
 * in a private folder inside `near`, or inside its closest parent that exists, or else in TMPDIR.
 */
sf_catalogues *sf_catalogues_unpack(sf_arena *arena, const sf_file *files, const char *near,
                                    const sf_logger *logger, sf_error *error);

#endif
