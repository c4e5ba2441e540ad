/* A program, in C and in C++, that wants nothing but the limiter. */
#include <sf/limiter.h>

int main(void)
{
    const sf_limit limit = { .limit = 3, .window = "1h", .keyPrefix = "calls" };
    sf_limit_service *service = sf_limit_service_new(NULL, NULL);
    sf_limiter *limiter = sf_limiter_for(service, &limit, NULL);
    int allowed = 0;
    for (int i = 0; i < 5; i++)
        allowed += sf_limiter_consume(limiter, "ada").allowed;
    sf_limit_service_free(service);
    return allowed == 3 ? 0 : 1;
}
