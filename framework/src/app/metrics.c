/* /metrics, in Prometheus's text format. An app has this module when SF_METRICS_TOKEN is set. */
#include "app/app.h"

#include "base/log_output.h"
#include "limit/service.h"
#include "net/client.h"

#include <inttypes.h>
#include <sf/crypto.h>
#include <sf/reply.h>

struct sf_metrics {
    sf_buffer text;
};

static void introduce(sf_metrics *metrics, const char *type, const char *name, const char *help)
{
    sf_buffer_printf(&metrics->text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void sf_metrics_gauge(sf_metrics *metrics, const char *name, const char *help, int64_t value)
{
    introduce(metrics, "gauge", name, help);
    sf_buffer_printf(&metrics->text, "%s %" PRId64 "\n", name, value);
}

void sf_metrics_counter(sf_metrics *metrics, const char *name, const char *help, int64_t value)
{
    introduce(metrics, "counter", name, help);
    sf_buffer_printf(&metrics->text, "%s %" PRId64 "\n", name, value);
}

static void add_decisions(sf_metrics *metrics, const sf_limiter *limiter, const char *result,
                          int64_t count)
{
    sf_buffer_printf(&metrics->text,
                     "sf_limit_decisions_total{limit=\"%s\",result=\"%s\"} %" PRId64 "\n",
                     sf_limiter_policy(limiter)->prefix, result, count);
}

static void add_limits(sf_metrics *metrics, sf_limit_service *limits)
{
    introduce(metrics, "counter", "sf_limit_decisions_total", "Decisions of each limit.");
    for (sf_limiter *each = NULL; (each = sf_limit_service_next(limits, each));) {
        sf_tally tally = sf_limiter_tally(each);
        add_decisions(metrics, each, "allowed", tally.allowed);
        add_decisions(metrics, each, sf_limiter_policy(each)->log_only ? "logged" : "refused",
                      tally.refused);
        add_decisions(metrics, each, "unavailable", tally.unavailable);
    }

    sf_store_report store = sf_limit_service_report(limits);
    sf_metrics_gauge(metrics, "sf_limit_store_up",
                     "1 unless the limit store, or a shard of it, is in an outage.",
                     !store.outages);
    sf_metrics_gauge(metrics, "sf_limit_store_outages",
                     "Shards of the limit store that are in an outage.", store.outages);
    sf_metrics_counter(metrics, "sf_limit_store_failures_total",
                       "Calls to the limit store that failed.", store.failures);
    sf_metrics_counter(metrics, "sf_limit_overflow_total",
                       "Calls that shared one budget because the memory store was full.",
                       store.overflows);
}

static sf_response *require_token(sf_request *req, const char *setting)
{
    (void)setting;
    if (sf_secret_equal(sf_request_bearer(req), sf_request_app(req)->metrics_token))
        return NULL;
    return sf_reply_error(req, 401, NULL, SF_MSG("Send the metrics token as a bearer token."));
}

static void add_connections(sf_metrics *metrics, const sf_server_tally *tally)
{
    sf_metrics_gauge(metrics, "sf_connections_open", "Open connections.", tally->open);
    sf_metrics_gauge(metrics, "sf_connections_buffered_bytes",
                     "Memory that connections hold while they wait.", tally->buffered);
    sf_metrics_gauge(metrics, "sf_workers_started", "Worker threads.", tally->workers);
    sf_metrics_counter(metrics, "sf_connections_accepted_total", "Connections accepted.",
                       tally->accepted);
    sf_metrics_counter(metrics, "sf_connections_dropped_total",
                       "Connections dropped because the server was full.", tally->dropped);
    sf_metrics_counter(metrics, "sf_connections_timed_out_total",
                       "Connections closed because no whole request head came in time.",
                       tally->timed_out);
}

static void add_budget(sf_metrics *metrics, const sf_budget *budget)
{
    sf_metrics_gauge(metrics, "sf_buffered_bytes", "Memory that counts toward SF_MAX_BUFFERED_MB.",
                     budget->held[SF_MEMORY]);
    sf_metrics_gauge(metrics, "sf_files_open", "Files that requests hold open.",
                     budget->held[SF_FILES]);
    sf_metrics_counter(metrics, "sf_share_refusals_total",
                       "Times that a client was refused more than its share.", budget->refusals);
}

static sf_response *scrape(sf_request *req)
{
    sf_app *app = sf_request_app(req);
    sf_metrics metrics = { .text.arena = sf_request_arena(req) };
    sf_traffic_write(app->dispatcher.traffic, &metrics.text);
    if (app->server.transport == SF_TRANSPORT_EVENTS)
        add_connections(&metrics, &app->connections);
    add_budget(&metrics, &app->dispatcher.budget);
    add_limits(&metrics, app->site.limits);
    sf_metrics_counter(&metrics, "sf_limit_global_requests_total",
                       "Requests that had no client address, and so shared one key.",
                       sf_client_global_requests(app->site.client_rules));
    sf_metrics_counter(&metrics, "sf_log_lines_dropped_total",
                       "Log lines that standard error did not take.", sf_log_output_dropped());
    for (size_t i = 0; app->site.modules[i]; i++)
        if (app->site.modules[i]->metrics)
            app->site.modules[i]->metrics(&metrics, app->states[i]);

    return sf_reply_bytes(req, 200, "text/plain; version=0.0.4; charset=utf-8",
                          (sf_bytes){ metrics.text.data, metrics.text.size });
}

static const sf_route metrics_route = {
    SF_GET("/metrics", scrape),
    .summary = "Prometheus metrics, for the bearer of SF_METRICS_TOKEN",
    .authorize = { require_token, "SF_METRICS_TOKEN" },
    .authHeader = "Authorization",
};

const sf_module sf_metrics_module = {
    .name = "steadfast-metrics",
    .replaceable = true,
    .routes = (const sf_route *const[]){ &metrics_route, NULL },
};
