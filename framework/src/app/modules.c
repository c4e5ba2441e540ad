/* Puts an app's modules in loading order. */
#include "app/app.h"

#include <sf/page.h>

/* Its address is NULL in a program that neither draws a page nor names it. */
#pragma weak sf_forms_module

enum { NEEDS_DEPTH_CAP = 32 };

static sf_status add(sf_buffer *list, const sf_module *module, int depth, sf_error *error)
{
    if (!module->name || !*module->name)
        return sf_fail(error, SF_INVALID, "a module has no name");
    if (depth > NEEDS_DEPTH_CAP)
        return sf_fail(error, SF_INVALID, "module %s is in a circle of .needs", module->name);
    for (const sf_module *const *need = module->needs; need && *need; need++)
        SF_TRY(add(list, *need, depth + 1, error));
    const sf_module *runners[] = { module->auth.runner, module->queue.runner,
                                   module->quotas.runner };
    for (size_t i = 0; i < sizeof runners / sizeof(sf_module *); i++)
        if (runners[i])
            SF_TRY(add(list, runners[i], depth + 1, error));
    for (const sf_route *const *route = module->routes; route && *route; route++)
        if ((*route)->webSocket.runner)
            SF_TRY(add(list, (*route)->webSocket.runner, depth + 1, error));

    const sf_module **added = (void *)list->data;
    for (size_t i = 0; i < list->size / sizeof *added; i++) {
        if (added[i] == module)
            return SF_OK;
        if (strcmp(added[i]->name, module->name) == 0)
            return sf_fail(error, SF_INVALID, "two modules are named %s", module->name);
    }
    sf_buffer_add(list, &module, sizeof module);
    return SF_OK;
}

static sf_status add_all(sf_buffer *list, const sf_app_options *options, bool metrics,
                         sf_error *error)
{
    SF_TRY(add(list, &sf_core_module, 0, error));
    if (&sf_forms_module)
        SF_TRY(add(list, &sf_forms_module, 0, error));
    if (metrics)
        SF_TRY(add(list, &sf_metrics_module, 0, error));
    for (const sf_module *const *module = options->modules; module && *module; module++)
        SF_TRY(add(list, *module, 0, error));
    sf_buffer_add(list, &(sf_module *){ NULL }, sizeof(sf_module *));
    return sf_arena_failed(list->arena) ? sf_no_memory(error) : SF_OK;
}

const sf_module **sf_modules_gather(sf_arena *arena, const sf_app_options *options, bool metrics,
                                    sf_error *error)
{
    sf_buffer list = { .arena = arena };
    return add_all(&list, options, metrics, error) == SF_OK ? (void *)list.data : NULL;
}
