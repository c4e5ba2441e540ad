/* Keeping an uploaded file. One that is not kept is gone when the request ends. */
#ifndef SF_UPLOAD_H
#define SF_UPLOAD_H

#include <sf/request.h>

SF_BEGIN_DECLS

/*
 * Stores the upload as the file `name` in `folder`, atomically and durably, and replaces any file
 * of that name. It makes the folder if need be. `name` may come from the client, but `folder` must
 * not. Returns NULL, or the finished refusal: 422 for a name that is not safe, 507 for a full disk.
 * A backup holds the file if `folder` is under `sf_app_data_dir`.
 */
SF_MUST_USE sf_response *sf_upload_keep(sf_request *req, const sf_upload *upload,
                                        const char *folder, const char *name);

/*
 * Whether the name is 1 to 255 bytes of UTF-8, with no dot at the start and no slash or control
 * character, and is no Windows path such as `C:\a` or `a\..\b`. False for NULL.
 */
bool sf_file_name_is_safe(const char *name);

SF_END_DECLS

#endif
