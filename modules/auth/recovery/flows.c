/* Recovering an account: in one call of the API, or on pages that choose, prove and finish. */
#include "flows/flows.h"
#include "journal.sql.h"
#include "password/password.h"
#include "recovery.sql.h"
#include "recovery/recovery.h"
#include "sessions/agents.h"

/* clang-format off */
#define FORMER_PASSWORD { .name = "formerPassword", .type = SF_PASSWORD, .required = true }
#define NEW_VALUES { .name = "password", .type = SF_PASSWORD }, { .name = "email", .type = SF_EMAIL, .keepSpelling = true }
#define TOKEN_IN_QUERY SF_FIELDS({ .name = "token", .in = SF_QUERY })

/* Under its own prefix, so that a thief at the owner's address cannot spend it by other routes. */
static const sf_limit by_address = SF_AUTH_LIMIT("sf.recover-ip", 20, "1m");

static const sf_auth_fault dead_link = { 400, "invalid_token", SF_MSG("This link is wrong, used or expired.") };
static const sf_auth_fault factor_needed = { 401, "second_factor_needed", SF_MSG("Give the second factor that the account had before this change too.") };
static const sf_auth_fault name_taken = { 409, "email_taken", SF_MSG("Your former email belongs to another account. Please give a new one.") };
/* clang-format on */

static const sf_auth_change recovered = {
    .name = "account-recovered",
    .mailed = true,
    .minor = true,
    .ends = SF_AUTH_ENDS_SESSIONS | SF_AUTH_ENDS_LINKS | SF_AUTH_ENDS_KEYS | SF_AUTH_ENDS_CLIENTS,
};

/* From here on the request sees the account as it stood then. */
static sf_auth_result enter(sf_auth_call *call, sf_auth_past past)
{
    sf_request_put(call->req, &sf_auth_past_slot, past.account ? &past : NULL);
    call->account = sf_auth_user_get(&call->task, past.account);
    if (sf_db_status(call->task.db, NULL) != SF_OK)
        return sf_auth_refuse(SF_AUTH_UNAVAILABLE);
    return call->account.id ? SF_AUTH_DONE
                            : (sf_auth_result){ .cause = SF_AUTH_DEAD_LINK, .fault = &dead_link };
}

static sf_auth_result prove_password(sf_auth_call *call)
{
    const sf_auth_credential *stored = sf_auth_password_of(call);
    const char *hash = sf_auth_recovery_accepts(&call->task, stored->id) ? stored->secret : NULL;
    sf_auth_result result = sf_auth_try_password(call, hash, "formerPassword", "recovery-failed");
    if (result.cause)
        return result.cause == SF_AUTH_WRONG_PASSWORD ? sf_auth_refuse_with(&sf_auth_wrong_proof)
                                                      : result;
    return sf_auth_proved(call,
                          (sf_auth_proof){ &sf_auth_password_method, .credential = stored->id });
}

static sf_auth_result prove_code(sf_auth_call *call)
{
    sf_auth_proof proof = { .method = sf_auth_code_method(call) };
    if (!proof.method || sf_text_is_blank(sf_auth_value(call, "code")))
        return sf_auth_refuse_with(&factor_needed);
    SF_AUTH_TRY(sf_auth_try_code(call, &proof, "recovery-failed"));
    call->challenge = call->outcome.challenge;
    return sf_auth_proved(call, proof);
}

/* An account needs one too if another has taken a way in that it would have got back. */
static bool needs_password(const sf_auth_call *call)
{
    const sf_auth_past *past = sf_auth_past_of(&call->task);
    return call->account.hasPassword ||
           sf_rows_count(
               sf_db_query(call->task.db, SQL_FIND_LOST_CREDENTIAL, past->account, past->change));
}

/* The email that the account will have, or NULL if another account holds it. */
static const char *name_to_restore(const sf_auth_call *call)
{
    const sf_auth_past *past = sf_auth_past_of(&call->task);
    sf_auth_account holder =
        sf_auth_user_find(&call->task, past->new_name ? past->new_name : past->name);
    return holder.id && holder.id != past->account ? NULL
           : past->new_name                        ? holder.name
                                                   : past->name;
}

