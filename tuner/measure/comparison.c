#include "tuner/measure/comparison.h"

#include <math.h>

constexpr int MAX_CANDIDATES = 2000;

typedef struct {
    const Sample *candidate_sample, *stock;
    guint candidate_order, scenario_order;
} Pair;

static guint
hash_sample(const void *key)
{
    const Sample *sample = key;
    guint64 mixed = (guint64) GPOINTER_TO_SIZE(sample->candidate);
    const guint64 parts[] = { GPOINTER_TO_SIZE(sample->cell.scenario),
                              (guint64) sample->cell.workers, (guint64) sample->round, 0 };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        mixed = mixed * 0x9e3779b97f4a7c15ULL + parts[i];
    return (guint) (mixed >> 32);
}

static gboolean
same_slot(const void *a, const void *b)
{
    const Sample *left = a, *right = b;
    return left->candidate == right->candidate && cell_equal(left->cell, right->cell) &&
           left->round == right->round;
}

static GHashTable *
index_samples(const GArray *samples)
{
    GHashTable *index = g_hash_table_new(hash_sample, same_slot);
    for (guint i = samples->len; i-- > 0;) /* so that the first of two twins stays */
        g_hash_table_add(index, &g_array_index(samples, Sample, i));
    return index;
}

static const Sample *
find_paired_sample(GHashTable *index, const Sample *sample, const char *candidate)
{
    Sample key = *sample;
    key.candidate = candidate;
    return g_hash_table_lookup(index, &key);
}

/* Numbers names in the order they are first met. */
static guint
order_of(GHashTable *orders, const char *name)
{
    guint order = GPOINTER_TO_UINT(g_hash_table_lookup(orders, name));
    if (order == 0) {
        order = g_hash_table_size(orders) + 1;
        g_hash_table_insert(orders, (void *) name, GUINT_TO_POINTER(order));
    }
    return order;
}

static bool
fail_unpaired(const Sample *sample, const char *lacking, GError **error)
{
    return fail(error,
                "line %d: round %d is unpaired" DETAIL
                "\"%s\" has a sample of %s at %d workers in it, but \"%s\" has none.",
                sample->line, sample->round, sample->candidate, sample->cell.scenario,
                sample->cell.workers, lacking);
}

/* Every round must have the cells of the first, and no other. */
static bool
check_rounds_alike(const GArray *samples, GHashTable *index, GError **error)
{
    g_autoptr(GHashTable) sizes = g_hash_table_new(NULL, NULL);
    const Sample *all = (const Sample *) samples->data;
    for (guint i = 0; i < samples->len; i++) {
        void *round = GINT_TO_POINTER(all[i].round);
        guint size = GPOINTER_TO_UINT(g_hash_table_lookup(sizes, round));
        g_hash_table_insert(sizes, round, GUINT_TO_POINTER(size + 1));
    }
    for (guint i = 0; i < samples->len; i++) {
        Sample first = all[i];
        first.round = all[0].round;
        if (!g_hash_table_contains(index, &first) ||
            g_hash_table_lookup(sizes, GINT_TO_POINTER(all[i].round)) !=
                g_hash_table_lookup(sizes, GINT_TO_POINTER(first.round)))
            return fail(error,
                        "line %d: rounds %d and %d have different cells" HINT
                        "Measure every scenario and worker count in every round, or choose some "
                        "with --scenario and --workers.",
                        all[i].line, first.round, all[i].round);
    }
    return true;
}

