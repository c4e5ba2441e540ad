/* Checking text that came from outside. */
#ifndef SF_I18N_TEXT_H
#define SF_I18N_TEXT_H

#include "base/span.h"
#include <sf/text.h>

/* Whether the bytes are UTF-8 with no NUL. */
bool sf_text_is_valid(sf_span bytes);

#endif
