#include <sf/sf.h>

static sf_response *home(sf_request *req)
{
    return sf_reply_page(req, 200, "home.html", "{}");
}

const sf_route home_route = { SF_GET("/", home), .page = true };
