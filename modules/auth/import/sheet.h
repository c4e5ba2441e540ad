/* Reads the CSV of an import, as a database or a spreadsheet saves it. */
#ifndef SF_AUTH_IMPORT_SHEET_H
#define SF_AUTH_IMPORT_SHEET_H

#include <sf/arena.h>
#include <sf/error.h>
#include <stdio.h>

typedef enum sf_auth_column {
    SF_AUTH_NAME_COLUMN,
    SF_AUTH_HASH_COLUMN,
    SF_AUTH_FEATURES_COLUMN,
    SF_AUTH_COLUMNS
} sf_auth_column;

/* What a column beyond those three means. */
typedef enum sf_auth_meaning {
    SF_AUTH_MEANS_NOTHING,
    SF_AUTH_MEANS_LOCKED,
    SF_AUTH_MEANS_ACTIVE
} sf_auth_meaning;

typedef struct sf_auth_further_column {
    const char *name;
    sf_auth_meaning meaning;
    size_t place;     /* from 1; 0 if the file lacks it */
    const char *cell; /* of the row that is being visited */
} sf_auth_further_column;

typedef struct sf_auth_sheet_row {
    size_t line;                        /* on which it starts, from 1 */
    const char *cells[SF_AUTH_COLUMNS]; /* any bytes but NUL; "" for a missing one */
    bool too_wide;                      /* it has something beyond the header's last column */
} sf_auth_sheet_row;

/* The row and `scratch` last until this returns. A failure ends the reading. */
typedef sf_status sf_auth_sheet_visitor(const sf_auth_sheet_row *row, sf_arena *scratch, void *data,
                                        sf_error *error);

/*
 * Visits each row below the header that is not blank. SF_INVALID for a file that is no such CSV, or
 * has a column that is neither one of the three nor among `further`, which ends in one with no
 * name.
 */
sf_status sf_auth_sheet_read(FILE *file, const char *name_column, sf_auth_further_column *further,
                             sf_auth_sheet_visitor *visit, void *data, sf_error *error);

#endif