/* Leaves `hash` alone where no password is needed, or the owner must first name a new address. */
static sf_auth_result hash_new_password(sf_auth_call *call, const char **hash)
{
    const char *password = sf_auth_value(call, "password"), *name = name_to_restore(call);
    if (!name || !needs_password(call))
        return SF_AUTH_DONE;
    if (!password || !*password)
        return sf_auth_blame("password", SF_MSG("This field is required."));
    SF_AUTH_TRY(sf_auth_password_judge(call->req, password, name, "password"));
    sf_status same =
        sf_auth_password_check(&call->task, call->req, sf_auth_password_of(call)->secret, password,
                               call->account.id, NULL);
    if (same == SF_OK)
        return sf_auth_blame("password",
                             SF_MSG("Somebody else may know that password. Choose another one."));
    if (same == SF_INVALID)
        *hash = sf_auth_password_hash(&call->task, call->req, password, call->account.id);
    return sf_auth_refuse(*hash ? SF_AUTH_OK : SF_AUTH_UNAVAILABLE);
}

/* Apps trust an account's email, so the new one must be proved. A taken one is answered alike. */
static sf_auth_result mail_new_address(sf_auth_call *call)
{
    const sf_task *task = &call->task;
    const char *email = sf_auth_value(call, "email");
    if (sf_text_is_blank(email))
        return (sf_auth_result){ .cause = SF_AUTH_NAME_TAKEN, .fault = &name_taken };
    sf_auth_account holder = sf_auth_user_find(task, email);
    const char *link = sf_auth_recovery_link_via(task, sf_auth_past_of(task), holder.name);
    if ((!holder.id || holder.id == call->account.id) &&
        sf_auth_spend_silently(call->req, &sf_auth_signup_mail_limit,
                               sf_auth_mailbox_key(task->arena, email)) &&
        sf_auth_send_mail(task, "mail/recover.txt",
                          sf_auth_link_mail(task->app, email, sf_request_language(call->req)),
                          SF_JSON("link", link), NULL) != SF_OK)
        return sf_auth_refuse(SF_AUTH_UNAVAILABLE);
    return sf_auth_give(call, SF_JSON("linkSent", true));
}

/*
 * The links of this change and of later ones end, so the credentials can forget all that happened
 * from it on. Each earlier moment still reads as it did.
 */
static sf_auth_result restore(sf_auth_call *call, const char *hash)
{
    sf_db *db = call->task.db;
    const sf_auth_past past = *sf_auth_past_of(&call->task);
    SF_AUTH_TRY(sf_auth_begin(call));
    SF_AUTH_TRY(enter(call, sf_auth_recovery_find(&call->task, past.token, past.change)));
    if (call->account.disabled)
        return sf_auth_refuse(SF_AUTH_DISABLED);
    const char *name = name_to_restore(call);
    if (!name)
        return mail_new_address(call);
    if (past.stage != SF_AUTH_PROVED || (!hash && needs_password(call)) ||
        sf_rows_status(sf_db_query(db, SQL_RESTORE_NAME, past.account, name)) != SF_OK)
        return sf_auth_refuse(SF_AUTH_DEAD_CHALLENGE);

    sf_db_query(db, SQL_DROP_LATER_CREDENTIALS, past.account, past.change);
    sf_db_query(db, SQL_RESTORE_CREDENTIALS, past.account, past.change);
    sf_db_query(db, SQL_END_RECOVERY_LINKS, past.account, past.change);
    sf_db_query(db, SQL_CANCEL_DELETION, past.account);
    sf_db_query(db, SQL_END_LINKS_TO, name);

    sf_request_put(call->req, &sf_auth_past_slot, NULL);
    sf_auth_user_unlock(call, NULL);
    call->account = sf_auth_user_get(&call->task, past.account);
    if (hash)
        sf_auth_user_set_password(call, hash, &recovered);
    else
        sf_auth_record(call, &recovered, NULL);
    call->device = sf_auth_new_device(call->req, &call->account);
    SF_AUTH_TRY(sf_auth_commit(call));
    sf_auth_refill_password_budgets(call->req, &call->account);
    return SF_AUTH_DONE;
}

static sf_auth_result recover(sf_auth_call *call)
{
    const char *hash = NULL;
    SF_AUTH_TRY(enter(call, sf_auth_recovery_find(&call->task, sf_auth_value(call, "token"), 0)));
    SF_AUTH_TRY(prove_password(call));
    SF_AUTH_TRY(hash_new_password(call, &hash));
    if (call->outcome.challenge)
        SF_AUTH_TRY(prove_code(call));
    return restore(call, hash);
}

