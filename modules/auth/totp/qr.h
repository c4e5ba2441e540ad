/* QR codes. */
#ifndef SF_AUTH_QR_H
#define SF_AUTH_QR_H

#include <sf/arena.h>

/* The text as an <svg> element, black on white. NULL if it is too long, or on failure. */
const char *sf_auth_qr_svg(sf_arena *arena, const char *text);

#endif
