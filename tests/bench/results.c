#include "tests/bench/results.h"

#include <math.h>
#include <stdlib.h>

#define COLUMNS "%-22s %-16s %18s   %-15s %18s %14s %15s   %s\n"

enum {
    MIN_ROUNDS_FOR_INTERVAL = 6
};

struct summary {
    double lower_quartile, median, upper_quartile;
    double low, high; /* the median's 95% confidence interval */
};

static int compare(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double quantile(const double *sorted, size_t count, double fraction)
{
    double place = fraction * (double)(count - 1);
    double below = sorted[(size_t)floor(place)], above = sorted[(size_t)ceil(place)];
    return below + (above - below) * (place - floor(place));
}

static struct summary summarize(const double *samples, size_t count)
{
    double sorted[MAX_ROUNDS];
    memcpy(sorted, samples, count * sizeof *samples);
    qsort(sorted, count, sizeof *sorted, compare);
    /* The number of samples below the true median is binomial, whatever their distribution. */
    size_t outside = (size_t)fmax(0, floor(((double)count - 1.96 * sqrt((double)count) - 1) / 2));
    return (struct summary){quantile(sorted, count, 0.25), quantile(sorted, count, 0.5),
                            quantile(sorted, count, 0.75), sorted[outside],
                            sorted[count - 1 - outside]};
}

/* A ratio to zero has no value, and is null. */
static json_t *summary_json(struct summary s)
{
    return json_pack("{s:f, s:f, s:f, s:[f, f]}", "median", s.median, "lower_quartile",
                     s.lower_quartile, "upper_quartile", s.upper_quartile, "interval", s.low,
                     s.high)
               ?: json_null();
}

static const char *summary_text(struct summary s, const char *unit)
{
    if (!isfinite(s.median))
        return "";
    double spread = s.median > 0 ? 50 * (s.upper_quartile - s.lower_quartile) / s.median : 0;
    return textf("%.*f%s +-%2.0f%%", s.median < 100 ? 2 : 0, s.median, unit, spread);
}

static const char *interval_text(struct summary s, size_t rounds)
{
    return isfinite(s.median) && rounds >= MIN_ROUNDS_FOR_INTERVAL
               ? textf("%.3f to %.3f", s.low, s.high)
               : "";
}

/* Returns the goal as text, or NULL if the row has none. */
static const char *judge(const struct row *row, double ratio, double added, bool *met)
{
    switch (row->goal) {
    case GOAL_RATIO_AT_MOST:
        *met = ratio <= row->limit;
        return textf("at most %gx", row->limit);
    case GOAL_RATIO_AT_LEAST:
        *met = ratio >= row->limit;
        return textf("at least %gx", row->limit);
    case GOAL_RATIO_WITHIN:
        *met = ratio <= row->limit && ratio * row->limit >= 1;
        return textf("within %gx", row->limit);
    case GOAL_ADDED_AT_MOST:
        *met = added <= row->limit;
        return textf("adds %.1f, at most %g %s", added, row->limit, row->unit);
    case GOAL_AT_MOST:
        *met = added <= row->limit;
        return textf("at most %g %s", row->limit, row->unit);
    default:
        return NULL;
    }
}

void results_print_heading(FILE *table)
{
    fprintf(table,
            "Medians, +- half the range between the quartiles. Ratios pair up by round.\n\n");
    fprintf(table, COLUMNS, "row", "subject", "", "against", "", "ratio", "95% interval", "target");
}

json_t *results_report(const struct row *row, const struct samples *samples, FILE *table)
{
    double ratios[MAX_ROUNDS], differences[MAX_ROUNDS];
    size_t rounds = samples->rounds;
    for (size_t i = 0; i < rounds; i++) {
        ratios[i] = samples->subject[i] / samples->baseline[i];
        differences[i] = samples->subject[i] - samples->baseline[i];
    }
    struct summary subject = summarize(samples->subject, rounds);
    struct summary baseline = summarize(samples->baseline, rounds);
    struct summary ratio = summarize(ratios, rounds), added = summarize(differences, rounds);
    bool met = false;
    const char *goal = judge(row, ratio.median, added.median, &met),
               *unit = textf(" %s", row->unit);

    fprintf(table, COLUMNS, row->name, row->subject.name, summary_text(subject, unit),
            row->baseline.name ?: "", row->baseline.name ? summary_text(baseline, unit) : "",
            summary_text(ratio, "x"), interval_text(ratio, rounds),
            goal ? textf("%s: %s", met ? "met" : "MISSED", goal) : "");
    json_t *result =
        json_pack("{s:s, s:s, s:i, s:{s:s, s:o}, s:s*, s:o*}", "row", row->name, "unit", row->unit,
                  "rounds", (int)rounds, "subject", "name", row->subject.name, "value",
                  summary_json(subject), "target", goal, "met", goal ? json_boolean(met) : NULL);
    if (row->baseline.name)
        json_object_update_new(
            result, json_pack("{s:{s:s, s:o}, s:o, s:o}", "against", "name", row->baseline.name,
                              "value", summary_json(baseline), "ratio", summary_json(ratio),
                              "added", summary_json(added)));
    return result;
}