static const sf_auth_flow recover_flow = {
    SF_AUTH_API("POST", "/api/account/recover"),
    .summary = "Put the account back to how it stood before a change, with the notice's token",
    .byAddress = &by_address,
    .fields = SF_FIELDS({ .name = "token", .required = true }, FORMER_PASSWORD, { .name = "code" },
                        NEW_VALUES),
    .run = recover,
    .limits = SF_AUTH_LIMITS(&sf_auth_account_password_limit, &sf_auth_wrong_code_limit,
                             &sf_auth_signup_mail_limit),
    .results = SF_FIELDS({ .name = "linkSent", .type = SF_BOOLEAN }),
};

/* It shows no text that a client chose, since the client may be the thief. */
static sf_response *draw_changes(sf_auth_call *call)
{
    const sf_task *task = &call->task;
    sf_auth_past own = sf_auth_recovery_find(task, sf_auth_value(call, "token"), 0);
    if (!own.account) {
        call->status = 400;
        return NULL;
    }
    sf_auth_past begun = sf_auth_recovery_begun(call->req);
    int64_t chosen = own.new_name && begun.account == own.account ? begun.change : 0;
    sf_rows *rows = sf_db_query(task->db, SQL_LIST_MOMENTS, own.account, own.mailed_to,
                                sf_app_now(task->app) - SF_AUTH_WEEK);
    json_t *changes = sf_json_keep(task->arena, json_array());
    for (size_t i = 0; i < sf_rows_count(rows); i++) {
        sf_auth_agent agent = sf_auth_agent_of(sf_rows_text(rows, i, "agent"));
        int64_t id = sf_rows_int(rows, i, "id");
        /* clang-format off */
        sf_json_push(task->arena, changes, SF_JSON(
            "id", id,
            "chosen", (bool)(id == chosen || sf_rows_count(rows) == 1),
            "event", sf_auth_notice_event(task, sf_rows_text(rows, i, "event")),
            "time", sf_auth_time_text(task->arena, sf_rows_int(rows, i, "at")),
            "address", sf_auth_notice_address(sf_rows_text(rows, i, "address")),
            "browser", agent.browser,
            "system", agent.system));
        /* clang-format on */
    }
    sf_auth_give(call, SF_JSON("live", true, "changes", changes));
    return NULL;
}

/* Someone who is back from the mailbox of a new address need not prove themselves again. */
static sf_auth_result choose(sf_auth_call *call)
{
    sf_auth_past begun = sf_auth_recovery_begun(call->req);
    sf_auth_past past =
        sf_auth_recovery_find(&call->task, sf_auth_value(call, "token"),
                              json_integer_value(json_object_get(call->values, "change")));
    SF_AUTH_TRY(enter(call, past));
    if (begun.change == past.change && begun.stage == SF_AUTH_PROVED)
        past.stage = SF_AUTH_PROVED;
    sf_auth_recovery_keep(call->req, &past);
    return SF_AUTH_DONE;
}

static const sf_auth_flow choose_flow = {
    SF_AUTH_API(NULL, NULL),
    .byAddress = &by_address,
    .countsFailures = true,
    .fields = SF_FIELDS({ .name = "change", .type = SF_INTEGER, .required = true, .min = 1 }),
    .run = choose,
    .page = { SF_AUTH_RECOVER_PAGE, "auth/recover.html", draw_changes, SF_AUTH_PROVE_PAGE,
              .fields = TOKEN_IN_QUERY },
};

static sf_auth_result resume(sf_auth_call *call)
{
    sf_auth_past past = sf_auth_recovery_begun(call->req);
    return past.account ? enter(call, past) : sf_auth_refuse(SF_AUTH_DEAD_CHALLENGE);
}

/* Gives a step's page what all of them show. NULL, with a 400, if the recovery has expired. */
static const sf_auth_past *draw_step(sf_auth_call *call)
{
    if (resume(call).cause) {
        call->status = 400;
        return NULL;
    }
    const sf_auth_past *past = sf_auth_past_of(&call->task);
    sf_auth_give(call, SF_JSON("live", true, "token", past->token, "email", past->name, "time",
                               sf_auth_time_text(call->task.arena, past->at)));
    return past;
}

