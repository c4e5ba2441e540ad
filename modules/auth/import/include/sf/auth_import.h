/*
 * Accounts from another system, whose owners keep their passwords. It needs a build with
 * SF_WITH_IMPORT.
 *
 *     sf-app user import users.csv --locked deleted_at --active enabled --drop id,last_login
 *
 * The file is CSV in UTF-8, with commas, semicolons or tabs, and up to a million rows. Its header
 * names the columns in any order and letter case. Blank rows and a title above the header are
 * passed over.
 *
 *     email           Or `username`, with SF_USERNAMES.
 *     password_hash   A `!` alone or before random letters, as Django writes it, means none.
 *     features        Optional: `a b`, `a, b`, `{a,b}` or `["a","b"]`. NULL and \N mean none.
 *     is_active       Optional: an account for which it is false comes in disabled.
 *
 * Anyone who tries to sign in makes the server compute the account's hash, so costs are capped:
 *
 *     Hash         Starts with                                 Highest cost
 *     bcrypt       $2a$, $2b$, $2y$, bcrypt$, bcrypt_sha256$   15
 *     PBKDF2       pbkdf2_sha256$, pbkdf2_sha1$                5,000,000 iterations
 *     Argon2 1.3   $argon2i$, $argon2id$, argon2$              256 MiB, 2 GiB in all, 64 lanes
 *
 * An Argon2 hash has commas in it, so it may need quotes. A `!` before a hash, which is how `passwd
 * -l` locks, disables the account. No second factor is imported.
 *
 * Any other column stops the import until an option says what it means. Each option can be
 * repeated, and takes columns by name or by number, from 1. A column cannot have two meanings, so
 * to ignore `is_active`, take it out of the file.
 *
 *     --active   False disables the account. Anything but true or false is bad, a blank too.
 *     --locked   True, a date or a number other than 0 disables it. False, a blank, NULL and \N
 *                do not, and anything else is bad.
 *     --drop     The column is ignored.
 *
 * True and false are `true` and `false`, `t` and `f`, `yes` and `no`, `y` and `n`, or `1` (also
 * `-1` or `1.0`) and `0`, in any case. The words that German, Spanish, Polish, French, Italian,
 * Portuguese and Dutch spreadsheets save work too.
 *
 * The command checks the whole file first. It names the first 20 bad rows, and then imports
 * nothing. A row is also bad if its email is on another line or has an account. The accounts are
 * stored in one transaction, with the `created` hooks and the audit log, and nobody is mailed. On
 * SQLite, a running server's writes wait for that, and fail if it outlasts SF_DATABASE_TIMEOUT.
 *
 * The audit log gets `user-added` with the detail `import`, `user-disabled` for a locked account,
 * and `feature-granted` for each feature.
 *
 * An imported password need not meet the rules for a new one. It is checked as it was typed, and
 * then in NFC. When it is right, an Argon2id hash of all that was typed replaces the old one,
 * though bcrypt has checked only 72 bytes.
 */
#ifndef SF_AUTH_IMPORT_H
#define SF_AUTH_IMPORT_H

#include <sf/auth.h>

SF_BEGIN_DECLS

/*
 * The command `user import`, and the check of the hashes that it stores. Keep it loaded while any
 * hash in `auth_credentials` starts with `imported:`, or such an account's sign-in gets a 503. It
 * loads sf_auth_module.
 */
extern const sf_module sf_auth_import_module;

SF_END_DECLS

#endif
