#include <sf/sf.h>

static sf_response *home(sf_request *req)
{
    return sf_reply_template(req, 200, "home.html", SF_JSON());
}

const sf_route home_route = { SF_GET("/", home), .page = true };
