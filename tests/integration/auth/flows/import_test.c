/* test: on-postgresql:no-sanitizer needs-import */
#include "sample.h"
#include "support/account.h"
#include "support/postgresql.h"

#include <sf/auth_import.h>
#include <stdio.h>
#include <unistd.h>

/* Django, pyca/bcrypt and argon2-cffi made these hashes of OLD. */
#define OLD "hunter2"
#define BCRYPT "$2b$04$xyb0IfwNdEgak0w0gAaGnePGazmtVBAoqVbr2wscJ61LXyMaK21Oy"
#define ARGON2 "$argon2i$v=19$m=32,t=2,p=2$ZECsnhs5mFY$r9OLyyjtOgDOhNEO11ZxAA"
static const char *const hashes[] = {
    "$2a$04$vatG0qbmEXr9dGNzulmRe.jb/fC68IJSppIRsw8cwvi5UPyr7//BS",
    BCRYPT,
    "$2y$04$j9Nqvp980vXVBtJmtIIQHuFlr4rD.V4VbGzhdCKZJyfbZQtZ5Ug8S",
    "bcrypt_sha256$$2b$04$XwoidSqYnjNei1AQLeegJussvDFvDOdHOO0YofgU7achEke0ajqcK",
    "pbkdf2_sha256$1000$XDgMFtVyWaJVU42u1LZ3ze$tw5GaY0qGUpkJvsvr1BFpoL9FFLMT9wexTP5QbqCn1k=",
    "pbkdf2_sha1$1000$lQbW0Teilq56Q81OLS6F3L$mpGMSUi+bPaRFCD5AoPo2yg7rbk=",
    "argon2$argon2id$v=19$m=64,t=2,p=8$a0lrd05IWWZmWmtVT2xWb3FtM2RmZg$UByYuuxNp4yc5hdvegVjGw",
    ARGON2,
    /* The one before last, with its costs in the order of Node's argon2. */
    "$argon2id$v=19$m=64,p=8,t=2$a0lrd05IWWZmWmtVT2xWb3FtM2RmZg$UByYuuxNp4yc5hdvegVjGw",
};
#define OF_CAFE_IN_NFD                                                                             \
    "$argon2id$v=19$m=8,t=1,p=1$f1BAOX+pGTYlfFdIOJ9BFibhbRGyhP4B9OcCwFfOGzM$UXgCNFkfMxHJ0g9rk0CKHN+1Zm/JNrzRwxJ6X4cNZeG8157qCUymvf6qk1p97U6eZ1waY9LoSsn6Lbq7TghQzw"
#define OF_CAFE_IN_NFC "$2b$04$V1AMQ3chfGY3E2LboSVF/ubDlWvgdbQGjn9AFpms/4XIGmcL..KqK"
#define OF_72_LETTERS "$2b$04$ka5/EltOO4QuS8iWGpEs5OFvmKir79P3WGdEuPnTYrIFfwe5uCUYa"

#define HEADER "email,password_hash,features\n"
#define GOOD_ROW "good@example.com," BCRYPT "\n"

/* Runs the command. Returns NULL if it succeeds, and else all that it has to say. */
static const char *import_with(const char *csv, const char *const *options)
{
    const char *folder = scratch_folder();
    sf_task task = *sf_test_task(app);
    task.argv = (char **)scratch_join(SF_NAMES(scratch_write(folder, "users.csv", csv)), options);
    for (task.argc = 0; task.argv[task.argc];)
        task.argc++;

    const char *said = scratch_printf("%s/said", folder);
    FILE *errors = fopen(said, "w");
    int usual = dup(STDERR_FILENO);
    dup2(fileno(errors), STDERR_FILENO);
    sf_error error;
    sf_status status = sf_auth_import_module.commands->run(&task, &error);
    dup2(usual, STDERR_FILENO);
    close(usual);
    fclose(errors);
    return status == SF_OK ? NULL : scratch_printf("%s%s", scratch_read(said), error.message);
}

static const char *import(const char *csv)
{
    return import_with(csv, NULL);
}

static void assert_imports(const char *csv)
{
    const char *complaint = import(csv);
    if (complaint)
        fail_msg("%s", complaint);
}

static int status_of_login(const char *name, const char *password)
{
    return sf_test_post(stranger(), "/api/login", "email=%s@example.com&password=%s", name,
                        password)
        ->status;
}

