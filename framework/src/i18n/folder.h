/* Finding a program's compiled catalogues: FOLDER/LOCALE/LC_MESSAGES/DOMAIN.mo. */
#ifndef SF_I18N_FOLDER_H
#define SF_I18N_FOLDER_H

#include <sf/arena.h>
#include <sf/error.h>

typedef struct sf_catalogue_file {
    const char *locale; /* "pt_BR" */
    const char *tag;    /* "pt-BR" */
    const char *domain;
} sf_catalogue_file;

typedef struct sf_catalogue_folder {
    const char *path;         /* absolute */
    sf_catalogue_file *files; /* the framework's come last */
    size_t count;
} sf_catalogue_folder;

/*
 * Lists the folder `path`, which must exist. With NULL it lists ../share/PROGRAM/locale from the
 * program's own folder, where it is installed, or else locale/ beside it, where it is built.
 */
sf_status sf_catalogue_folder_read(sf_arena *arena, const char *path, sf_catalogue_folder *folder,
                                   sf_error *error);

#endif
