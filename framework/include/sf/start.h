/* Running the app inside another program, in place of sf_main. */
#ifndef SF_START_H
#define SF_START_H

#include <sf/app.h>

SF_BEGIN_DECLS

/*
 * Starts the app for a program with a `main` of its own: it migrates, listens and runs the jobs,
 * and returns the app, or NULL on failure. Its threads block every signal except those of a crash,
 * and the program's signal handlers stay as they are. Loading translations changes the
 * environment, so no other thread may use that during the call.
 */
SF_MUST_USE sf_app *sf_start(const sf_app_options *options, sf_error *error);

/*
 * Finishes the requests and jobs in flight, then frees an app from sf_start. Takes NULL. Call it
 * from a thread of the program's own, and never from a signal handler.
 */
void sf_stop(sf_app *app);

SF_END_DECLS

#endif