bool
comparison_check_paired(const GArray *samples, GError **error)
{
    g_autoptr(GHashTable) index = index_samples(samples);
    g_autoptr(GHashTable) orders = g_hash_table_new(NULL, NULL);
    const Sample *all = (const Sample *) samples->data;
    const char *stock = STOCK;
    for (guint i = 0; i < samples->len; i++) {
        const Sample *first = g_hash_table_lookup(index, &all[i]);
        if (first != &all[i])
            return fail(error, "line %d: it repeats the candidate, cell and round of line %d",
                        all[i].line, first->line);
        if (order_of(orders, all[i].candidate) > MAX_CANDIDATES)
            return fail(error, "line %d: there are more than %d candidates", all[i].line,
                        MAX_CANDIDATES);
    }
    if (!g_hash_table_contains(orders, stock))
        return fail(error,
                    "line %d: there is no baseline to compare it with" HINT
                    "Name the baseline's samples \"stock\".",
                    all[0].line);

    g_autoptr(GList) names = g_hash_table_get_keys(orders);
    for (guint i = 0; i < samples->len; i++) {
        if (!find_paired_sample(index, &all[i], stock))
            return fail_unpaired(&all[i], stock, error);
        for (const GList *name = names; all[i].candidate == stock && name; name = name->next)
            if (!find_paired_sample(index, &all[i], name->data))
                return fail_unpaired(&all[i], name->data, error);
    }
    return check_rounds_alike(samples, index, error);
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int
by_cell(const void *a, const void *b)
{
    const Pair *left = a, *right = b;
    return 4 * ORDER(left->candidate_order, right->candidate_order) +
           2 * ORDER(left->scenario_order, right->scenario_order) +
           ORDER(left->candidate_sample->cell.workers, right->candidate_sample->cell.workers);
}

static int
by_round(const void *a, const void *b)
{
    return ORDER(((const Pair *) a)->candidate_sample->round,
                 ((const Pair *) b)->candidate_sample->round);
}

static double
log_speed(const Pair *pair)
{
    return log(pair->candidate_sample->throughput / pair->stock->throughput);
}

/* One success is added to each side, so that a slice in which all failed has a ratio too. */
static double
success_share(const Sample *sample)
{
    return (sample->n_succeeded + 1) / (sample->n_succeeded + sample->n_failed + 1);
}

/* Leaves out a figure that either side did not record. */
static void
add_log_ratio(GArray *logs, double candidate_sample, double stock)
{
    if (candidate_sample > 0 && stock > 0)
        g_array_append_vals(logs, &(double){ log(candidate_sample / stock) }, 1);
}

static CellComparison
compare_cell(const Pair *pairs, guint n_pairs)
{
    CellComparison cell = { .cell = pairs->candidate_sample->cell };
    g_autoptr(GArray) speeds = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) tails = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) fairnesses = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) cpu_times = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) latencies = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) successes = g_array_new(false, false, sizeof(double));
    for (const Pair *pair = pairs; pair < pairs + n_pairs; pair++) {
        const Sample *candidate_sample = pair->candidate_sample, *stock = pair->stock;
        add_log_ratio(speeds, candidate_sample->throughput, stock->throughput);
        add_log_ratio(tails, candidate_sample->tail_ns, stock->tail_ns);
        add_log_ratio(fairnesses, candidate_sample->fairness, stock->fairness);
        add_log_ratio(cpu_times, candidate_sample->cpu_ns, stock->cpu_ns);
        add_log_ratio(latencies, candidate_sample->mean_ns, stock->mean_ns);
        add_log_ratio(successes, success_share(candidate_sample), success_share(stock));
        cell.stock_throughput += log(stock->throughput) / n_pairs;
        cell.stock_tail_ns +=
            candidate_sample->tail_ns > 0 && stock->tail_ns > 0 ? log(stock->tail_ns) : 0;
        cell.fairness += candidate_sample->fairness / n_pairs;
        cell.stock_fairness += stock->fairness / n_pairs;
        cell.failed_share += (1 - success_share(candidate_sample)) / n_pairs;
        cell.stock_failed_share += (1 - success_share(stock)) / n_pairs;
    }
    cell.speed = log_ratio_of(speeds);
    cell.tail = log_ratio_of(tails);
    cell.evenness = log_ratio_of(fairnesses);
    cell.cpu = log_ratio_of(cpu_times);
    cell.latency = log_ratio_of(latencies);
    cell.success = log_ratio_of(successes);
    cell.stock_throughput = exp(cell.stock_throughput);
    cell.stock_tail_ns = tails->len ? exp(cell.stock_tail_ns / tails->len) : NAN;
    return cell;
}

