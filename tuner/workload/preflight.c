#include "tuner/workload/preflight.h"

#include <math.h>

#include "tuner/server/memory_check.h"
#include "tuner/server/settings_check.h"

static void
check_extensions(const SetupFile *setup, const SetupScan *scan, const Inventory *inventory,
                 Problems *problems)
{
    g_auto(GStrv) missing = NULL;
    strv_foreach (name, scan->extensions)
        if (!inventory_has_extension(inventory, *name))
            strv_add(&missing, *name);
    g_autofree char *list = strv_join(", ", missing);
    if (missing)
        problems_add(problems,
                     (Problem){ g_strdup_printf("\"%s\" creates extensions that %s lacks: %s",
                                                setup->name, inventory->name, list),
                                .needs_extension = true });
}

/* Those of one side of --vary, or else of every server. */
static Settings *
copy_settings(const WorkloadChoice *choice, guint variant_index)
{
    Settings *settings = settings_new();
    settings_merge(settings, choice->settings, NULL);
    settings_override(settings, choice->variants ? choice->variants->pdata[variant_index] : NULL);
    return settings;
}

/* Sides may differ in size under --vary.  The control, which comes last, is the first side again.
 */
static double
estimate_total_bytes(const WorkloadChoice *choice, guint server_count)
{
    double total_bytes = 0;
    for (guint i = 0; i < server_count; i++) {
        g_autoptr(GPtrArray) settings = copy_settings(choice, i + 1 < server_count ? i : 0);
        total_bytes += memory_estimate_bytes(settings);
    }
    return total_bytes;
}

static bool
check_settings(const WorkloadChoice *choice, guint variant_index, const GPtrArray *inventories,
               guint server_count, Problems *problems, GError **error)
{
    g_autoptr(GPtrArray) settings = copy_settings(choice, variant_index);
    HostMemory host = memory_read_host(settings);
    if (choice->variants && memory_fits(host, estimate_total_bytes(choice, server_count)))
        host.total_bytes = INFINITY;
    memory_check_settings(settings, host, server_count, problems);
    settings_check_locales(settings, problems);
    settings_check_libraries(settings, inventories, problems);
    for (guint i = 0; i < inventories->len; i++)
        if (!settings_check_values(settings, inventories->pdata[i], problems, error))
            return false;
    return true;
}

bool
preflight_check(const WorkloadChoice *choice, const SetupScan *scan, const GPtrArray *inventories,
                guint server_count, GError **error)
{
    g_autoptr(GPtrArray) problems = problems_new();
    for (guint i = 0; choice->include_problems && i < choice->include_problems->len; i++) {
        const Problem *problem = choice->include_problems->pdata[i];
        problems_add(problems, (Problem){ g_strdup(problem->text), g_strdup(problem->cure) });
    }
    guint variant_count = choice->variants ? choice->variants->len : 1;
    for (guint i = 0; server_count > 0 && choice->settings && i < variant_count; i++)
        if (!check_settings(choice, i, inventories, server_count, problems, error))
            return false;
    for (guint i = 0; scan && i < inventories->len; i++)
        check_extensions(choice->setup, scan, inventories->pdata[i], problems);
    return problems_report(problems,
                           "A server that is built from --pg-source gets an extension with "
                           "--extension DIR, where DIR is its source. An installation needs the "
                           "extension's package.",
                           error);
}

bool
preflight_check_tree(const WorkloadChoice *choice, const Tree *tree, guint server_count,
                     GError **error)
{
    if (!choice->setup && !choice->settings)
        return true;
    g_autoptr(GPtrArray) inventories =
        g_ptr_array_new_with_free_func((GDestroyNotify) inventory_free);
    g_ptr_array_add(inventories,
                    inventory_read_tree(tree->root, tree->version, choice->extension_directories));
    return preflight_check(choice, choice->scan, inventories, server_count, error);
}

FeatureSet
preflight_find_features(const WorkloadChoice *choice)
{
    FeatureSet features = choice->scan ? choice->scan->features : 0;
    for (guint i = 0; choice->settings && i < choice->settings->len; i++) {
        const Setting *setting = choice->settings->pdata[i];
        const Feature *feature = features_find_for_setting(setting);
        features |= feature ? 1U << (feature - build_features) : 0;
        g_auto(GStrv) libraries = g_strsplit_set(setting->value, ", \"/", -1);
        strv_foreach (library, g_str_has_suffix(setting->name, "_libraries") ? libraries : NULL)
            features |= features_find_for_extension(*library);
    }
    return features;
}
