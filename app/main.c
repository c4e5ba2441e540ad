/*
 * The sample app. `./dev run` serves it on http://127.0.0.1:8080, and adds a demo user whose
 * password it prints once. `build/sf-app user reset-link demo@example.com` prints a link that sets
 * another. All its data and mail are in .data/, so delete that to start afresh.
 *
 *     curl -c jar localhost:8080/api/login -d email=demo@example.com -d password=PASSWORD
 *     curl -b jar localhost:8080/api/notes --json '{"title": "Shopping", "body": "Bread"}'
 *     curl -b jar -T README.md localhost:8080/api/files/
 *     curl -b jar -r 0-99 localhost:8080/api/files/README.md
 *     curl -b jar -N localhost:8080/api/events
 *
 * With SF_SIGNUP=open visitors can sign up. With SF_SETUP_CODE there is no demo user, and the home
 * page leads to the first run. `build/sf-app user grant EMAIL admin` opens /admin/users.
 *
 * All but main() is a library, so that tests can run it in their process. sample.c lists the
 * routes, and each file in routes/ shows one thing:
 *
 *     api/ping.c, api/reports.c   a fixed window, and smooth refill
 *     api/summaries.c             charging after the work
 *     api/exports.c               a streamed query, a cap in flight, and a limit enforced by hand
 *     api/notes_*.c               fields, SQL, paging, ETags, and the limit of middleware/
 *     api/files_*.c               uploads within a quota, and ranges; files.c has what they share
 *     api/events.c                server-sent events, which static/notes.js shows
 *     api/admin_users.c           requireFeatures
 *     pages/notes_*.c             forms that keep their text, and show a conflict between two tabs
 *     pages/files.c               a form that uploads to disk
 *     pages/home.c                a page that shares a limit with the API
 *     pages/language.c            the `locale` cookie
 *
 * webhook/ is a module with a queued job, and deploy/ has files for systemd and nginx. Uploads are
 * kept in files/ in the data folder, up to SAMPLE_FILE_QUOTA bytes for each user, or 10 GiB. The
 * translations in locales/ are model-made.
 */
#include "sample.h"

int main(int argc, char **argv)
{
    return sf_main(argc, argv, &sample_options);
}
