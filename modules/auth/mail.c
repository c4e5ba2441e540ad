/* The mail that sign-in sends, whether a link or a notice. */
#include "accounts/accounts.h"

#include <string.h>

bool sf_auth_can_mail(const sf_app *app)
{
    return sf_mail_available(app) && !sf_auth_state_of(app)->usernames;
}

sf_status sf_auth_send_mail(const sf_task *task, const char *template, sf_mail mail, sf_data data,
                            sf_error *error)
{
    json_t *all =
        sf_json_make(task->arena, SF_JSON("app", sf_app_name(task->app), "email", mail.to));
    if (json_object_update(all, sf_json_make(task->arena, data)) != 0)
        return sf_fail(error, SF_NO_MEMORY, "out of memory");
    sf_buffer text = { .arena = task->arena };
    sf_status status = sf_app_render(task->app, &text, template, mail.language, all, error);
    if (status != SF_OK)
        return status;

    const char *whole = sf_buffer_text(&text);
    size_t subject_size = strcspn(whole, "\r\n");
    mail.subject = sf_text_trim(task->arena, sf_arena_copy(task->arena, whole, subject_size));
    mail.body = whole + subject_size + strspn(whole + subject_size, "\r\n");
    if (sf_arena_failed(task->arena))
        return sf_fail(error, SF_NO_MEMORY, "out of memory");
    return sf_mail_send(task->app, task->db, &mail, error);
}
