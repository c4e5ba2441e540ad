/* Takes the place of webhook.c in a build without outgoing HTTP. */
#include "webhook.h"

/* Under the real module's name it would refuse a database that has that module's migrations. */
const sf_module webhook_module = { .name = "sample-no-webhook" };

void webhook_send_note(sf_request *req, const sf_rows *note)
{
    (void)req, (void)note;
}
