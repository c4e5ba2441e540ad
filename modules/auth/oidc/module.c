/* The module, and the identities that an account has linked. */
#include "providers.h"

#include <sf/oauth.h>
#include <string.h>

static const sf_auth_fault no_identity = { 404, NULL, SF_MSG("There is no such linked account.") };

static const sf_auth_credential *identities_of(const sf_task *task, int64_t account)
{
    return sf_auth_credentials(task, account, "oidc");
}

/* An identity at a provider that the settings do not name is no way in. */
static bool held_by(const sf_task *task, const sf_auth_account *account)
{
    const sf_auth_credential *each = identities_of(task, account->id);
    while (each->id && !sf_oidc_provider_of(task->app, each->detail))
        each++;
    return each->id;
}

/*
 * A credential's `detail` is the issuer, and its `handle` is that, a space and the subject. `label`
 * is the email that the provider gave, which is only ever shown.
 */
const sf_auth_method sf_oidc_method = {
    .name = "oidc",
    .wayIn = true,
    .heldBy = held_by,
    .title = SF_MSG("Linked account"),
    .added = { .name = "identity-linked", .mailed = true },
    .removed = { .name = "identity-unlinked", .mailed = true },
};

bool sf_oidc_has_linked(const sf_auth_call *call, const sf_oidc_provider *provider)
{
    const sf_auth_credential *each = identities_of(&call->task, call->account.id);
    while (each->id && strcmp(each->detail, provider->issuer) != 0)
        each++;
    return each->id;
}

static sf_auth_result list_providers(sf_auth_call *call)
{
    json_t *providers = sf_json_keep(call->task.arena, json_array());
    for (const sf_oidc_provider *each = sf_oidc_providers(call->task.app); each; each = each->next)
        sf_json_push(call->task.arena, providers,
                     SF_JSON("name", each->name, "label", each->label));
    return sf_auth_give(call, SF_JSON("providers", providers));
}

static const sf_auth_flow providers_flow = {
    SF_AUTH_API("GET", "/api/oidc"),
    .summary = "List the providers that one can sign in with",
    .run = list_providers,
    .results = SF_FIELDS(
        { "providers", SF_OBJECT, .required = true, .many = true,
          .fields = SF_FIELDS({ "name", .required = true }, { "label", .required = true }) }),
};

/* For an issuer that the settings do not name, `provider` is null and `label` is the issuer. */
static json_t *describe(const sf_task *task, const sf_auth_credential *identity)
{
    const sf_oidc_provider *provider = sf_oidc_provider_of(task->app, identity->detail);
    /* clang-format off */
    return sf_json_make(task->arena, SF_JSON(
        "id", identity->publicId,
        "provider", provider ? provider->name : NULL,
        "label", provider ? provider->label : identity->detail,
        "issuer", identity->detail,
        "subject", identity->handle + strlen(identity->detail) + 1,
        "email", identity->label,
        "createdAt", identity->addedAt));
    /* clang-format on */
}

static json_t *describe_all(const sf_auth_call *call)
{
    json_t *all = sf_json_keep(call->task.arena, json_array());
    for (const sf_auth_credential *each =
             call->account.id ? identities_of(&call->task, call->account.id) : NULL;
         each && each->id; each++)
        sf_json_push(call->task.arena, all, SF_DATA(describe(&call->task, each)));
    return all;
}

static sf_auth_result list_identities(sf_auth_call *call)
{
    return sf_auth_give(call, SF_JSON("identities", describe_all(call)));
}

static const sf_auth_flow identities_flow = {
    SF_AUTH_API("GET", "/api/identities"),
    .summary = "List your linked accounts at providers",
    .guard = SF_AUTH_SESSION,
    .run = list_identities,
    .results = SF_FIELDS(
        { "identities", SF_OBJECT, .required = true, .many = true,
          .fields = SF_FIELDS(
              { "id", .required = true }, { "provider", .required = true, .nullable = true },
              { "label", .required = true }, { "issuer", .required = true },
              { "subject", .required = true }, { "email", .required = true, .nullable = true },
              { "createdAt", SF_INTEGER, .required = true }) }),
};

static const sf_auth_credential *chosen_identity(const sf_auth_call *call)
{
    const sf_auth_credential *each = identities_of(&call->task, call->account.id);
    while (each->id && !sf_secret_equal(each->publicId, sf_auth_value(call, "id")))
        each++;
    return each;
}

static sf_auth_result unlink_identity(sf_auth_call *call)
{
    const sf_auth_credential *identity = chosen_identity(call);
    return identity->id
               ? sf_auth_remove_credential(call, &sf_oidc_method, identity->id, identity->detail)
               : sf_auth_refuse_with(&no_identity);
}

static sf_response *draw_unlink(sf_auth_call *call)
{
    const sf_auth_credential *identity = chosen_identity(call);
    if (!identity->id)
        return sf_auth_go(call, "/account", "gone");
    sf_auth_give(call, SF_DATA(describe(&call->task, identity)));
    return sf_auth_refusal(call->req, sf_auth_vet_removal(call, &sf_oidc_method));
}

static const sf_auth_flow unlink_flow = {
    SF_AUTH_API("POST", "/api/identities/:id/unlink"),
    .summary = "Unlink an account at a provider",
    .guard = SF_AUTH_PASSWORD,
    .fields = SF_FIELDS({ .name = "id", .required = true }),
    .run = unlink_identity,
    .page = { "/account/identities/:id/unlink", "auth/oidc-unlink.html", draw_unlink,
              "/account#oidc", .notice = "identityUnlinked" },
};

static void draw_part(sf_auth_call *call)
{
    json_t *linked = describe_all(call), *others = sf_json_keep(call->task.arena, json_array());
    for (const sf_oidc_provider *each = sf_oidc_providers(call->task.app); each; each = each->next)
        if (!call->account.id || !sf_oidc_has_linked(call, each))
            sf_json_push(call->task.arena, others,
                         SF_JSON("provider", each->name, "label", each->label));
    if (json_array_size(linked) || json_array_size(others))
        sf_auth_give(call,
                     SF_JSON("methods", SF_JSON(sf_oidc_method.name,
                                                SF_JSON("linked", linked, "unlinked", others))));
}

static const sf_auth_extension extension = {
    .method = &sf_oidc_method,
    .routes = SF_AUTH_FLOWS(&providers_flow, &identities_flow, &unlink_flow),
    .pages = SF_AUTH_FLOWS(&unlink_flow),
    .parts =
        (const sf_auth_part[]){ { SF_AUTH_ON_SIGN_IN, "auth/slots/login-oidc.html", draw_part },
                                { SF_AUTH_ON_CONFIRM, "auth/slots/confirm-oidc.html", draw_part },
                                { SF_AUTH_ON_ACCOUNT, "auth/slots/account-oidc.html", draw_part },
                                { 0 } },
};

extern const sf_file sf_auth_oidc_files[];

const sf_module sf_auth_oidc_module = {
    .name = "sf-auth-oidc",
    .replaceable = true,
    .needs = (const sf_module *const[]){ &sf_auth_pages_module, &sf_fetch_module, NULL },
    .auth = SF_AUTH_EXTEND(&extension, &sf_oidc_visits, &sf_oidc_confirm_link),
    .files = sf_auth_oidc_files,
    .stateSize = sizeof(sf_oidc_provider *),
    .configure = sf_oidc_providers_configure,
};
