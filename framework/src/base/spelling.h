/* Guessing which name somebody meant. */
#ifndef SF_BASE_SPELLING_H
#define SF_BASE_SPELLING_H

/*
 * How far `typed` is from the variable's name `known`, where lower is closer. It is negative unless
 * `typed` looks like a slip for it: another case, a wrong letter or two, or a shortened word.
 */
int sf_misspelling(const char *typed, const char *known);

#endif
