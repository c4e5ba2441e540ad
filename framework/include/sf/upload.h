/*
 * Keeping an uploaded file. Until it is kept, a file waits in SF_UPLOAD_DIR, and it is gone when
 * its request ends. It has no name there, so it also goes if the process is killed. Where that
 * cannot be done, on NFS or on Linux before 6.10 without /proc, it has a hidden name, and the next
 * start removes it.
 *
 * Uploads leave room on the disk for the database. One that does not fit in the rest gets a 507
 * with the code `disk_full`.
 */
#ifndef SF_UPLOAD_H
#define SF_UPLOAD_H

#include <sf/request.h>

SF_BEGIN_DECLS

/*
 * Stores the upload as the file `name` in `folder`, which only the app's system user can read. It
 * replaces any file of that name in one step, and survives a power cut once the call has succeeded.
 * Returns NULL, or the finished refusal: 422 for a name that is not safe, 507 for a full disk.
 *
 * `name` may come from the client, but `folder` must not. The folder is made if need be, and must
 * be on the file system of SF_UPLOAD_DIR. A backup holds it if it is under sf_app_data_dir. Keep a
 * file before you commit the row or add the job that names it, and delete it after the row, so that
 * neither a job nor a backup finds it missing. Share the folder between hosts.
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