#define HASH "coalesce((SELECT secret FROM auth_credentials WHERE user_id = auth_users.id), '')"

static const char *column_of(const char *name, const char *column)
{
    return stored(scratch_printf("SELECT %s AS it FROM auth_users WHERE email = '%s@example.com'",
                                 column, name));
}

static void start(void)
{
    account_start(NULL);
}

static void each_kind_of_hash_signs_in_and_is_then_replaced(void **state)
{
    start();
    for (size_t i = 0; i < COUNT(hashes); i++) {
        const char *name = scratch_printf("user%zu", i);
        assert_imports(scratch_printf(HEADER "%s@example.com,\"%s\"", name, hashes[i]));
        assert_int_equal(status_of_login(name, OLD "x"), 401);
        assert_has(column_of(name, HASH), hashes[i]);
        assert_int_equal(status_of_login(name, OLD), 200);
        assert_memory_equal(column_of(name, HASH), "$argon2id$v=19$m=8,t=1,", 23);
        assert_int_equal(status_of_login(name, OLD), 200);
    }
}

static void the_old_systems_reading_of_a_password_holds_once(void **state)
{
    start();
    assert_imports(HEADER "nfd@example.com,\"" OF_CAFE_IN_NFD "\"\nnfc@example.com," OF_CAFE_IN_NFC
                          "\nlong@example.com," OF_72_LETTERS "\nnone@example.com,!Xy3\n");
    assert_int_equal(status_of_login("nfd", "cafe\xcc\x81"), 200);
    assert_int_equal(status_of_login("nfd", "café"), 200);
    assert_int_equal(status_of_login("nfc", "cafe\xcc\x81"), 200);

    assert_int_equal(status_of_login("long", scratch_repeat("x", 71)), 401);
    assert_int_equal(status_of_login("long", scratch_repeat("x", 600)), 200);
    assert_int_equal(status_of_login("long", scratch_repeat("x", 72)), 401);

    assert_string_equal(column_of("none", HASH), "");
    assert_int_equal(status_of_login("none", "!Xy3"), 401);
}

static void user_names_come_in_too_and_the_journal_has_them(void **state)
{
    account_start(SF_NAMES("SF_USERNAMES=true"));
    assert_has(import("username,password_hash\nj o,!\n"), "line 2: the user name");
    assert_has(import("al," BCRYPT "\nusername,password_hash\njo,!\n"), "columns username and");
    assert_imports("User name,password_hash\n Jo ," BCRYPT "\nal@example.com,!\n");
    sf_assert_status(sf_test_post(stranger(), "/api/login", "username=jo&password=" OLD), 200);
    assert_string_equal(stored("SELECT event AS it FROM auth_changes WHERE name_before = 'jo'"),
                        "user-added");
}

static void a_hash_that_is_locked_comes_in_disabled(void **state)
{
    start();
    assert_imports(HEADER "one@example.com,!" BCRYPT "\ntwo@example.com,!!" BCRYPT "\n");
    for (const char *const *name = SF_NAMES("one", "two"); *name; name++) {
        assert_string_equal(column_of(*name, "disabled"), "1");
        assert_string_equal(column_of(*name, HASH), "imported:" BCRYPT);
    }
    assert_has(import(HEADER "jo@example.com,!$6$salt$digest\n"), "is none of bcrypt");
}

static void a_column_or_a_cost_with_two_meanings_is_refused(void **state)
{
    start();
    const char *csv = "email,password_hash,is_active,banned\njo@example.com,!,false,false\n";
    for (const char *const *option = SF_NAMES("--drop=is_active", "--drop=3", "--locked=is_active");
         *option; option++)
        assert_has(import_with(csv, SF_NAMES("--drop=banned", *option)),
                   "column is_active is always --active");
    assert_has(import_with(csv, SF_NAMES("--locked=banned", "--drop=4")),
               "column banned is given as --locked, so it cannot be --drop too");
    assert_null(import_with(csv, SF_NAMES("--locked=banned,4", "--active=is_active")));
    assert_has(
        import(HEADER
               "al@example.com,\"$argon2i$v=19$m=32,t=2,t=2$ZECsnhs5mFY$r9OLyyjtOgDOhNEO11ZxAA\""),
        "malformed");
}

