#include "notes.h"

/* Its limit comes before requireAuth, so a stranger meets it too, and counts by address. */
const sf_middleware api_quota_middleware = { .name = "api-quota", .rateLimit = { API_QUOTA } };
