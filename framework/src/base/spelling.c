#include "base/spelling.h"

#include <stdbool.h>
#include <string.h>
#include <strings.h>

enum { SHORT_NAME = 9, MOST_EDITS = 2 };

static bool same_letter(const char *a, const char *b)
{
    return *a && strncasecmp(a, b, 1) == 0;
}

/* An edit adds, drops or changes a letter, or swaps two. The depth is at most `edits`. */
static bool within_edits(const char *a, const char *b, int edits) /* NOLINT(misc-no-recursion) */
{
    for (; same_letter(a, b); a++)
        b++;
    if (!*a || !*b)
        return strlen(a) + strlen(b) <= (size_t)edits;
    if (edits-- == 0)
        return false;
    return within_edits(a + 1, b, edits) || within_edits(a, b + 1, edits) ||
           within_edits(a + 1, b + 1, edits) ||
           (same_letter(a, b + 1) && same_letter(b, a + 1) && within_edits(a + 2, b + 2, edits));
}

/* Whether each word has the first letter of its counterpart, and some others of them in order. */
static bool is_shortened(const char *typed, const char *known)
{
    for (bool first = true; *known; first = *known++ == '_') {
        if (*typed == *known)
            typed++;
        else if (first || *known == '_')
            return false;
    }
    return !*typed;
}

int sf_misspelling(const char *typed, const char *known)
{
    int most = strlen(known) < SHORT_NAME ? 1 : MOST_EDITS;
    for (int edits = 0; edits <= most; edits++)
        if (within_edits(typed, known, edits))
            return edits;
    return is_shortened(typed, known) ? MOST_EDITS + 1 : -1;
}
