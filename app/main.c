#include "sample.h"

int main(int argc, char **argv)
{
    return sf_main(argc, argv, &sample_options);
}
