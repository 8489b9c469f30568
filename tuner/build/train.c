#include "tuner/build/train.h"

#include "probes/os/directories.h"
#include "probes/os/embedded.h"
#include "probes/os/files.h"
#include "tuner/build/counts.h"
#include "tuner/workload/load.h"

#define SQL(name) embedded_get_text("tuner/build/sql/" name ".sql")

/* Small enough for the default buffers, and two clients meet in the locks. */
#define TRAINING_SCALE 4
constexpr int TRAINING_CLIENTS = 2;

/* About a quarter of the built-in training's time, for each workload of the user's. */
constexpr int USERS_SECONDS = 4;

static Cluster *
make_cluster(const Builder *builder, const Installation *server, GError **error)
{
    static guint n_made;
    g_autofree char *directory =
        g_strdup_printf("%s/cluster-%u", builder->temp_directory->path, ++n_made);
    Cluster *cluster = cluster_new(server, "the instrumented server", directory, NULL, error);
    if (cluster)
        strv_extend(&cluster->default_settings, STRV("shared_buffers=128MB", "jit=off"));
    return cluster;
}

static GArray *
list_workloads(const WorkloadChoice *choice)
{
    g_autoptr(GArray) all = g_array_append_vals(workloads_built_in(), choice->user_workloads,
                                                choice->user_workload_count);
    GArray *chosen = g_array_new(false, false, sizeof(Workload));
    for (guint i = 0; i < all->len; i++) {
        Workload workload = choice_apply(choice, &g_array_index(all, Workload, i));
        if (workload_is_users(&workload) || strv_contains(choice->names, workload.name))
            g_array_append_val(chosen, workload);
    }
    return chosen;
}

static bool
load_users(Trainer *trainer, GError **error)
{
    const WorkloadChoice *choice = trainer->database.choice;
    Cluster *cluster = trainer->users;
    int max_clients = choice->clients
                          ? g_array_index(choice->clients, int, choice->clients->len - 1)
                          : TRAINING_CLIENTS;
    workloads_reserve_connections(cluster, trainer->workloads, max_clients,
                                  choice_has_settings_file(choice));
    trainer->database.counts_directory =
        temp_directory_join(trainer->builder->temp_directory, COUNTS_RAW);
    trainer->database.scale = choice->scale ? choice->scale : TRAINING_SCALE;
    g_autoptr(GPtrArray) installations = g_ptr_array_new();
    g_ptr_array_add(installations, (void *) cluster->server);
    if (!database_prepare(&trainer->database, installations, cluster->server, 1, error) ||
        !database_start(&trainer->database, cluster, error))
        return false;
    for (guint i = 0; i < trainer->workloads->len; i++) {
        const Workload *workload = &g_array_index(trainer->workloads, Workload, i);
        g_autofree char *obstacle = workload_obstacle(cluster, workload);
        if (obstacle)
            return fail(error, "cannot run the workload \"%s\": %s", workload->name, obstacle);
    }
    if (!database_fill(&trainer->database, cluster, trainer->workloads, error))
        return false;
    for (guint i = 0; i < trainer->workloads->len; i++)
        workload_configure(cluster, &g_array_index(trainer->workloads, Workload, i), max_clients);
    return true;
}

static bool
empty_counts(const Builder *builder, const Installation *server, GError **error)
{
    g_autofree char *raw = temp_directory_join(builder->temp_directory, COUNTS_RAW);
    directory_remove(raw);
    return installation_make_directory(server, raw, error);
}

bool
trainer_prepare(Trainer *trainer, const Installation *server, GError **error)
{
    const WorkloadChoice *choice = trainer->database.choice;
    g_clear_pointer(&trainer->built_in, cluster_free);
    if (!empty_counts(trainer->builder, server, error) ||
        !(trainer->built_in = make_cluster(trainer->builder, server, error)))
        return false;
    if (trainer->users)
        trainer->users->server = trainer->users->clients = server;
    if (trainer->users || !(choice->names || choice_has_user_input(choice)))
        return true;
    trainer->workloads = list_workloads(choice);
    trainer->users = make_cluster(trainer->builder, server, error);
    return trainer->users && load_users(trainer, error);
}

/* A command runs to its own end, unless the user gave a time. */
static bool
run_users(const Trainer *trainer, GError **error)
{
    const WorkloadChoice *choice = trainer->database.choice;
    if (!cluster_start(trainer->users, error) || !database_read_settings(trainer->users, error))
        return false;
    for (guint i = 0; i < trainer->workloads->len; i++) {
        const Workload *workload = &g_array_index(trainer->workloads, Workload, i);
        guint n_counts =
            choice->clients && workload_takes_clients(workload) ? choice->clients->len : 1;
        for (guint j = 0; j < n_counts; j++) {
            LoadSpec load = { .clients = choice->clients ? g_array_index(choice->clients, int, j)
                                                         : TRAINING_CLIENTS,
                              .seconds = choice->seconds > 0 || workload->command ? choice->seconds
                                                                                  : USERS_SECONDS,
                              .scale = trainer->database.scale,
                              .seed = 1 };
            if (!load_run(trainer->users, workload, &load, error))
                return false;
        }
    }
    return cluster_stop(trainer->users, error);
}

/* Counts, not times, so that a slow or busy host learns the same. */
static bool
run_built_in(Cluster *cluster, GError **error)
{
    const struct {
        Workload workload;
        long transactions;
    } sessions[] = {
        { { "select-only", "-b select-only" }, 30000 },
        { { "select-only, prepared", "-b select-only -M prepared" }, 60000 },
        { { "tpcb", "-b tpcb-like" }, 4000 },
        { { "tpcb, prepared", "-b tpcb-like -M prepared" }, 8000 },
        { { "shop", .script = SQL("train_shop") }, 1500 },
        { { "shop, extended", "-M extended", SQL("train_shop") }, 700 },
        { { "shop, prepared", "-M prepared", SQL("train_shop") }, 2500 },
    };
    if (!cluster_start(cluster, error) || !cluster_execute(cluster, SQL("train_setup"), error) ||
        !cluster_run_client(cluster,
                            STRV("pgbench", "--initialize", "--no-vacuum", "--quiet",
                                 ("--scale=" G_STRINGIFY(TRAINING_SCALE))),
                            error) ||
        !cluster_execute(cluster, "VACUUM (FREEZE, ANALYZE)", error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(sessions); i++) {
        LoadSpec load = { TRAINING_CLIENTS, sessions[i].transactions, .scale = TRAINING_SCALE,
                          .seed = 1 };
        if (!load_run(cluster, &sessions[i].workload, &load, error))
            return false;
    }
    return cluster_run_script(cluster, SQL("train_reports"), error) && cluster_stop(cluster, error);
}

/* The user's come first, so that a mistake in one shows soonest. */
bool
trainer_run(Trainer *trainer, GError **error)
{
    return empty_counts(trainer->builder, trainer->built_in->server, error) &&
           (trainer->users == NULL || run_users(trainer, error)) &&
           run_built_in(trainer->built_in, error) && counts_check_written(trainer->builder, error);
}

void
trainer_clear(Trainer *trainer)
{
    g_clear_pointer(&trainer->built_in, cluster_free);
    g_clear_pointer(&trainer->users, cluster_free);
    g_clear_pointer(&trainer->workloads, g_array_unref);
    database_clear(&trainer->database);
}
