/* The command line. */
#include "app/commands.h"

#include "app/data_dir.h"
#include "app/host.h"
#include "base/crash.h"
#include "base/log_output.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2 };

typedef struct invocation {
    const char *program;
    const sf_module **modules;
    int argc; /* after the program's name */
    char **argv;
} invocation;

/* How many of the arguments spell the command's name; 0 if they do not. */
static int words_matched(const invocation *call, const sf_command *command)
{
    int count = 0;
    for (sf_span rest = sf_span_of(command->name); rest.data; count++)
        if (count == call->argc || !sf_span_is(sf_span_cut(&rest, ' '), call->argv[count]))
            return 0;
    return count;
}

static const sf_command *find_in(const sf_command *commands, const invocation *call)
{
    for (; commands && commands->name; commands++)
        if (words_matched(call, commands))
            return commands;
    return NULL;
}

/* Prints the commands whose first word is `word`, or all if that is NULL, and counts them. */
static int list(FILE *out, const sf_command *commands, const char *word)
{
    enum { COLUMN = 42 };
    int count = 0;
    for (; commands && commands->name; commands++) {
        sf_span name = sf_span_of(commands->name);
        if (word && !sf_span_is(sf_span_cut(&name, ' '), word))
            continue;
        int width = fprintf(out, "  %s %s", commands->name, commands->usage ? commands->usage : "");
        fprintf(out, "%*s  %s\n", width < COLUMN ? COLUMN - width : 0, "",
                commands->summary ? commands->summary : "");
        count++;
    }
    return count;
}

static int list_all(FILE *out, const invocation *call, const char *word)
{
    int count = list(out, sf_core_commands, word);
    for (const sf_module **module = call->modules; *module; module++)
        count += list(out, (*module)->commands, word);
    return count;
}

static void help(FILE *out, const invocation *call)
{
    fprintf(out, "Usage: %s [COMMAND | --help | --version]\n\n", call->program);
    list_all(out, call, NULL);
    fprintf(out,
            "\nSettings come from the environment, such as SF_LISTEN and SF_DATA_DIR.\n"
            "For more about a command, put --help after it, as in \"%s backup --help\".\n",
            call->program);
}

static int complain(const invocation *call, const sf_error *error)
{
    sf_log_line line;
    snprintf(line.text, sizeof line.text, "%.255s: %s", call->program, error->message);
    for (line.size = 0; line.text[line.size]; line.size++)
        if ((unsigned char)line.text[line.size] < ' ')
            line.text[line.size] = ' ';
    line.text[line.size++] = '\n';
    sf_log_output_write(&line, true);
    return EXIT_FAILURE;
}

static sf_status execute(sf_app *app, const sf_command *command, bool core, int argc, char **argv,
                         sf_error *error)
{
    sf_task task;
    sf_crash_report_install(app->site.logger.json);
    bool serving = command->run == sf_command_serve;
    if (!serving && !sf_command_only_describes(command))
        SF_TRY(sf_data_dir_find(app, error));
    /* A backup writes outside the data folder, and stays out of reach of the app's user. */
    if (command->run != sf_command_backup)
        sf_data_dir_act_as_owner(app, serving);
    if (!core)
        SF_TRY(sf_app_start(app, error));
    SF_TRY(sf_task_begin(&task, app, "command", command->name, error));
    task.argc = argc;
    task.argv = argv;
    sf_fail(error, SF_FAILED, "%s failed", command->name);
    SF_TRY(sf_task_end(&task, command->run(&task, error), error));
    return fflush(stdout) == 0
               ? SF_OK
               : sf_fail(error, SF_FAILED, "cannot write the output: %s", strerror(errno));
}

static bool takes_arguments(const invocation *call, const sf_command *command)
{
    int count = call->argc - words_matched(call, command);
    return count >= command->minArgs && (command->maxArgs < 0 || count <= command->maxArgs);
}

static const sf_command *find_among(const invocation *call, bool replaceable)
{
    const sf_command *command = NULL;
    for (const sf_module **module = call->modules; *module && !command; module++)
        if ((*module)->replaceable == replaceable)
            command = find_in((*module)->commands, call);
    return command;
}

/* The app's command wins, unless it cannot take the arguments and they spell a longer built-in. */
static const sf_command *find_command(const invocation *call)
{
    const sf_command *own = find_among(call, false);
    const sf_command *built_in = call->argc ? find_in(sf_core_commands, call) : sf_core_commands;
    if (!built_in)
        built_in = find_among(call, true);
    bool longer = own && built_in && words_matched(call, built_in) > words_matched(call, own);
    return !own || (longer && !takes_arguments(call, own)) ? built_in : own;
}

static int run_command(const invocation *call, const sf_app_options *options)
{
    const sf_command *command = find_command(call);
    bool core = !call->argc || command == find_in(sf_core_commands, call);
    if (!command) {
        fprintf(stderr, "%s: \"%s%s%s\" is not a command.\n\n", call->program, call->argv[0],
                call->argc > 1 ? " " : "", call->argc > 1 ? call->argv[1] : "");
        help(stderr, call);
        return EXIT_USAGE;
    }

    int words = words_matched(call, command);
    int count = call->argc - words;
    if (!takes_arguments(call, command)) {
        fprintf(stderr, "Usage: %s %s %s\n", call->program, command->name,
                command->usage ? command->usage : "");
        return EXIT_USAGE;
    }

    sf_error error;
    sf_app *app = sf_app_new(options, &error);
    bool done = app && sf_host_take_over(app->data_dir, &error) == SF_OK &&
                execute(app, command, core, count, call->argv + words, &error) == SF_OK;
    sf_app_free(app);
    return done ? EXIT_SUCCESS : complain(call, &error);
}

/* After a command's first word, --help prints its commands and the file help/WORD.txt. */
static void answer_help(const invocation *call)
{
    if (!list_all(stdout, call, call->argv[0])) {
        help(stdout, call);
        return;
    }

    char path[128];
    snprintf(path, sizeof path, "help/%s.txt", call->argv[0]);
    bool built_in = !find_among(call, false); /* our text is not about a command of the app's */
    for (const sf_module **module = call->modules; *module; module++)
        for (const sf_file *file = (*module)->files; file && file->path; file++)
            if ((built_in || !(*module)->replaceable) && strcmp(file->path, path) == 0)
                printf("\n%s", file->data);
}

static bool has_flag(const invocation *call, const char *flag)
{
    return sf_names_find((const char *const *)call->argv, (size_t)call->argc, flag);
}

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

int sf_main(int argc, char **argv, const sf_app_options *options)
{
    /* A closed socket or a file that may not grow is an error to report, not a reason to die. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    sf_error error;
    sf_no_memory(&error);
    sf_arena *arena = sf_arena_new();
    const invocation call = {
        .program = argc ? file_name(argv[0]) : "app",
        .modules = arena ? sf_modules_gather(arena, options, false, &error) : NULL,
        .argc = argc ? argc - 1 : 0,
        .argv = argv + 1,
    };

    int status = EXIT_SUCCESS;
    if (!call.modules)
        status = complain(&call, &error);
    else if (has_flag(&call, "--help") || has_flag(&call, "-h"))
        answer_help(&call);
    else if (has_flag(&call, "--version"))
        printf("%s%s%s (Steadfast " SF_VERSION ")\n", options->name ? options->name : call.program,
               options->version ? " " : "", options->version ? options->version : "");
    else
        status = run_command(&call, options);
    sf_log_output_stop();
    sf_arena_free(arena);
    return status;
}
