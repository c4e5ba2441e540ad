/* The QR code that an authenticator app scans. */
#include "loaded/qrcodegen.h"
#include "totp/totp.h"

#include <qrcodegen/qrcodegen.h>

/* Scanners need this many blank modules on each side. */
enum { MARGIN = 4 };

static void draw_row(sf_buffer *path, const uint8_t *code, int y)
{
    for (int x = 0; x < qrcodegen_getSize(code); x++) {
        int run = 0;
        while (qrcodegen_getModule(code, x + run, y))
            run++;
        if (run)
            sf_buffer_printf(path, "M%d %dh%dv1h-%dz", x + MARGIN, y + MARGIN, run, run);
        x += run;
    }
}

const char *sf_auth_qr_svg(sf_arena *arena, const char *text)
{
    uint8_t *scratch = sf_arena_alloc(arena, qrcodegen_BUFFER_LEN_MAX);
    uint8_t *code = sf_arena_alloc(arena, qrcodegen_BUFFER_LEN_MAX);
    if (!scratch || !code || !sf_library_use(&libqrcodegen, arena) ||
        !qrcodegen_encodeText(text, scratch, code, qrcodegen_Ecc_MEDIUM, qrcodegen_VERSION_MIN,
                              qrcodegen_VERSION_MAX, qrcodegen_Mask_AUTO, true))
        return NULL;

    int side = qrcodegen_getSize(code) + 2 * MARGIN;
    sf_buffer path = { .arena = arena };
    for (int y = 0; y < qrcodegen_getSize(code); y++)
        draw_row(&path, code, y);
    return sf_arena_printf(arena,
                           "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" "
                           "shape-rendering=\"crispEdges\"><rect width=\"100%%\" height=\"100%%\" "
                           "fill=\"#fff\"/><path d=\"%s\" fill=\"#000\"/></svg>",
                           side, side, sf_buffer_text(&path));
}
