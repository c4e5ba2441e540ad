#include "mailer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static bool write_file(const char *path, const char *text)
{
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (file < 0)
        return false;
    bool written = dprintf(file, "%s", text) >= 0 && fsync(file) == 0;
    return close(file) == 0 && written;
}

static bool sync_folder(const char *path)
{
    int folder = open(path, O_RDONLY | O_CLOEXEC);
    if (folder < 0)
        return false;
    bool synced = fsync(folder) == 0;
    return close(folder) == 0 && synced;
}

/* A letter always gets the same name, so that an attempt after a crash makes no second file. */
sf_mail_outcome sf_mail_drop(sf_mail_attempt *attempt)
{
    sf_app *app = attempt->task->app;
    sf_arena *arena = attempt->task->arena;
    const sf_letter *letter = &attempt->letter;

    char stamp[32];
    struct tm utc;
    time_t seconds = (time_t)(letter->queued_at / 1000);
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", gmtime_r(&seconds, &utc));
    const char *name = sf_arena_printf(arena, "%s-%010" PRId64, stamp, letter->number);
    const char *folder = attempt->mailer->folder;
    /* A half-written file stays out of the folder, unless that may be on another file system. */
    const char *partial = sf_arena_printf(arena, "%s/.mail-%s.partial",
                                          *folder == '/' ? folder : sf_app_data_dir(app), name);
    if (*folder != '/')
        folder = sf_arena_printf(arena, "%s/%s", sf_app_data_dir(app), folder);
    const char *path = sf_arena_printf(arena, "%s/%s.eml", folder, name);
    const char *text = sf_mail_compose(arena, attempt->mailer, letter, true);
    if (sf_arena_failed(arena)) {
        sf_fail(&attempt->cause, SF_NO_MEMORY, "out of memory");
        return SF_MAIL_STALLED;
    }

    if ((mkdir(folder, 0700) == 0 || errno == EEXIST) && write_file(partial, text) &&
        rename(partial, path) == 0 && sync_folder(folder)) {
        sf_app_log(app, SF_LOG_INFO, "mail was dropped in %s", path);
        return SF_MAIL_SENT;
    }
    sf_fail(&attempt->cause, SF_UNAVAILABLE, "cannot write %s: %s", path, strerror(errno));
    unlink(partial);
    return SF_MAIL_STALLED;
}
