#include "base/crash.h"

#include "base/clock.h"
#include "base/log_output.h"
#include "base/scope.h"
#include "base/span.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { STACK_SIZE = 64 * 1024 };

static const struct {
    int number;
    const char *name;
} crashes[] = {
    { SIGSEGV, "SIGSEGV" }, { SIGBUS, "SIGBUS" },   { SIGFPE, "SIGFPE" },
    { SIGILL, "SIGILL" },   { SIGABRT, "SIGABRT" }, { SIGTRAP, "SIGTRAP" },
};

static atomic_bool installed;
static bool as_json;
static pthread_key_t stack_key;

static void write_line(const char *signal_name, const sf_scope *scope)
{
    char id[SF_SCOPE_ID_SIZE];
    sf_log_field fields[7] = { { .name = "signal", .text = signal_name } };
    sf_log_field *next = fields + 1;
    if (scope && scope->id)
        *next++ = (sf_log_field){ .name = "id", .text = sf_scope_id(scope, id) };
    if (scope && scope->file) {
        *next++ = (sf_log_field){ .name = "method", .text = scope->kind };
        *next++ = (sf_log_field){ .name = "route", .text = scope->name };
        *next++ = (sf_log_field){ .name = "file", .text = scope->file };
        *next = (sf_log_field){ .name = "line", .number = scope->line };
    } else if (scope && !scope->id) {
        *next = (sf_log_field){ .name = scope->kind, .text = scope->name };
    }

    sf_log_line line;
    sf_log_line_format(&line, as_json, sf_clock_wall(NULL), SF_LOG_ERROR, "crashed", fields);
    sf_log_output_flush();
    if (sf_log_output_ready(STDERR_FILENO))
        (void)!write(STDERR_FILENO, line.text, line.size);
}

static void on_crash(int number)
{
    /* Another thread that crashes meanwhile must not end the process before the line is out. */
    static atomic_flag reporting = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&reporting))
        sleep(5);

    for (size_t i = 0; i < SF_COUNT(crashes); i++)
        if (crashes[i].number == number)
            write_line(crashes[i].name, sf_scope_current());

    /* It is delivered when the handler returns, so a core dump shows the place of the crash. */
    signal(number, SIG_DFL);
    raise(number);
}

static void release_stack(void *stack)
{
    sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL);
    munmap(stack, STACK_SIZE);
}

/* ThreadSanitizer has handlers of its own, which it hides from sigaction. */
extern void __tsan_init(void) __attribute__((weak)); /* NOLINT(*-reserved-identifier,cert-dcl*) */

void sf_crash_report_install(bool json)
{
    as_json = json;
    if (__tsan_init || installed || pthread_key_create(&stack_key, release_stack) != 0)
        return;
    installed = true;

    struct sigaction ours = { .sa_handler = on_crash, .sa_flags = SA_ONSTACK }, before;
    sigfillset(&ours.sa_mask);
    for (size_t i = 0; i < SF_COUNT(crashes); i++)
        if (sigaction(crashes[i].number, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(crashes[i].number, &ours, NULL);
    sf_crash_report_add_thread();
}

void sf_crash_report_add_thread(void)
{
    if (!installed)
        return;

    /* A fault whose signal is blocked ends the process without calling any handler. */
    sigset_t faults;
    sigemptyset(&faults);
    for (size_t i = 0; i < SF_COUNT(crashes); i++)
        sigaddset(&faults, crashes[i].number);
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);

    stack_t before;
    if (sigaltstack(NULL, &before) != 0 || !(before.ss_flags & SS_DISABLE))
        return;
    void *stack =
        mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (stack != MAP_FAILED &&
        (sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = STACK_SIZE }, NULL) != 0 ||
         pthread_setspecific(stack_key, stack) != 0))
        release_stack(stack);
}
