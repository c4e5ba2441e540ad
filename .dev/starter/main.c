#include "app.h"

int main(int argc, char **argv)
{
    return sf_main(argc, argv, &app_options);
}
