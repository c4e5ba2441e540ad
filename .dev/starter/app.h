#ifndef APP_H
#define APP_H

#include <sf/auth.h>

extern const sf_app_options app_options;

#endif
