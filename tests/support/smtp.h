/* A real mail server on loopback: smtp_server.py, which says what it does. */
#ifndef SUPPORT_SMTP_H
#define SUPPORT_SMTP_H

#include "support/process.h"

/* Skips the test program without Debian's python3-aiosmtpd. `certificate` may be NULL. */
test_process *smtp_start(int port, const char *mode, const char *certificate);

#endif
