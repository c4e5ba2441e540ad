#include "letters.h"

#include <string.h>

static const sf_auth_fault no_mail = {
    409, "mail_unavailable",
    SF_MSG("This site cannot send email, which this needs. Please contact the people who run it.")
};

sf_auth_result sf_auth_require_mail(sf_request *req)
{
    return sf_mail_available(sf_request_app(req)) ? SF_AUTH_DONE : sf_auth_refuse(&no_mail);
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