static void a_file_is_read_however_it_was_saved(void **state)
{
    static const char *const files[] = {
        HEADER "jo@example.com," BCRYPT ",admin staff",
        "\xEF\xBB\xBF\"email\",\"password_hash\",\"features\"\r\n\"jo@example.com\",\"" BCRYPT
        "\",\"{admin,staff}\"\r\n",
        "sep=;\r\rFeatures; Name; E-Mail ;Password Hash\r;;;\radmin, staff;\"J\xF6 \"\"\r;\"; JO@Example.com ; " BCRYPT
        " ;\r\r",
        "id\temail\tnote\tPASSWORD_HASH\tfeatures\n7\tjo@example.com\t\t" BCRYPT
        "\t\"[\"\"admin\"\", \"\"staff\"\", \"\"admin\"\"]\"\n \n",
    };
    start();
    for (size_t i = 0; i < COUNT(files); i++) {
        assert_null(import_with(files[i], SF_NAMES("--drop", "name,id, note")));
        assert_string_equal(column_of("jo", "features"), "admin staff");
        assert_string_equal(column_of("jo", HASH), "imported:" BCRYPT);
        stored("DELETE FROM auth_users WHERE email = 'jo@example.com'");
    }
    for (const char *const *none = SF_NAMES("", "{}", "NULL", "\\N"); *none; none++) {
        assert_imports(scratch_printf(HEADER "jo@example.com," BCRYPT ",%s\n", *none));
        assert_string_equal(column_of("jo", "features"), "");
        stored("DELETE FROM auth_users WHERE email = 'jo@example.com'");
    }
}

/* Imports one account with this cell in the column. Returns its `disabled`, or "refused". */
static const char *fate_of(const char *column, const char *option, const char *cell)
{
    const char *csv =
        scratch_printf("email;password_hash;%s\njo@example.com;" BCRYPT ";%s\n", column, cell);
    const char *complaint = import_with(csv, option ? SF_NAMES(option, column) : NULL);
    const char *disabled = column_of("jo", "disabled");
    if (complaint)
        assert_has(complaint, "line 2: ");
    else
        assert_int_equal(status_of_login("jo", OLD) == 200, strcmp(disabled, "0") == 0);
    stored("DELETE FROM auth_users WHERE email = 'jo@example.com'");
    return disabled ? disabled : "refused";
}

static void a_locked_account_never_comes_in_active(void **state)
{
    account_start(SF_NAMES("RATE_LIMIT_ENABLED=false"));
    for (const char *const *yes =
             SF_NAMES("true", " TRUE ", "t", "1", "1.0", "1,00", "-1", "Yes", "WAHR", "=TRUE()");
         *yes; yes++) {
        assert_string_equal(fate_of("Is Active", NULL, *yes), "0");
        assert_string_equal(fate_of("banned", "--locked", *yes), "1");
    }
    for (const char *const *no =
             SF_NAMES("false", "False", "f", "0", "0.0", "no", "N", "FAŁSZ", "FALSO");
         *no; no++) {
        assert_string_equal(fate_of("is_active", NULL, *no), "1");
        assert_string_equal(fate_of("enabled", "--active", *no), "1");
        assert_string_equal(fate_of("banned", "--locked", *no), "0");
    }
    for (const char *const *none = SF_NAMES("", " ", "NULL", "\\N"); *none; none++) {
        assert_string_equal(fate_of("is_active", NULL, *none), "refused");
        assert_string_equal(fate_of("locked_at", "--locked", *none), "0");
    }
    for (const char *const *time =
             SF_NAMES("2024-05-01 10:00:00+00", "01.05.2024", "1714557600", "0.1");
         *time; time++) {
        assert_string_equal(fate_of("is_active", NULL, *time), "refused");
        assert_string_equal(fate_of("locked_at", "--locked", *time), "1");
    }
    for (const char *const *odd = SF_NAMES("suspended", "✓", "-", "!true", "#N/A", "\xF6"); *odd;
         odd++) {
        assert_string_equal(fate_of("is_active", NULL, *odd), "refused");
        assert_string_equal(fate_of("status", "--locked", *odd), "refused");
    }
}

