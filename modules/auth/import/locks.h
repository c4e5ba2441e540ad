/* Which accounts of an import are locked, by the columns that the operator has explained. */
#ifndef SF_AUTH_IMPORT_LOCKS_H
#define SF_AUTH_IMPORT_LOCKS_H

#include "import/sheet.h"

#include <sf/module.h>

/* Returns `is_active` and the columns that the options name, and sets `path`. NULL on failure. */
sf_auth_further_column *sf_auth_import_read_arguments(const sf_task *task, const char **path,
                                                      sf_error *error);

/* Fails if the file lacked a column that the operator said to decide who is locked, or if a
 * column has two meanings. */
sf_status sf_auth_import_expect_columns(const sf_auth_further_column *columns, sf_error *error);

/* Sets `locked` if a cell says so, and never clears it. SF_INVALID for an unclear cell. */
sf_status sf_auth_import_read_lock(const sf_auth_further_column *columns, sf_arena *scratch,
                                   bool *locked, sf_error *error);

#endif
