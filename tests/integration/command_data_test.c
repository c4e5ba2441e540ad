/* Which data a command reaches, and whose the files are that it makes. */
#include "support/folder.h"
#include "support/support.h"

#include <sys/stat.h>

enum { SERVICE = 65534 };

/* Runs a script in `folder`, with the sample as $0 and no settings but these. */
static test_process *run_in(const char *folder, const char *script, const char *const *settings)
{
    return process_run(SF_NAMES(require_program("sh"), "-ec", scratch_printf("cd $1; %s", script),
                                (SAMPLE_APP), folder),
                       settings, PASSWORD);
}

static void assert_finds_none(test_process *command)
{
    assert_exit(command, 1);
    assert_has(process_errors(command), "there is no data");
}

static void a_command_makes_no_folder_that_nobody_named(void **state)
{
    const char *folder = scratch_folder();
    for (const char *const *script =
             SF_NAMES(("$0 user add " ADA), "$0 user list", "$0 secret renew", "$0 backup copy",
                      "$0 restore copy", "$0 limits get ping 192.0.2.1");
         *script; script++)
        assert_finds_none(run_in(folder, *script, NULL));
    assert_exit(run_in(folder, "$0 routes; $0 check; $0 openapi; $0 --help", NULL), 0);
    assert_int_equal(count_entries(folder), 0);

    assert_exit(run_in(folder, "$0 user add " ADA, SF_NAMES("SF_DATA_DIR=.data")), 0);
    assert_has(process_output(run_in(folder, "$0 user list", NULL)), ADA);
}

static void a_program_sets_up_its_data_in_the_project_that_built_it(void **state)
{
    const char *folder = scratch_folder();
    assert_finds_none(run_in(folder, "touch CMakeLists.txt; $0 user add " ADA, NULL));
    assert_exit(run_in(folder, "mkdir build; cp $0 build/shop; build/shop user add " ADA, NULL), 0);
    assert_has(process_output(run_in(folder, "build/shop user list", NULL)), ADA);

    if (geteuid() != 0)
        return;
    assert_exit(run_in(folder, scratch_printf("chown -R %d .", SERVICE), NULL), 0);
    const char *const *sudo = SF_NAMES(scratch_printf("SUDO_UID=%d", SERVICE));
    assert_finds_none(run_in(folder, "$0 user list", sudo));
    assert_finds_none(run_in(folder, "rm -r .data; build/shop user list", sudo));
}

static void the_folder_alone_does_not_lead_to_a_database_that_is_elsewhere(void **state)
{
    test_server *server = server_start_with_ada(
        SF_NAMES(scratch_printf("SF_DATABASE_URL=sqlite:%s/db", scratch_folder())));
    server_stop(server);
    const char *const *folder = SF_NAMES(scratch_printf("SF_DATA_DIR=%s", server->data_dir));
    test_process *command = app_command(SF_NAMES("user", "list"), folder, NULL);
    assert_finds_none(command);
    assert_has(process_errors(command), "SF_DATABASE_URL");
    assert_null(scratch_read(scratch_printf("%s/app.db", server->data_dir)));

    server_stop(server_start(server->data_dir, NULL));
    assert_exit(app_command(SF_NAMES("user", "list"), folder, NULL), 0);
}

static void what_root_makes_belongs_to_the_owner_of_the_folder(void **state)
{
    if (geteuid() != 0)
        skip();
    const char *folder = scratch_folder();
    test_process *run = run_in(
        folder,
        scratch_printf("mkdir data home; chown %d:%d data home\n"
                       "export SF_DATA_DIR=data RATE_LIMIT_STRATEGY=sqlite\n"
                       "{ $0 limits get ping 192.0.2.1; $0 user add " ADA "; $0 secret renew\n"
                       "  $0 backup copy; SF_DATA_DIR=home/new/data $0 restore copy; } >&2\n"
                       "test -s home/new/data/secret.previous\n"
                       "find data home ! -user %d -o ! -group %d; find copy* ! -user 0",
                       SERVICE, SERVICE, SERVICE, SERVICE),
        NULL);
    assert_exit(run, 0);
    assert_string_equal(process_output(run), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_command_makes_no_folder_that_nobody_named),
        cmocka_unit_test(a_program_sets_up_its_data_in_the_project_that_built_it),
        cmocka_unit_test(the_folder_alone_does_not_lead_to_a_database_that_is_elsewhere),
        cmocka_unit_test(what_root_makes_belongs_to_the_owner_of_the_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
