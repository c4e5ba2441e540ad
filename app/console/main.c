/*
 * The web console of a device whose owner has no shell, and which has no mail server, no clock
 * battery and little flash. To try it:
 *
 *     export SF_DATA_DIR=$(mktemp -d) SF_USERNAMES=true
 *     SF_LISTEN=127.0.0.1:8443 SF_TLS_CERT=self-signed SF_SETUP_CODE=K7QM-2XWD build/sf-console
 *
 * Open https://127.0.0.1:8443, accept the browser's warning, and enter the code as if from the
 * label on the box. You are then the administrator, and can watch the status, upload firmware with
 * its SHA-256, add accounts that only watch, and reset the device. A script can do the same:
 *
 *     curl -k -c jar https://127.0.0.1:8443/api/setup -d code=K7QM-2XWD -d username=ada \
 *         -d password='copper kettle morning tide'
 *     curl -k -b jar https://127.0.0.1:8443/firmware -F image=@new.bin \
 *         -F sha256=$(sha256sum new.bin | cut -c-64)
 *
 * On a real device:
 *
 * - Give each device a set-up code of its own. docs/deploying.md has the addresses and caps.
 * - The console only stores the image, as firmware.bin in the data folder. A digest shows that it
 *   arrived whole and not who made it, so have your updater check a signature.
 * - An owner who has forgotten the password needs a button on the box. Have it run `sf-console
 *   factory-reset --erase` with the server's settings, or call sf_auth_factory_reset. A running
 *   server keeps using an owner's certificate until it gets SIGHUP.
 * - A static build has no WebSockets, so there send the status as server-sent events.
 */
#include <sf/auth_admin.h>
#include <sf/tls.h>
#include <sf/websocket.h>

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#define ADMINS SF_NAMES("admin")

/* Where a checked image waits, in the data folder, for the device's own updater. */
#define FIRMWARE "firmware.bin"

static const char *firmware_path(const sf_task *task)
{
    return sf_arena_printf(task->arena, "%s/" FIRMWARE, sf_app_data_dir(task->app));
}

static json_t *read_status(const sf_task *task)
{
    struct sysinfo system = { 0 };
    struct statvfs disk = { 0 };
    struct stat image = { 0 };
    sysinfo(&system);
    statvfs(sf_app_data_dir(task->app), &disk);
    stat(firmware_path(task), &image);
    /* clang-format off */
    return sf_json_make(task->arena, SF_JSON(
        "uptime", system.uptime,
        "freeMemory", (int64_t)system.freeram * system.mem_unit,
        "freeDisk", (int64_t)disk.f_bavail * (int64_t)disk.f_frsize,
        "firmware", (int64_t)image.st_size,
        "time", sf_app_system_time(task->app),
        "clockBelievable", sf_app_clock_believable(task->app)));
    /* clang-format on */
}

static sf_status publish_status(const sf_task *task, sf_error *error)
{
    (void)error;
    sf_task_publish(task, "status", NULL, SF_DATA(read_status(task)));
    return SF_OK;
}

static sf_response *watch_status(sf_request *req)
{
    return sf_reply_websocket(req, SF_NAMES("status"));
}

static void send_status(sf_request *req)
{
    sf_task task = sf_request_task(req);
    sf_websocket_send(req, SF_DATA(read_status(&task)));
}

static const sf_route status_route = {
    SF_GET("/api/status", watch_status),
    .summary = "A WebSocket that gets the device's status each second",
    .requireAuth = true,
    .webSocket = SF_WEBSOCKET(.onOpen = send_status),
};

static sf_response *show_home(sf_request *req)
{
    sf_task task = sf_request_task(req);
    const sf_user *user = sf_request_user(req);
    if (!user)
        return sf_reply_redirect(req, sf_auth_setup_is_open(&task) ? "/setup" : "/login");
    return sf_reply_template(req, 200, "home.html",
                             SF_JSON("isAdmin", sf_user_has_feature(user, "admin")));
}

static const sf_route home_page = { SF_GET("/", show_home), .page = true };

static sf_response *take_firmware(sf_request *req)
{
    const sf_upload *image = sf_request_upload(req, "image");
    const char *expected =
        sf_text_canonical(sf_request_arena(req), sf_request_field(req, "sha256"));
    if (!sf_secret_equal(expected, image->sha256))
        return sf_reply_invalid(req, "sha256", "The file has another SHA-256, so it was not kept.");
    sf_response *refusal =
        sf_upload_keep(req, image, sf_app_data_dir(sf_request_app(req)), FIRMWARE);
    if (refusal)
        return refusal;
    sf_reply_flash(req, "firmware", NULL);
    return sf_reply_redirect(req, "/");
}

static const sf_route firmware_page = {
    SF_POST("/firmware", take_firmware),
    .page = true,
    .form = show_home,
    .requireFeatures = ADMINS,
    .rateLimit = { .inFlight = 1, .keyPrefix = "firmware" },
    .fields = SF_FIELDS({ .name = "sha256", .required = true, .max = 100 },
                        { .name = "image", .type = SF_UPLOAD, .required = true }),
    .upload = { .max = 256 << 20, .sha256 = true },
};

static sf_response *take_certificate(sf_request *req)
{
    sf_error error;
    sf_status status =
        sf_tls_install(sf_request_app(req), sf_request_field(req, "pem"), NULL, &error);
    if (status != SF_OK)
        return status == SF_INVALID ? sf_reply_invalid(req, "pem", error.message)
                                    : sf_reply_error(req, 409, NULL, error.message);
    sf_reply_flash(req, "certificate", NULL);
    return sf_reply_redirect(req, "/");
}

/* As an SF_PASSWORD, the key is never drawn again or kept in a draft. */
static const sf_route certificate_page = {
    SF_POST("/certificate", take_certificate),
    .page = true,
    .form = show_home,
    .requireFeatures = ADMINS,
    .fields = SF_FIELDS({ .name = "pem", .type = SF_PASSWORD, .required = true, .max = 30000 }),
};

static sf_response *trust_clock(sf_request *req)
{
    if (sf_app_trust_clock(sf_request_app(req), NULL) != SF_OK)
        return sf_reply_error(req, 409, NULL, "The device's clock is not set.");
    return sf_reply_redirect(req, "/");
}

static const sf_route clock_page = {
    SF_POST("/clock", trust_clock),
    .page = true,
    .form = show_home,
    .requireFeatures = ADMINS,
};

static sf_status erase_firmware(const sf_task *task, sf_error *error)
{
    if (unlink(firmware_path(task)) != 0 && errno != ENOENT)
        return sf_fail(error, SF_FAILED, "cannot delete " FIRMWARE ": %s", strerror(errno));
    return SF_OK;
}

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    (void)state;
    return sf_auth_on_factory_reset(app, erase_firmware, error);
}

extern const sf_file console_files[];

static const sf_module console_module = {
    .name = "console",
    .needs = (const sf_module *const[]){ &sf_auth_setup_pages_module, &sf_auth_admin_pages_module,
                                         &sf_auth_factory_reset_module, NULL },
    .routes = (const sf_route *const[]){ &home_page, &status_route, &firmware_page,
                                         &certificate_page, &clock_page, NULL },
    .jobs = (const sf_job[]){ { "status", "1s", publish_status }, { 0 } },
    .files = console_files,
    .configure = configure,
};

int main(int argc, char **argv)
{
    const sf_app_options options = {
        .name = "Console",
        .version = SF_VERSION,
        .modules = (const sf_module *const[]){ &console_module, NULL },
    };
    return sf_main(argc, argv, &options);
}
