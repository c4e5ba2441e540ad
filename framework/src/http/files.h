/* What files on disk and embedded ones share. */
#ifndef SF_HTTP_FILES_H
#define SF_HTTP_FILES_H

/* The Content-Type for a file's extension. Never NULL. */
const char *sf_media_type(const char *path);

#endif
