/* What a User-Agent says about a device. */
#ifndef SF_AUTH_AGENTS_H
#define SF_AUTH_AGENTS_H

/* Names such as "Firefox" and "Linux", and never the client's own text. NULL if unknown. */
typedef struct sf_auth_agent {
    const char *browser;
    const char *system;
} sf_auth_agent;

/* `header` may be NULL. */
sf_auth_agent sf_auth_agent_of(const char *header);

#endif
