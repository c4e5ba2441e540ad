/* An attacker's solver: for each line `BITS CHALLENGE` it prints a nonce, as fast as one core can.
 */
#define OPENSSL_SUPPRESS_DEPRECATED

#include <openssl/sha.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void solve(const char *challenge, long bits)
{
    SHA256_CTX start;
    SHA256_Init(&start);
    SHA256_Update(&start, challenge, strlen(challenge));
    SHA256_Update(&start, ":", 1);
    for (char nonce[] = "100000000000";;) {
        unsigned char digest[SHA256_DIGEST_LENGTH];
        SHA256_CTX context = start;
        SHA256_Update(&context, nonce, sizeof nonce - 1);
        SHA256_Final(digest, &context);
        if ((digest[0] << 16 | digest[1] << 8 | digest[2]) >> (24 - bits) == 0) {
            puts(nonce);
            return;
        }
        for (char *digit = nonce + sizeof nonce - 2; ++*digit > '9'; digit--)
            *digit = '0';
    }
}

int main(void)
{
    char line[256], *challenge;
    while (fgets(line, sizeof line, stdin)) {
        line[strcspn(line, "\n")] = '\0';
        long bits = strtol(line, &challenge, 10);
        if (bits < 1 || bits > 24 || *challenge != ' ')
            return EXIT_FAILURE;
        solve(challenge + 1, bits);
        if (fflush(stdout) != 0)
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
