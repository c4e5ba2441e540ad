/*
 * Running the app inside another program, in place of sf_main. The program may start and stop it as
 * often as it likes. The options' `settings` and `log` keep it apart from the environment and
 * standard error, and the program's own threads reach its database through sf_app_run_task.
 *
 * ```c
 * #include <signal.h>
 *
 * // Call it before the program starts a thread.
 * static bool serve_until_sigterm(const sf_app_options *options, sf_error *error)
 * {
 *     sigset_t signals;
 *     sigemptyset(&signals);
 *     sigaddset(&signals, SIGTERM);
 *     pthread_sigmask(SIG_BLOCK, &signals, NULL);
 *
 *     sf_app *app = sf_start(options, error);
 *     if (!app)
 *         return false;
 *     int received;
 *     sigwait(&signals, &received);
 *     sf_stop(app);
 *     return true;
 * }
 * ```
 */
#ifndef SF_START_H
#define SF_START_H

#include <sf/app.h>

SF_BEGIN_DECLS

/*
 * Starts the app for a program with a `main` of its own: it migrates, listens and runs the jobs,
 * and returns the app, or NULL on failure. Its threads block every signal except those of a crash.
 * Unlike sf_main, it reports no crashes and does not raise the limit on descriptors. Nor does it
 * tune malloc or empty SQLite's caches, so less memory goes back after a burst.
 *
 * The program's signal handlers, its locale and the settings of its libraries stay as they are, but
 * for these changes, which the libraries leave no way round:
 *
 * - gettext finds a language only through the environment. So LOCPATH is set during the call, and
 *   no other thread may use the environment meanwhile. LANGUAGE is unset for good, since it would
 *   override each request's language, and the app's text domains are bound.
 * - CivetWeb ignores SIGPIPE as it starts, and the program's handler is then put back.
 * - In a static program, OpenSSL and the lookup of hosts are kept from loading shared libraries.
 *
 * Libraries such as libcurl and OpenSSL are loaded at their first use, and stay after sf_stop. So a
 * program that calls chroot later, or forbids opening files, needs a build with
 * -DSF_WITH_DLOPEN=OFF. Call sf_stop before exit, not from atexit: OpenSSL may have ended by then.
 */
SF_MUST_USE sf_app *sf_start(const sf_app_options *options, sf_error *error)
    SF_VERSIONED_(sf_start);

/*
 * Finishes the requests and jobs in flight, then frees an app from sf_start. Takes NULL. Call it
 * from a thread of the program's own, and never from a signal handler.
 */
void sf_stop(sf_app *app);

SF_END_DECLS

#endif
