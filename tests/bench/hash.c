/* For each line of input, prints the seconds that one bare Argon2id hash takes at the default cost.
 */
#include "bench.h"

#include <sodium.h>

int main(void)
{
    char hash[crypto_pwhash_STRBYTES];
    REQUIRE(sodium_init() >= 0);
    while (fgets(hash, sizeof hash, stdin)) {
        double start = seconds();
        REQUIRE(crypto_pwhash_argon2id_str(hash, "password", 8, 2, 19 << 20) == 0);
        printf("%f\n", seconds() - start);
        fflush(stdout);
    }
    return 0;
}
