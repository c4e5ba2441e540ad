#include "support/process.h"

#include "base/span.h"
#include "support/http.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAUSE_MS = 5 };

bool keep_waiting(int *waited_ms)
{
    usleep(PAUSE_MS * 1000);
    *waited_ms += PAUSE_MS;
    return *waited_ms < PATIENCE_MS;
}

_Noreturn void skip_for_lack_of(const char *what)
{
    const char *strict = getenv("SF_TEST_STRICT");
    bool must_run = strict && strcmp(strict, "1") == 0;
    fprintf(stderr, "%s for lack of %s.\n", must_run ? "Failed" : "Skipped", what);
    exit(1); /* sf_add_test has CTest tell a skip from the output */
}

const char *require_program(const char *name)
{
    const char *search = getenv("PATH");
    char *folders = (char *)scratch_printf("%s:/usr/sbin", search ? search : "/usr/bin");
    for (const char *folder; (folder = strsep(&folders, ":"));) {
        const char *path = scratch_printf("%s/%s", folder, name);
        if (access(path, X_OK) == 0)
            return path;
    }
    skip_for_lack_of(name);
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_app_setting(const char *entry)
{
    return (starts_with(entry, "SF_") && !starts_with(entry, "SF_LOCALE_DIR=")) ||
           starts_with(entry, "RATE_LIMIT_") || starts_with(entry, "REDIS_URL=");
}

static void add_unless_named(const char **entries, const char *entry)
{
    while (*entries && strncmp(*entries, entry, strcspn(entry, "=") + 1) != 0)
        entries++;
    if (!*entries)
        *entries = entry;
}

static const char **environment_with(const char *const *settings)
{
    size_t room = sf_names_count(settings) + sf_names_count((const char *const *)environ) + 1;
    const char **entries = scratch_defer(free, calloc(room, sizeof *entries));
    for (; settings && *settings; settings++)
        add_unless_named(entries, *settings);
    for (char **entry = environ; *entry; entry++)
        if (!is_app_setting(*entry))
            add_unless_named(entries, *entry);
    return entries;
}

static const char *path_of(const test_process *process, const char *name)
{
    return scratch_printf("%s/%s", process->folder, name);
}

/* Its process group goes with it. */
static void end_process(void *thing)
{
    test_process *process = thing;
    if (!process->ended) {
        kill(-process->pid, SIGKILL);
        waitpid(process->pid, NULL, 0);
    }
    free(process);
}

test_process *process_start(const char *const *argv, const char *const *settings, const char *input)
{
    const char *folder = scratch_folder();
    const char **environment = environment_with(settings);
    const char *streams[] = { scratch_write(folder, "input", input ? input : ""),
                              scratch_write(folder, "output", ""),
                              scratch_write(folder, "errors", "") };
    pid_t pid = fork();
    assert_return_code(pid, 0);
    if (pid == 0) {
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        setpgid(0, 0);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (int i = 0; i < 3; i++)
            dup2(open(streams[i], O_CLOEXEC | (i ? O_WRONLY | O_APPEND : O_RDONLY)), i);
        execvpe(*argv, (char *const *)argv, (char *const *)environment);
        perror(*argv);
        _exit(127);
    }
    setpgid(pid, pid);
    test_process *process = scratch_defer(end_process, malloc(sizeof *process));
    *process = (test_process){ .pid = pid, .folder = folder };
    return process;
}

test_process *process_run(const char *const *argv, const char *const *settings, const char *input)
{
    test_process *process = process_start(argv, settings, input);
    process_wait(process);
    return process;
}

bool process_running(test_process *process)
{
    int status;
    if (!process->ended && waitpid(process->pid, &status, WNOHANG) == process->pid) {
        process->ended = true;
        process->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return !process->ended;
}

static void print_all(const test_process *process)
{
    fprintf(stderr, "--- output\n%s--- errors\n%s---\n", process_output(process),
            process_errors(process));
}

int process_wait(test_process *process)
{
    for (int waited = 0; process_running(process);) {
        if (!keep_waiting(&waited)) {
            print_all(process);
            fail_msg("The program did not end.");
        }
    }
    return process->status;
}

int process_stop(test_process *process, int signal)
{
    if (process_running(process))
        kill(process->pid, signal);
    return process_wait(process);
}

const char *process_output(const test_process *process)
{
    return scratch_read(path_of(process, "output"));
}

const char *process_errors(const test_process *process)
{
    return scratch_read(path_of(process, "errors"));
}

static const char *find_in_file(const char *path, const char *text)
{
    char *all = scratch_load(path);
    const char *found = strstr(all, text);
    found = found ? scratch_printf("%s", found) : NULL;
    free(all);
    return found;
}

const char *process_await(test_process *process, const char *text)
{
    const char *output = path_of(process, "output"), *errors = path_of(process, "errors");
    int waited = 0;
    bool running;
    do {
        running = process_running(process);
        const char *found = find_in_file(output, text);
        found = found ? found : find_in_file(errors, text);
        if (found)
            return found;
    } while (running && keep_waiting(&waited));
    print_all(process);
    fail_msg("The program did not write \"%s\".", text);
    return "";
}

void process_await_port(test_process *process, int port)
{
    int waited = 0;
    do {
        int socket = http_connect(port);
        if (socket >= 0) {
            close(socket);
            return;
        }
    } while (process_running(process) && keep_waiting(&waited));
    print_all(process);
    fail_msg("The program did not listen on port %d.", port);
}

void assert_exit(test_process *process, int expected)
{
    if (process_wait(process) == expected)
        return;
    print_all(process);
    fail_msg("Expected exit status %d, but got %d.", expected, process->status);
}

void assert_has(const char *text, const char *part)
{
    if (text && strstr(text, part))
        return;
    fprintf(stderr, "---\n%s\n---\n", text ? text : "(nothing)");
    fail_msg("Expected \"%s\" in the text above.", part);
}

int count_of(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text += strlen(part))
        count++;
    return count;
}

const char *make_certificate(const char *name)
{
    const char *path = scratch_printf("%s/certificate.pem", scratch_folder());
    test_process *openssl = process_run(
        SF_NAMES(require_program("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt",
                 "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=test", "-addext",
                 scratch_printf("subjectAltName=%s", name), "-keyout", path, "-out", path),
        NULL, NULL);
    assert_exit(openssl, 0);
    return path;
}

test_process *node_run(const char *script, const char *argument, const char *input)
{
    if (access(SOURCE_DIR "/tests/node/node_modules", F_OK) != 0)
        skip_for_lack_of("the packages of tests/node");
    const char *path = scratch_printf(SOURCE_DIR "/tests/node/%s", script);
    return process_run(SF_NAMES(require_program("node"), path, argument), NULL, input);
}

int test_size(const char *name, int in_ci)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : in_ci;
}
