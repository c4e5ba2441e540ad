/* test: needs-passkeys */
#include "auth/passkeys/webauthn.h"
#include "fuzz.h"

static const sf_passkey_party party = { .id = "localhost", .origin = "http://localhost" };

static const char *client_data(sf_arena *arena, const char *type)
{
    const char *text =
        sf_json_text(arena, SF_JSON("type", type, "challenge", "YWJj", "origin", party.origin));
    return sf_passkey_encode(arena, text, strlen(text));
}

static void read_both_ways(sf_arena *arena, const char *for_new, const char *for_get,
                           const char *bytes)
{
    sf_passkey_answer answer;
    json_t *made = sf_json_make(
        arena, SF_JSON("response", SF_JSON("clientDataJSON", for_new, "attestationObject", bytes)));
    if (!sf_passkey_read_new(arena, party, made, &answer).fault) {
        REQUIRE(*answer.credential_id && strlen(answer.credential_id) <= 1364);
        REQUIRE(answer.sign_count >= 0 && answer.sign_count <= UINT32_MAX);
        answer.message = answer.signature = (sf_bytes){ bytes, strlen(bytes) };
        REQUIRE(!sf_passkey_is_signed_by(arena, &answer, answer.public_key));
    }

    /* clang-format off */
    json_t *asserted = sf_json_make(arena, SF_JSON("id", bytes, "response", SF_JSON(
        "clientDataJSON", for_get, "authenticatorData", bytes, "signature", bytes)));
    /* clang-format on */
    if (!sf_passkey_read_assertion(arena, party, asserted, &answer).fault)
        REQUIRE(!sf_passkey_is_signed_by(arena, &answer, bytes));
}

/* The input is an attestation object, authenticator data within one or alone, and client data. */
static void fuzz(sf_arena *arena, sf_span input)
{
    const char *for_new = client_data(arena, "webauthn.create");
    const char *for_get = client_data(arena, "webauthn.get");
    const char *bytes = sf_passkey_encode(arena, input.data, input.size);
    read_both_ways(arena, for_new, for_get, bytes);
    read_both_ways(arena, bytes, bytes, bytes);

    sf_buffer object = { .arena = arena };
    sf_buffer_printf(&object, "\241\150authData\131%c%c", (int)(input.size >> 8 & 0xff),
                     (int)(input.size & 0xff));
    sf_buffer_add(&object, input.data, input.size);
    read_both_ways(arena, for_new, for_get, sf_passkey_encode(arena, object.data, object.size));
}
