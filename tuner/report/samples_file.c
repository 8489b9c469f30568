#include "tuner/report/samples_file.h"

#include <math.h>
#include <string.h>

#include "probes/os/files.h"
#include "probes/os/prompts.h"
#include "probes/os/text.h"
#include "tuner/render/json.h"

constexpr int MAX_LINE_BYTES = 65536;
constexpr int MAX_NAME_BYTES = 200;
constexpr double MAX_FIGURE = 1e30;

/* The figures that a row may leave out. */
static const struct {
    const char *key;
    size_t offset;
    bool is_count; /* so it may be zero */
} optional_figures[] = {
    { "tail_ns", offsetof(Sample, tail_ns) },
    { "fairness", offsetof(Sample, fairness), true },
    { "cpu_ns", offsetof(Sample, cpu_ns) },
    { "trip_ns", offsetof(Sample, cache_line_latency_ns) },
    { "mean_ns", offsetof(Sample, mean_ns) },
    { "p50_ns", offsetof(Sample, p50_ns) },
    { "p99_ns", offsetof(Sample, p99_ns) },
    { "succeeded", offsetof(Sample, n_succeeded), true },
    { "failed", offsetof(Sample, n_failed), true },
};

static bool
is_specified(const json_t *value)
{
    return value && !json_is_null(value);
}

/* A name that has a meaning here is known in any letter case, and spaces around any name go. */
static bool
read_name(const json_t *row, const char *key, char *const *known, const char **name, GError **error)
{
    g_autofree char *text = g_strstrip(g_strdup(json_text_at(row, key)));
    if (*text == '\0' || strlen(text) > MAX_NAME_BYTES)
        return fail(error, "\"%s\" must be a string of 1 to %d bytes", key, MAX_NAME_BYTES);
    *name = string_intern(text);
    strv_foreach (word, known)
        if (g_ascii_strcasecmp(text, *word) == 0)
            *name = string_intern(*word);
    return true;
}

/* Rows of other phases are passed over, so a mistyped one would drop a row unseen. */
static bool
read_phase(const json_t *row, const char **phase, GError **error)
{
    *phase = PHASE_CONFIRM;
    if (!is_specified(json_at(row, "phase")))
        return true;
    if (!read_name(row, "phase", STRV("confirm"), phase, error))
        return false;
    return *phase == PHASE_CONFIRM || g_ascii_strncasecmp(*phase, "conf", strlen("conf")) != 0 ||
           fail(error, "the phase \"%s\" is not known" HINT "Write \"confirm\".", *phase);
}

static bool
read_switch(const json_t *row, const char *key, bool *value, GError **error)
{
    *value = json_is_true(json_at(row, key));
    return !is_specified(json_at(row, key)) || json_is_boolean(json_at(row, key)) ||
           fail(error, "\"%s\" must be true or false", key);
}

/* Keys are read in any letter case: "Tail_ns" must not switch the tail rule off. */
static json_t *
with_lower_keys(json_t *row, GError **error)
{
    g_autoptr(json_t) lower = json_object();
    const char *key;
    json_t *value;
    json_object_foreach (row, key, value) {
        g_autofree char *name = g_strstrip(g_ascii_strdown(key, -1));
        if (json_object_get(lower, name))
            return fail_null(error, "it has \"%.40s\" twice", name);
        json_object_set(lower, name, value);
    }
    return g_steal_pointer(&lower);
}

static bool
read_count(const json_t *row, const char *key, int min, int *count, GError **error)
{
    double value = json_number_at(row, key);
    if (!json_is_number(json_at(row, key)) || value != floor(value) || value < min ||
        value > G_MAXINT)
        return fail(error, "\"%s\" must be a whole number, %d or more", key, min);
    *count = (int) value;
    return true;
}

