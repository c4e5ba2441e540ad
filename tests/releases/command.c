/* The command line of the fixtures' app, with a clock that stands at TEST_NOW. */
#include "app.h"

int main(int argc, char **argv)
{
    const char *now = getenv("TEST_NOW");
    const sf_app_options options = options_at(now ? strtoll(now, NULL, 10) : MADE_MS);
    return sf_main(argc, argv, &options);
}
