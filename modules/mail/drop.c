/* Mail as files in a folder. */
#include "mailer.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The folder may hold other programs' files too, and only these are ours. */
#define DIGITS "[0-9][0-9]"
#define NAME                                                                                       \
    DIGITS DIGITS DIGITS DIGITS "-" DIGITS DIGITS DIGITS "-" DIGITS DIGITS DIGITS DIGITS DIGITS "*"

enum { HOUR_SECONDS = 3600, KEPT_SECONDS = 30 * 24 * HOUR_SECONDS };

static const char *folder_of(const sf_task *task, const char *folder)
{
    return *folder == '/'
               ? folder
               : sf_arena_printf(task->arena, "%s/%s", sf_app_data_dir(task->app), folder);
}

/* A half-written file stays out of the folder, unless that may be on another file system. */
static const char *folder_of_partials(const sf_task *task, const char *folder)
{
    return *folder == '/' ? folder : sf_app_data_dir(task->app);
}

/* The file is dated by the app's clock, as the sweep is. */
static bool write_file(const char *path, const char *text, int64_t now)
{
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (file < 0)
        return false;
    bool written = dprintf(file, "%s", text) >= 0;
    futimens(file, (struct timespec[]){ { .tv_nsec = UTIME_OMIT },
                                        { (time_t)(now / 1000), (long)(now % 1000) * 1000000 } });
    written = written && fsync(file) == 0;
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
    const char *folder = folder_of(attempt->task, attempt->mailer->folder);
    const char *partial =
        sf_arena_printf(arena, "%s/.mail-%s.partial",
                        folder_of_partials(attempt->task, attempt->mailer->folder), name);
    const char *path = sf_arena_printf(arena, "%s/%s.eml", folder, name);
    const char *text = sf_mail_compose(arena, attempt->mailer, letter, true);
    if (sf_arena_failed(arena)) {
        sf_fail(&attempt->cause, SF_NO_MEMORY, "out of memory");
        return SF_MAIL_STALLED;
    }

    if ((mkdir(folder, 0700) == 0 || errno == EEXIST) &&
        write_file(partial, text, sf_app_now(app)) && rename(partial, path) == 0 &&
        sync_folder(folder)) {
        sf_app_log(app, SF_LOG_INFO, "mail was dropped in %s", path);
        return SF_MAIL_SENT;
    }
    sf_fail(&attempt->cause, SF_UNAVAILABLE, "cannot write %s: %s", path, strerror(errno));
    unlink(partial);
    return SF_MAIL_STALLED;
}

bool sf_mail_same_address(sf_arena *arena, const char *a, const char *b)
{
    a = a ? sf_text_canonical(arena, a) : NULL;
    b = b ? sf_text_canonical(arena, b) : NULL;
    return a && b && strcmp(sf_text_email_unicode(arena, a), sf_text_email_unicode(arena, b)) == 0;
}

static bool is_to(int folder, const char *name, const char *address)
{
    char head[4096] = "";
    int file = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0)
        return false;
    char *to = read(file, head, sizeof head - 1) > 0 ? strstr(head, "\r\nTo: ") : NULL;
    close(file);
    sf_arena *arena = to ? sf_arena_new() : NULL;
    if (!arena)
        return false;
    to += strlen("\r\nTo: ");
    to[strcspn(to, "\r")] = '\0';
    bool same = sf_mail_same_address(arena, to, address);
    sf_arena_free(arena);
    return same;
}

/* Removes the files that are to `address`, or without one those that are `age` seconds old. */
static sf_status remove_in(const sf_task *task, const char *path, const char *pattern,
                           const char *address, int age, sf_error *error)
{
    DIR *folder = opendir(path);
    int cause = folder || errno == ENOENT || errno == ENOTDIR ? 0 : errno;
    int64_t before = sf_app_cutoff(task->app, age * INT64_C(1000)) / 1000;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        struct stat facts;
        if (fnmatch(pattern, name, 0) != 0 ||
            fstatat(dirfd(folder), name, &facts, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(facts.st_mode))
            continue;
        bool goes = address ? is_to(dirfd(folder), name, address) : facts.st_mtime <= before;
        if (goes && unlinkat(dirfd(folder), name, 0) != 0 && errno != ENOENT)
            cause = errno;
    }
    if (folder)
        closedir(folder);
    return cause
               ? sf_fail(error, SF_FAILED, "cannot remove mail from %s: %s", path, strerror(cause))
               : SF_OK;
}

/* An app that has moved to SMTP may still have what it dropped before, in the usual folder. */
sf_status sf_mail_remove_dropped(const sf_task *task, const char *address, sf_error *error)
{
    const sf_mailer *mailer = sf_app_state(task->app, &sf_mail_module);
    sf_status status = SF_OK;
    for (const char *const *folder = SF_NAMES(
             "mail", mailer->folder && strcmp(mailer->folder, "mail") != 0 ? mailer->folder : NULL);
         *folder && status == SF_OK; folder++) {
        status =
            remove_in(task, folder_of(task, *folder), NAME ".eml", address, KEPT_SECONDS, error);
        if (status == SF_OK)
            status = remove_in(task, folder_of_partials(task, *folder), ".mail-" NAME ".partial",
                               address, HOUR_SECONDS, error);
    }
    return status;
}

sf_status sf_mail_sweep(const sf_task *task, sf_error *error)
{
    return sf_mail_remove_dropped(task, NULL, error);
}
