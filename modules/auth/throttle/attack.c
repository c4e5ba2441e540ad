#include "throttle/attack.h"

#include "state.h"

void sf_auth_attack_note_failure(sf_app *app)
{
    sf_auth_state_of(app)->attack.failures++;
}