static void an_unknown_column_needs_the_operators_word(void **state)
{
    const char *csv = ",email,password_hash,Last Login,is_active,banned,\n"
                      "0,a@example.com,!,,1,0,\n1,b@example.com,!,,1,1,\n2,c@example.com,!,,0,0,\n";
    start();
    assert_has(import(csv), "column 4 is unknown: Last Login\ncolumn 6 is unknown: banned\n");
    assert_has(import_with(csv, SF_NAMES("--drop", "last_login,banned")), "value in column 1,");
    assert_has(import_with(csv, SF_NAMES("--drop", "1,4,6", "--locked", "baned")),
               "no column baned");
    assert_has(import_with(csv, SF_NAMES("--drop")), "--drop needs");
    assert_has(import_with(csv, SF_NAMES("--skip", "1")), "--skip");
    assert_has(import("email,password_hash,is_active,IS_ACTIVE\n"), "column 4 is unknown");
    assert_null(column_of("a", "id"));

    assert_null(import_with(csv, SF_NAMES("--drop=1,Last Login", "--locked", "BANNED")));
    assert_string_equal(column_of("a", "disabled"), "0");
    assert_string_equal(column_of("b", "disabled"), "1");
    assert_string_equal(column_of("c", "disabled"), "1");
    assert_string_equal(
        stored("SELECT count(*) AS it FROM auth_events WHERE event = 'user-disabled'"), "2");
}

static void a_bad_row_is_named_and_nothing_is_imported(void **state)
{
    const char *digest = strrchr(hashes[4], '$');
    const char *tail = strstr(ARGON2, ",p=");
    const char *const rows[][2] = {
        { BCRYPT ",jo@example.com", "the email is no address" },
        { "j\xF6@example.com," BCRYPT, "it is not UTF-8" },
        { "jo@example.com,", "the password hash is missing" },
        { "jo@example.com,5f4dcc3b5aa765d61d8327deb882cf99", "the password hash is none of" },
        { "jo@example.com," BCRYPT "x", "the bcrypt hash is cut short or malformed" },
        { scratch_printf("jo@example.com,%.70s", hashes[4]), "the PBKDF2 hash is cut short" },
        { scratch_printf("jo@example.com,\"%.50s\"", ARGON2), "the Argon2 hash is cut short" },
        { "jo@example.com," ARGON2, "it has more cells than the header" },
        { scratch_printf("jo@example.com,$2b$16%s", &BCRYPT[6]), "the bcrypt hash has a cost" },
        { scratch_printf("jo@example.com,pbkdf2_sha256$4294967297$salt%s", digest),
          "the PBKDF2 hash has a cost" },
        { scratch_printf("jo@example.com,\"$argon2i$v=19$m=4194304,t=1%s\"", tail),
          "the Argon2 hash has a cost" },
        { scratch_printf("jo@example.com,\"$argon2i$v=19$m=65536,t=99999999999999999999%s\"", tail),
          "the Argon2 hash has a cost" },
        { "jo@example.com," BCRYPT ",{super admin}", "\"super admin\" is no feature name" },
        { "GOOD@example.com," BCRYPT, "good@example.com is also on line 2" },
        { ADA "," BCRYPT, ADA " already has an account" },
        { "old@bücher.example," BCRYPT, "old@bücher.example already has an account" },
        { "\"jo@example.com," BCRYPT "\nal@example.com,!", "a quote is never closed" },
        { "\"jo\"@example.com," BCRYPT, "a quote is out of place" },
    };
    start();
    stored("INSERT INTO auth_users (email, features, created_at) "
           "VALUES ('old@xn--bcher-kva.example', '', 0)");
    for (size_t i = 0; i < COUNT(rows); i++) {
        const char *complaint = import(scratch_printf(
            HEADER "good@example.com," BCRYPT ",\"a\r\nb\"\r\n\r\n%s\n", rows[i][0]));
        assert_non_null(complaint);
        assert_has(complaint, scratch_printf("line 5: %s", rows[i][1]));
        assert_null(strstr(complaint, &BCRYPT[7]));
    }
    assert_has(import(""), "must name the columns");
    assert_has(import(GOOD_ROW HEADER), "must name the columns");
    assert_has(import("email,password_hash,Email\n"), "columns 1 and 3 have the same name");
    assert_has(import(scratch_printf(HEADER "%s", scratch_repeat("x,y\n", 30))), "30 bad rows");
    assert_null(column_of("good", "id"));
}