/* Takes one candidate's pairs in the order of cells, and leaves them in the order of rounds. */
static Comparison *
compare_candidate(Pair *pairs, guint n_pairs)
{
    Comparison *comparison = g_new0(Comparison, 1);
    comparison->candidate = pairs->candidate_sample->candidate;
    comparison->cells = g_array_new(false, false, sizeof(CellComparison));
    for (guint first = 0, end = 0; first < n_pairs; first = end) {
        while (end < n_pairs && by_cell(&pairs[first], &pairs[end]) == 0)
            end++;
        CellComparison cell = compare_cell(pairs + first, end - first);
        g_array_append_val(comparison->cells, cell);
        comparison->n_counted += !cell.cell.is_regression_check;
    }

    qsort(pairs, n_pairs, sizeof *pairs, by_round);
    g_autoptr(GArray) means = g_array_new(false, false, sizeof(double));
    for (guint first = 0, end = 0; first < n_pairs; first = end) {
        double sum = 0, n_counted = 0;
        for (; end < n_pairs && by_round(&pairs[first], &pairs[end]) == 0; end++) {
            bool counts = !pairs[end].candidate_sample->cell.is_regression_check ||
                          comparison->n_counted == 0;
            sum += counts ? log_speed(&pairs[end]) : 0;
            n_counted += counts;
            comparison->disturbed_share +=
                (pairs[end].candidate_sample->disturbed || pairs[end].stock->disturbed) /
                (double) n_pairs;
        }
        if (end - first == comparison->cells->len)
            g_array_append_vals(means, &(double){ sum / fmax(n_counted, 1) }, 1);
    }
    comparison->speed = log_ratio_of(means);
    return comparison;
}

static void
comparison_free(void *data)
{
    Comparison *comparison = data;
    g_array_unref(comparison->cells);
    g_free(comparison);
}

GPtrArray *
comparisons_from(const GArray *samples)
{
    g_autoptr(GHashTable) index = index_samples(samples);
    g_autoptr(GHashTable) candidates = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) scenarios = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(Pair));
    const char *stock = STOCK;
    for (guint i = 0; i < samples->len; i++) {
        const Sample *candidate_sample = &g_array_index(samples, Sample, i);
        Pair pair = { candidate_sample, find_paired_sample(index, candidate_sample, stock),
                      order_of(candidates, candidate_sample->candidate),
                      order_of(scenarios, candidate_sample->cell.scenario) };
        if (pair.stock && candidate_sample->candidate != stock)
            g_array_append_val(pairs, pair);
    }
    g_array_sort(pairs, by_cell);

    GPtrArray *comparisons = g_ptr_array_new_with_free_func(comparison_free);
    Pair *all = (Pair *) pairs->data;
    for (guint first = 0, end = 0; first < pairs->len; first = end) {
        while (end < pairs->len && all[end].candidate_order == all[first].candidate_order)
            end++;
        g_ptr_array_add(comparisons, compare_candidate(all + first, end - first));
    }
    return comparisons;
}

const Comparison *
comparisons_find(const GPtrArray *comparisons, const char *candidate)
{
    for (guint i = 0; i < comparisons->len; i++)
        if (((const Comparison *) comparisons->pdata[i])->candidate == candidate)
            return comparisons->pdata[i];
    return NULL;
}

const CellComparison *
comparison_find_cell(const Comparison *comparison, Cell cell)
{
    for (guint i = 0; i < comparison->cells->len; i++)
        if (cell_equal(comparison_cell(comparison, i)->cell, cell))
            return comparison_cell(comparison, i);
    return NULL;
}
