/*
 * Pages and their forms. A module's `templates/` are compiled into the program and checked at
 * start-up, where an error names its file and line. They are Mustache, without its lambdas,
 * inheritance or changes of delimiter:
 *
 *     {{name}} {{a.b}} {{list.0}}   a value, escaped unless the file ends in .txt
 *     {{.}}                         the value of the enclosing section
 *     {{{name}}} {{&name}}          a value as it is; never use it for a user's text
 *     {{#name}}...{{/name}}         once for each item of a list, or once for another value, but
 *                                   not for false, null, 0, "" or []
 *     {{^name}}...{{/name}}         in just the cases where {{#name}} gives nothing
 *     {{> header.html}}             another template
 *     {{>*name}}                    the template that a value names; never let a user choose it
 *     {{static/app.css}}            that path with the file's digest; a missing file stops start-up
 *     {{#t}}Hello, {{name}}{{/t}}   a translated sentence, of text and values alone
 *     {{! note }}                   a comment
 *
 * Escaping makes a value safe in text and in quoted attributes. A translation may use only the tags
 * of its English sentence, and its HTML is escaped unless that has HTML too.
 *
 * These templates and files of the framework are there to be included, or replaced by a module:
 *
 *     head.html                     the start of a page, up to its <title>; add a style sheet here
 *                                   to set `--accent` and the other colours of steadfast.css
 *     header.html, footer.html      what surrounds the content
 *     nav.html, nav-account.html    the app's links at the top, and the account's beside them
 *     alert.html                    why a form was refused; it takes the focus, so put it above
 *                                   the fields
 *     error.html                    the error page; it includes unsent.html for what was typed
 *     static/icon.svg               the icon
 *     static/steadfast.css          the whole look
 *
 * A page is sent with these headers, each of which sf_reply_header can replace:
 *
 *     Content-Security-Policy: default-src 'none'; style-src 'self'; img-src 'self' data:;
 *         script-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none';
 *         frame-ancestors 'none'
 *     Referrer-Policy: strict-origin
 *     Cache-Control: no-store
 *
 * On a route with `page`, a stranger who needs to sign in is sent to do so and then back, and an
 * invalid path parameter is a 404. A refused post draws the route's `form` with the refusal's
 * status. It draws error.html instead if middleware refused it, if it had not passed `requireAuth`
 * and `authorize`, or if the server failed. A browser that navigates to a JSON route gets
 * error.html too, or for a GET without a session, sign-in and then the download.
 */
#ifndef SF_PAGE_H
#define SF_PAGE_H

#include <sf/data.h>

SF_BEGIN_DECLS

/*
 * Renders the template `templates/NAME`, with an SF_JSON as its data. It also sees the names below,
 * unless the data has the same name. Only `sf` is reserved.
 *
 *     app                    the app's name
 *     base, sf.base          the path of SF_BASE_URL, to start each link with: {{base}}/notes
 *     language, languageIs   such as "de", and a test for it: {{#languageIs.de}}
 *     sf.direction           "ltr" or "rtl", for <html dir>
 *     path, query            as they were sent
 *     sf.here                this page's address, or "/" after a post to a path with no page to GET
 *     user                   the `id` and `email` of whoever is signed in
 *     signIn, sf.nextQuery   the sign-in page, and the ?next=... that leads back here; the data's
 *                            own `nextQuery` is used if it is empty or starts with ?next=
 *     sf.flash               see sf_reply_flash
 *     sf.newer               see sf_request_check_version
 *     sf.mainForm            see sf_forms_module
 *     sf.discardForm         the id of a form that discards the draft that is shown
 *
 * After a refusal it sees these too:
 *
 *     status, error          the status and the translated sentence
 *     wait                   after a 429, a sentence that says how long
 *     fieldErrors            a sentence for each field at fault
 *     form                   the declared fields as they were typed, without passwords
 */
SF_MUST_USE sf_response *sf_reply_template(sf_request *req, int status, const char *name,
                                           sf_data data);

/*
 * Leaves a message for the next page, other than an error page, that this browser sees within a
 * minute. On that page alone, `sf.flash.NAME` is `text`, or true if `text` is NULL. There is one
 * flash at a time. It travels in the cookie `sf_notice`, which its user can read and change, so
 * keep it short and free of secrets.
 */
void sf_reply_flash(sf_request *req, const char *name, const char *text);

