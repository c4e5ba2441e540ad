#include "mailer.h"

#include "sealed.sql.h"

#include <string.h>
#include <strings.h>

extern const sf_file sf_mail_files[];

/* The app's name, at the host of SF_BASE_URL. */
static void choose_sender(sf_app *app, sf_mailer *mailer)
{
    const char *host = sf_mail_site_host(app);
    const char *address = sf_arena_printf(sf_app_arena(app), "no-reply@%s", host);
    bool named = host[strspn(host, "0123456789.")] && sf_text_is_email(address);
    mailer->from_address = named ? address : "no-reply@localhost";
    mailer->from_name = sf_app_name(app) ? sf_app_name(app) : "";
}

static sf_status read_sender(sf_arena *arena, const char *from, sf_mailer *mailer, sf_error *error)
{
    const char *name = "";
    const char *address = from;
    const char *bracket = strrchr(from, '<');
    if (bracket && from[strlen(from) - 1] == '>') {
        name = sf_text_trim(arena, sf_arena_copy(arena, from, (size_t)(bracket - from)));
        address = sf_text_trim(arena, sf_arena_copy(arena, bracket + 1, strlen(bracket) - 2));
    }
    size_t size = name ? strlen(name) : 0;
    if (size > 1 && name[0] == '"' && name[size - 1] == '"')
        name = sf_arena_copy(arena, name + 1, size - 2);

    if (sf_arena_failed(arena))
        return sf_fail(error, SF_NO_MEMORY, "out of memory");
    if (!name || !address || !sf_text_is_email(address))
        return sf_fail(error, SF_INVALID,
                       "SF_MAIL_FROM is \"%.80s\", but must be an address or Name <address>", from);
    mailer->from_name = name;
    mailer->from_address = address;
    return SF_OK;
}

static sf_status read_folder(const char *path, sf_mailer *mailer, sf_error *error)
{
    size_t slashes = strspn(path, "/");
    if (!path[slashes] || slashes == 2)
        return sf_fail(
            error, SF_INVALID,
            "SF_MAIL_URL must name a folder after \"file:\", such as file:/var/spool/app, "
            "or file:mail for one in the data folder");
    mailer->folder = slashes ? path + slashes - 1 : path;
    return SF_OK;
}

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    sf_mailer *mailer = state;
    const char *from = sf_setting_text(sf_app_settings(app), "SF_MAIL_FROM", NULL);
    const char *url = sf_setting_text(sf_app_settings(app), "SF_MAIL_URL", NULL);

    choose_sender(app, mailer);
    sf_status status = from ? read_sender(sf_app_arena(app), from, mailer, error) : SF_OK;
    if (status != SF_OK)
        return status;
    if (!url && sf_app_production(app)) {
        sf_app_log(app, SF_LOG_WARN, "%s", SF_MAIL_NO_URL ", and offers nothing that needs it");
        return SF_OK;
    }
    if (!url || strncasecmp(url, "file:", strlen("file:")) == 0)
        return read_folder(url ? url + strlen("file:") : "mail", mailer, error);
#ifdef SF_WITH_SMTP
    return sf_smtp_configure(app, url, &mailer->smtp, error);
#else
    return sf_fail(error, SF_INVALID,
                   "SF_MAIL_URL needs SMTP, which this build lacks: install libcurl4-openssl-dev "
                   "and build with -DSF_WITH_SMTP=ON");
#endif
}

const sf_module sf_mail_module = {
    .name = "mail",
    .replaceable = true,
    .files = sf_mail_files,
    .queue = SF_QUEUE(&sf_mail_job),
    .jobs = (const sf_job[]){ { "sf-mail-sweep", "1h", sf_mail_sweep }, { 0 } },
    .sealed =
        (const sf_sealed[]){
            { "queued mail", SQL_FIND_QUEUED_MAIL, SQL_RESEAL_QUEUED_MAIL, "message" }, { 0 } },
    .stateSize = sizeof(sf_mailer),
    .configure = configure,
};
