/* Stands in for libFuzzer: runs the target on each file of a folder. */
#include "support/support.h"

#include <glob.h>
#include <sys/stat.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int main(int argc, char **argv)
{
    glob_t seeds;
    if (argc != 2 || glob(scratch_printf("%s/*", argv[1]), 0, NULL, &seeds) != 0)
        return 1;
    for (size_t i = 0; i < seeds.gl_pathc; i++) {
        struct stat facts;
        stat(seeds.gl_pathv[i], &facts);
        LLVMFuzzerTestOneInput((const uint8_t *)scratch_read(seeds.gl_pathv[i]),
                               (size_t)facts.st_size);
    }
    globfree(&seeds);
    return 0;
}
