/* What most tests need. */
#ifndef SUPPORT_SUPPORT_H
#define SUPPORT_SUPPORT_H

#include "support/http.h"
#include "support/process.h"
#include "support/scratch.h"
#include "support/server.h"

#include <sf/testing.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

#define ADA "ada@example.com"
#define PASSWORD "harbour lantern gravel"
#define RIGHT_LOGIN "email=" ADA "&password=" PASSWORD
#define WRONG_LOGIN "email=" ADA "&password=wrong"

#endif