static bool
read_figure(const json_t *row, const char *key, bool may_be_zero, double *figure, GError **error)
{
    *figure = json_number_at(row, key);
    if (json_is_number(json_at(row, key)) && *figure <= MAX_FIGURE &&
        *figure >= (may_be_zero ? 0 : 1 / MAX_FIGURE))
        return true;
    return fail(error, "\"%s\" must be a number %s, and below %g", key,
                may_be_zero ? "from zero up" : "above zero", MAX_FIGURE);
}

static bool
read_sample(const json_t *row, Sample *sample, GError **error)
{
    if (!read_name(row, "candidate", STRV("stock", "control"), &sample->candidate, error) ||
        !read_name(row, "scenario", NULL, &sample->cell.scenario, error) ||
        !read_count(row, "workers", 1, &sample->cell.workers, error) ||
        !read_count(row, "round", 0, &sample->round, error) ||
        !read_figure(row, "throughput", false, &sample->throughput, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(optional_figures); i++)
        if (is_specified(json_at(row, optional_figures[i].key)) &&
            !read_figure(row, optional_figures[i].key, optional_figures[i].is_count,
                         G_STRUCT_MEMBER_P(sample, optional_figures[i].offset), error))
            return false;
    if (json_is_string(json_at(row, "durability")) &&
        !read_name(row, "durability", NULL, &sample->durability, error))
        return false;
    sample->fairness = MIN(sample->fairness, 1);
    return read_switch(row, "spoilt", &sample->disturbed, error) &&
           read_switch(row, "guard_only", &sample->cell.is_regression_check, error);
}

static bool
parse_line(const char *line, int number, GArray *samples, GError **error)
{
    if (strlen(line) > MAX_LINE_BYTES)
        return fail(error, "it is longer than %d bytes", MAX_LINE_BYTES);
    json_error_t cause;
    g_autoptr(json_t) written = json_loads(line, JSON_REJECT_DUPLICATES, &cause);
    if (!json_is_object(written))
        return fail(error,
                    "it is not a JSON object" DETAIL "%s" HINT "Write one sample on each line.",
                    written ? "It is an array." : cause.text);

    g_autoptr(json_t) row = with_lower_keys(written, error);
    Sample sample = { .line = number };
    if (row == NULL || !read_phase(row, &sample.phase, error))
        return false;
    if (sample.phase != PHASE_CONFIRM)
        return true;
    if (!read_sample(row, &sample, error))
        return false;
    g_array_append_val(samples, sample);
    return true;
}

GArray *
samples_parse(char *text, GError **error)
{
    g_autoptr(GArray) samples = samples_new();
    int number = 0;
    for (char *rest = text, *line; (line = text_next_line(&rest));) {
        number++;
        bool is_row = strpbrk(g_strstrip(line), "{}") || (*line && !line_is_prompt(line));
        if (is_row && !parse_line(line, number, samples, error)) {
            g_prefix_error(error, "line %d: ", number);
            return NULL;
        }
    }
    return g_steal_pointer(&samples);
}

char *
samples_format(const GArray *samples)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < samples->len; i++) {
        const Sample *sample = &g_array_index(samples, Sample, i);
        g_autoptr(json_t) row =
            json_pack("{ss si ss ss si sf}", "phase", sample->phase, "round", sample->round,
                      "candidate", sample->candidate, "scenario", sample->cell.scenario, "workers",
                      sample->cell.workers, "throughput", sample->throughput);
        for (size_t j = 0; j < G_N_ELEMENTS(optional_figures); j++) {
            double figure = G_STRUCT_MEMBER(double, sample, optional_figures[j].offset);
            if (figure > 0)
                json_object_set_new(row, optional_figures[j].key, json_real(figure));
        }
        if (sample->durability)
            json_object_set_new(row, "durability", json_string(sample->durability));
        if (sample->cell.is_regression_check)
            json_object_set_new(row, "guard_only", json_true());
        if (sample->disturbed)
            json_object_set_new(row, "spoilt", json_true());
        g_autofree char *line = json_dumps(row, JSON_COMPACT | JSON_REAL_PRECISION(14));
        g_string_append_printf(text, "%s\n", line);
    }
    return g_string_free(text, false);
}
