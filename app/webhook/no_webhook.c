/* Takes the place of webhook.c in a build without outgoing HTTP. */
#include "webhook.h"

const sf_module webhook_module = { .name = "sample-webhook" };

void webhook_send_note(sf_request *req, const sf_rows *note)
{
    (void)req, (void)note;
}