/* The name of the flash that came with the request, or NULL. Drawing a page uses it up. */
const char *sf_request_flash(sf_request *req);

/*
 * What forms need. A program that calls sf_reply_template loads it unasked, and any other has none
 * of its code or tables. If your only forms are in error.html or sent with sf_reply_bytes, list it
 * among the app's modules. Until you do, a route with `form` or `once` stops start-up, and HTML
 * with a form is a mistake.
 *
 * Tokens. Each form that posts to this site gets the hidden field `sf_form`, which differs at each
 * loading and names the user that the page was drawn for. The browser gets a random `sf_browser`
 * cookie. If another user posts the form, the answer is a 409 with the code `other_account`, and
 * the handler does not run. The same holds for a visitor's form that a user posts to a route which
 * requires a user. If a button's `formaction` or `formmethod` can also send the form by GET or to
 * another site, the token goes into the query of its local addresses instead. It is no CSRF token,
 * and a post without one is an ordinary request.
 *
 * Repeats. A post repeats another if the same browser sends the same token and values. On a route
 * with `once`, a repeat within a minute gets the first post's status, headers, cookies and body,
 * and nothing runs again: no middleware, limit or handler. While the first is running, on any host,
 * the repeat waits for up to 15 seconds and then gets a 503. So does one that finds 32 others
 * waiting in its process.
 *
 * - The handler's first commit also marks the post as stored, so put all of a post's writes in one
 *   transaction. None is open before that, so the handler may hash or call another server.
 * - A refusal by the handler is kept for three seconds, so a double-clicked wrong password is one
 *   guess. A 429 or a failure of the server is not kept.
 * - If the server was killed, a repeat waits for up to two seconds, and runs if nothing was stored.
 * - A repeat that cannot be given the answer gets a 409 with the code `already_sent`, on a page
 *   that shows its owner the typed text. That is so if the post was killed or failed after its
 *   commit, if the body is not text of up to 64 KiB, and for a day after the minute is over. It is
 *   also so for a page whose user has signed out; a redirect then only loses its flash text.
 * - A post of more than 1 MiB is read only after middleware, limits and sign-in, so its repeat
 *   passes those too.
 * - The limit `sf.forms` bounds the results that are kept, at 120 posts a minute for each address
 *   and route; a post that ends in a 429 costs 30 more. Past it, a post is remembered only once it
 *   has stored something. Of two that then run together, one stores and the other gets a 503.
 *
 * Typed text. On a route with `form`, the values of the declared fields, but for passwords and
 * files, outlive a post that does not get through:
 *
 * - After a refusal the form shows them again.
 * - If the server fails, the error page shows them, with a button that sends them again unless the
 *   form has a password or a file. If the post was stored and the page that it redirects to fails,
 *   the error page says that it is saved.
 * - If the session has ended, or another account has signed in, they are saved as a draft. The page
 *   at the form's path gets it in `form` once the same account is back in that browser. A form that
 *   was loaded under a secret that has since been removed gets an error page with the text instead.
 * - A button named `sf_locale` draws the form again in the language that is its value, and the
 *   handler does not run. A page whose form has `id="sf-form"` sees that id as `sf.mainForm`, so
 *   that a button outside the form can do this.
 *
 * Each tab has a draft of its own, with the version that its text started from. A page shows its
 * oldest, unless the query names another in `sf_draft`. A user can have ten, each from a body of up
 * to 1 MiB. A draft stays for a week, or until its form is saved or a button discards it. The value
 * of that button is where to go next:
 *
 *     <button form="{{sf.mainForm}}" formnovalidate name="sf_locale" value="de">Deutsch</button>
 *     <button form="{{sf.discardForm}}" name="sf_discard" value="/notes">Cancel</button>
 *
 * Results and drafts are encrypted in the tables `sf_form_results` and `sf_form_drafts`, outlast a
 * rotation of the secret, and are swept every five minutes. The cookie `sf_draft` says that a
 * browser has drafts, and `sf_wait` carries a stated wait across a switch of language.
 *
 * Forms work without JavaScript. A page with a form gets static/sf-forms.js for what only a browser
 * can do: Back and Reload show the typed text and its version in place of posting again, a post
 * that would pass `maxBody` is stopped, and the browser's own complaints are in the page's
 * language. A field's `title` is the complaint where its `pattern` or type does not fit.
 */
extern const struct sf_module sf_forms_module;

SF_END_DECLS

#endif
