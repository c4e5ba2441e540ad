#include "commands/commands.h"

#include <sf/auth.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* Well past the longest password in any form, so the policy refuses whatever is cut here. */
enum { LONGEST_LINE = 8192 };

static sf_status parse(const sf_task *task, const char **email, const char **features,
                       sf_error *error)
{
    for (int i = 0; i < task->argc; i++) {
        const char *argument = task->argv[i];
        if (strncmp(argument, "--feature=", strlen("--feature=")) == 0)
            *features++ = strchr(argument, '=') + 1;
        else if (strcmp(argument, "--feature") == 0 && i + 1 < task->argc)
            *features++ = task->argv[++i];
        else if (strncmp(argument, "--", 2) != 0 && !*email)
            *email = argument;
        else
            return sf_fail(error, SF_INVALID,
                           "\"%.80s\" does not fit: give EMAIL [--feature NAME]..., and the "
                           "password on standard input",
                           argument);
    }
    return *email ? SF_OK : sf_fail(error, SF_INVALID, "give the new user's email");
}

static void read_line(sf_buffer *line)
{
    struct termios usual;
    bool terminal = tcgetattr(STDIN_FILENO, &usual) == 0;
    if (terminal) {
        struct termios quiet = usual;
        quiet.c_lflag = (quiet.c_lflag & ~(tcflag_t)ECHO) | ECHONL;
        tcsetattr(STDIN_FILENO, TCSANOW, &quiet);
        fputs("Password: ", stderr);
    }
    /* Unbuffered, so that the only copy is in the arena, which wipes it. */
    char c;
    for (int i = 0; i < LONGEST_LINE && read(STDIN_FILENO, &c, 1) == 1 && c != '\n'; i++)
        sf_buffer_add(line, &c, 1);
    if (terminal)
        tcsetattr(STDIN_FILENO, TCSANOW, &usual);
}

/* What an editor puts around a line is no part of the password, but spaces are. */
static sf_status read_password(sf_arena *arena, const char **password, sf_error *error)
{
    sf_buffer line = { .arena = arena };
    read_line(&line);
    if (line.size == 0)
        return sf_fail(error, SF_INVALID, "give the password on standard input");
    if (strlen(line.data) != line.size)
        return sf_fail(error, SF_INVALID, "the password is not UTF-8 text");
    if (line.data[line.size - 1] == '\r')
        line.data[line.size - 1] = '\0';
    bool marked = strncmp(line.data, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0;
    *password = line.data + (marked ? strlen(BYTE_ORDER_MARK) : 0);
    return SF_OK;
}

sf_status sf_auth_command_add(const sf_task *task, sf_error *error)
{
    const char *email = NULL;
    const char *password = NULL;
    const char **features =
        sf_arena_alloc(task->arena, ((size_t)task->argc + 1) * sizeof *features);
    if (!features)
        return sf_fail(error, SF_NO_MEMORY, "out of memory");

    sf_status status = parse(task, &email, features, error);
    if (status == SF_OK)
        status = read_password(task->arena, &password, error);
    if (status == SF_OK)
        status = sf_auth_add_user(task, email, password, features, NULL, error);
    if (status == SF_OK)
        printf("Added %s\n", email);
    return status;
}
