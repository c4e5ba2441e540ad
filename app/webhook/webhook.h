/* Each user may name a URL to which their new notes are posted. */
#ifndef SAMPLE_WEBHOOK_H
#define SAMPLE_WEBHOOK_H

#include <sf/sf.h>

extern const sf_module webhook_module;

/* Queues the first row's note, if the user has a webhook. Call it in the note's transaction. */
void webhook_send_note(sf_request *req, const sf_rows *note);

#endif
