/* A flash travels in a cookie, as "name" or "name:text". In a query it would outlive a reload. */
#include "http/response.h"
#include "json/json.h"

#define FLASH_COOKIE "sf_notice"

enum { FLASH_SECONDS = 60 };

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

void sf_flash_show(sf_request *req, json_t *data)
{
    const char *value = sf_request_cookie(req, FLASH_COOKIE);
    const char *name = name_in(req, value);
    if (!name)
        return;
    const char *text = strchr(value, ':');
    json_t *flash = sf_json_make(req->arena, text ? SF_JSON(name, text + 1) : SF_JSON(name, true));
    sf_json_set(req->arena, data, "flash", json_incref(flash));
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
