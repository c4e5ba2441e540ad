#include <sf/auth_admin.h>

/* The same prefix as GET /api/reports, so the page and the API spend one budget. */
#define REPORTS_LIMIT .limit = 10, .window = "1m", .keyPrefix = "reports"

static sf_response *home(sf_request *req)
{
    sf_limiter *reports = sf_request_limiter(req, &(sf_limit){ REPORTS_LIMIT });
    sf_decision budget = sf_limiter_get(reports, sf_request_client(req));
    sf_task task = sf_request_task(req);
    return sf_reply_template(req, 200, "home.html",
                             SF_JSON("left", budget.remaining, "baseUrl", sf_app_base_url(task.app),
                                     "setupIsOpen", sf_auth_setup_is_open(&task)));
}

static sf_response *spend(sf_request *req)
{
    return sf_reply_redirect(req, "/#try");
}

const sf_route home_page = {
    SF_GET("/", home),
    .page = true,
};

const sf_route home_spend_page = {
    SF_POST("/", spend),
    .page = true,
    .form = home,
    .rateLimit = { REPORTS_LIMIT },
};
