/* The sample app, as main() and the tests start it. */
#ifndef SAMPLE_H
#define SAMPLE_H

#include <sf/sf.h>

/* Sign-in, its pages and sample_module. */
extern const sf_app_options sample_options;

/* The sample's own routes, tables and templates. It brings in sf_auth_module. */
extern const sf_module sample_module;

#endif