static sf_status make_team(const sf_task *task, const sf_auth_account *account, sf_error *error)
{
    if (strcmp(account->email, "eve@example.com") == 0)
        return sf_fail(error, SF_INVALID, "not her");
    return sf_rows_status(sf_db_query(task->db, "INSERT INTO teams VALUES ($1, $2, $3)",
                                      account->id, account->email, account->features[0]));
}

static void hooks_and_the_audit_log_apply_across_batches(void **state)
{
    start();
    stored("CREATE TABLE teams (id BIGINT REFERENCES auth_users, email TEXT, feature TEXT)");
    sf_auth_add_hooks(sf_test_task(app)->app, &(sf_auth_hooks){ .created = make_team }, NULL);
    sf_buffer csv = { .arena = scratch_arena() };
    sf_buffer_printf(&csv, HEADER);
    for (int i = 0; i < 250; i++)
        sf_buffer_printf(&csv, "user%d@example.com," BCRYPT ",f%d\n", i, i);

    assert_has(import(scratch_printf("%seve@example.com,!", csv.data)), "line 252: not her");
    assert_string_equal(stored("SELECT count(*) AS it FROM auth_users"), "1");
    assert_imports(csv.data);
    assert_string_equal(stored("SELECT count(*) AS it FROM teams t JOIN auth_users u "
                               "ON u.id = t.id AND u.email = t.email AND u.features = t.feature"),
                        "250");
    assert_string_equal(
        stored(
            "SELECT count(*) AS it FROM auth_events e JOIN auth_users u ON u.id = e.user_id "
            "WHERE (event, detail) IN (('user-added', 'import'), ('feature-granted', u.features))"),
        "500");
}

static void a_sign_up_link_ends_with_the_import(void **state)
{
    account_start(SF_NAMES("SF_SIGNUP=open"));
    sf_assert_status(sf_test_post(stranger(), "/api/signup", "email=good@example.com"), 200);
    assert_non_null(sf_test_take_mail(app));
    assert_string_equal(stored("SELECT count(*) AS it FROM auth_tokens"), "1");
    assert_imports(HEADER GOOD_ROW);
    assert_string_equal(stored("SELECT count(*) AS it FROM auth_tokens"), "0");
}

static void the_commands_work_and_an_app_without_the_module_says_so(void **state)
{
    const char *folder = scratch_folder();
    const char *const *settings =
        with_test_database(SF_NAMES(scratch_printf("SF_DATA_DIR=%s", folder)));
    sf_buffer csv = { .arena = scratch_arena() };
    sf_buffer_printf(&csv, HEADER GOOD_ROW);
    for (int i = 199; i >= 100; i--)
        sf_buffer_printf(&csv, "user%d@example.com,!\n", i);
    test_process *run = app_command(
        SF_NAMES("user", "import", scratch_write(folder, "users.csv", csv.data)), settings, NULL);
    assert_exit(run, 0);
    assert_string_equal(process_output(run), "Imported 101 accounts\n");
    const char *list = process_output(app_command(SF_NAMES("user", "list"), settings, NULL));
    assert_int_equal(count_of(list, "\tactive\t"), 101);
    assert_string_equal(strchr(strstr(list, "user199@"), '\n'), "\n");

    app = sf_test_new(
        &(sf_app_options){ .modules = (const sf_module *const[]){ &sf_auth_module, NULL } },
        settings);
    assert_int_equal(status_of_login("good", OLD), 503);
    assert_has(sf_test_log(app), "sf_auth_import_module");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_kind_of_hash_signs_in_and_is_then_replaced),
        TEST(the_old_systems_reading_of_a_password_holds_once),
        TEST(user_names_come_in_too_and_the_journal_has_them),
        TEST(a_hash_that_is_locked_comes_in_disabled),
        TEST(a_column_or_a_cost_with_two_meanings_is_refused),
        TEST(a_file_is_read_however_it_was_saved),
        TEST(a_locked_account_never_comes_in_active),
        TEST(an_unknown_column_needs_the_operators_word),
        TEST(a_bad_row_is_named_and_nothing_is_imported),
        TEST(hooks_and_the_audit_log_apply_across_batches),
        TEST(a_sign_up_link_ends_with_the_import),
        TEST(the_commands_work_and_an_app_without_the_module_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
