/*
 * What a response leaves for a later page travels in cookies, since in a query it would outlive a
 * reload. A flash is "name" or "name:text", and a wait is "END LANGUAGE PATH".
 */
#include "forms/forms.h"
#include "i18n/text.h"
#include "json/json.h"

#define FLASH_COOKIE "sf_notice"
#define SAVED_COOKIE "sf_saved"
#define WAIT_COOKIE "sf_wait"

enum { FLASH_SECONDS = 60, LONGEST_PATH = 500 };

void sf_reply_flash(sf_request *req, const char *name, const char *text)
{
    if (!sf_is_token(name)) {
        sf_request_mistake(req, "a flash needs one word as its name");
        return;
    }
    const char *value = text ? sf_arena_printf(req->arena, "%s:%s", name, text) : name;
    sf_reply_cookie(req,
                    &(sf_cookie){ .name = FLASH_COOKIE, .value = value, .maxAge = FLASH_SECONDS });
    req->answer->flashed = true;
}

static const char *name_in(sf_request *req, const char *value)
{
    return value ? sf_arena_copy(req->arena, value, strcspn(value, ":")) : NULL;
}

const char *sf_request_flash(sf_request *req)
{
    return name_in(req, sf_request_cookie(req, FLASH_COOKIE));
}

void sf_flash_show(sf_request *req, json_t *own)
{
    const char *value = sf_request_cookie(req, FLASH_COOKIE);
    const char *name = name_in(req, value);
    if (!name)
        return;
    const char *text = strchr(value, ':');
    json_t *flash = sf_json_make(req->arena, text ? SF_JSON(name, text + 1) : SF_JSON(name, true));
    sf_json_set(req->arena, own, "flash", json_incref(flash));
    if (!req->answer->flashed)
        sf_reply_cookie(req, &(sf_cookie){ .name = FLASH_COOKIE });
}

void sf_flash_withhold_text(sf_request *req)
{
    sf_headers *headers = &req->answer->headers;
    const char *start = sf_arena_printf(req->arena, "%s=", sf_cookie_name(req, FLASH_COOKIE));
    size_t kept = 0;
    for (size_t i = 0; i < headers->count; i++) {
        const char *value = headers->items[i].value;
        if (strncmp(value, start, strlen(start)) != 0 || !strstr(value, "%3A"))
            headers->items[kept++] = headers->items[i];
    }
    headers->count = kept;
}

void sf_flash_note_saved(sf_request *req)
{
    sf_reply_cookie(req,
                    &(sf_cookie){ .name = SAVED_COOKIE, .value = "1", .maxAge = FLASH_SECONDS });
}

void sf_flash_show_saved(sf_request *req, json_t *own, bool error_page)
{
    if (!sf_request_cookie(req, SAVED_COOKIE))
        return;
    int status = error_page ? req->answer->refusal->status : 200;
    if (sf_method_is_safe(req->in->method) && (status == 429 || status >= 500))
        sf_json_set(req->arena, own, "saved", json_true());
    else
        sf_reply_cookie(req, &(sf_cookie){ .name = SAVED_COOKIE });
}

static void note_wait(sf_request *req, int64_t now, int64_t seconds)
{
    const char *value = sf_arena_printf(req->arena, "%lld %s %s", (long long)now + seconds,
                                        sf_request_language(req), req->in->path);
    if (strlen(req->in->path) <= LONGEST_PATH && sf_text_is_valid(sf_span_of(value)))
        sf_reply_cookie(req,
                        &(sf_cookie){ .name = WAIT_COOKIE, .value = value, .maxAge = seconds });
}

void sf_flash_carry_wait(sf_request *req, json_t *data)
{
    const sf_response *refusal = req->answer->refusal;
    int64_t now = sf_app_now(req->site->app) / 1000, end;
    if (refusal && refusal->retry_after) {
        note_wait(req, now, refusal->retry_after);
        return;
    }
    sf_span path = sf_span_of(sf_request_cookie(req, WAIT_COOKIE));
    if (!sf_span_to_int(sf_span_cut(&path, ' '), &end) || end <= now)
        return;
    bool switched = !sf_span_is(sf_span_cut(&path, ' '), sf_request_language(req));
    if (!sf_span_equal(path, sf_span_of(req->in->path)))
        return;
    if (refusal || !(switched || req->form->switching)) {
        sf_reply_cookie(req, &(sf_cookie){ .name = WAIT_COOKIE });
        return;
    }
    sf_json_set(req->arena, data, "error",
                json_string(sf_translate(req, "Too many requests. Please try again later.")));
    sf_json_set(req->arena, data, "wait", json_string(sf_page_wait(req, end - now)));
    note_wait(req, now, end - now);
}