static bool can_prove_with(const sf_auth_call *call, const sf_auth_method *method)
{
    const sf_auth_credential *each =
        sf_auth_credentials(&call->task, call->account.id, method->name);
    while (each->id && !sf_auth_recovery_accepts(&call->task, each->id))
        each++;
    return method->wayIn && each->id;
}

static sf_response *draw_prove(sf_auth_call *call)
{
    const sf_auth_past *past = draw_step(call);
    if (!past || past->stage == SF_AUTH_PROVED)
        return past ? sf_auth_go(call, SF_AUTH_FINISH_PAGE, NULL) : NULL;

    bool password = can_prove_with(call, &sf_auth_password_method), other = false;
    for (const sf_auth_method **each = sf_auth_state_of(call->task.app)->methods; *each; each++)
        other |= *each != &sf_auth_password_method && can_prove_with(call, *each);

    /* The parts are drawn as for a stranger, and `noMail` hides those that mail a link. */
    call->account = (sf_auth_account){ 0 };
    if (other)
        sf_auth_give_parts(call, SF_AUTH_ON_SIGN_IN, "signIn");
    sf_auth_give(call, SF_JSON("askPassword", password, "noProof", (bool)(!password && !other),
                               "noMail", true));
    return NULL;
}

static sf_auth_result prove(sf_auth_call *call)
{
    SF_AUTH_TRY(resume(call));
    return prove_password(call);
}

static const sf_auth_flow prove_flow = {
    SF_AUTH_API(NULL, NULL),
    .byAddress = &by_address,
    .fields = SF_FIELDS(FORMER_PASSWORD),
    .run = prove,
    .limits = SF_AUTH_LIMITS(&sf_auth_account_password_limit),
    .page = { SF_AUTH_PROVE_PAGE, "auth/recover-prove.html", .draw = draw_prove },
};

static sf_response *draw_finish(sf_auth_call *call)
{
    const sf_auth_past *past = draw_step(call);
    if (!past || past->stage != SF_AUTH_PROVED)
        return past ? sf_auth_go(call, SF_AUTH_PROVE_PAGE, NULL) : NULL;
    sf_auth_give(call,
                 SF_JSON("restored", name_to_restore(call), "askPassword", needs_password(call)));
    return NULL;
}

static sf_auth_result finish(sf_auth_call *call)
{
    const char *hash = NULL;
    SF_AUTH_TRY(resume(call));
    if (sf_auth_past_of(&call->task)->stage != SF_AUTH_PROVED)
        return sf_auth_refuse(SF_AUTH_DEAD_CHALLENGE);
    SF_AUTH_TRY(hash_new_password(call, &hash));
    return restore(call, hash);
}

static sf_response *answer_finish(sf_auth_call *call, sf_auth_result result)
{
    if (result.cause)
        return NULL;
    if (json_object_get(call->outcome.values, "linkSent"))
        return sf_auth_go(call, SF_AUTH_FINISH_PAGE, "linkSent");
    sf_auth_recovery_keep(call->req, NULL);
    sf_auth_keep_name(call->req, call->account.name);
    return sf_auth_go(call, "/login?next=%2Faccount", "recovered");
}

static const sf_auth_flow finish_flow = {
    SF_AUTH_API(NULL, NULL),
    .byAddress = &by_address,
    .fields = SF_FIELDS(NEW_VALUES),
    .run = finish,
    .limits = SF_AUTH_LIMITS(&sf_auth_signup_mail_limit),
    .page = { SF_AUTH_FINISH_PAGE, "auth/recover-finish.html", draw_finish,
              .answer = answer_finish },
};

static sf_auth_result cancel(sf_auth_call *call)
{
    sf_request_put(call->req, &sf_auth_past_slot, NULL);
    sf_auth_recovery_keep(call->req, NULL);
    return SF_AUTH_DONE;
}

static const sf_auth_flow cancel_flow = {
    SF_AUTH_API(NULL, NULL),
    .run = cancel,
    .page = { SF_AUTH_RECOVER_PAGE "/cancel", .then = "/login" },
};

const sf_auth_extension sf_auth_recovery_routes = { .routes = SF_AUTH_FLOWS(&recover_flow) };

const sf_auth_extension sf_auth_recovery_pages = {
    .pages = SF_AUTH_FLOWS(&choose_flow, &prove_flow, &finish_flow, &cancel_flow),
};
