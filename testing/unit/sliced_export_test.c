/* A run that is exported in slices gives what the whole does. STARPROF_SLICE makes small runs large. */
#include "stored_job.h"
#include "tool/report/export/export.h"
#include "unit.h"

#include <string.h>

typedef int exporter(FILE *stream, const struct sp_run *run, struct sp_error *error);
typedef SP_ARRAY(char *) lines;

enum column {
    TASK,
    RANK,
    WORKER,
    START = 6,
    PREDECESSORS = 14,
    CRITICAL = 17,
    OUTLIER,
    COLUMNS = 26
};

struct row {
    char *fields[COLUMNS];
};

struct table {
    lines text;
    SP_ARRAY(struct row) rows; /* by rank, worker and start */
    struct sp_map places;      /* by the tasks' numbers, which a large run gives in another order */
};

static const struct sp_interval all_time = {INT64_MIN, INT64_MAX};

static void export_lines(lines *found, exporter *export, unsigned records, struct sp_interval interval)
{
    struct sp_run run;
    struct sp_error error;
    open_job(&run, records, &(sp_rank_choice){0});
    REQUIRE(interval.from == INT64_MIN || !sp_run_narrow_trace(&run, interval, &error));
    FILE *file = tmpfile();
    REQUIRE(file && !export(file, &run, &error) && !fseek(file, 0, SEEK_SET));
    sp_run_free(&run);
    char *line = NULL;
    size_t size;
    *found = (lines){0};
    for (ssize_t length; (length = getline(&line, &size, file)) > 0;) {
        char **copy = sp_array_push(found);
        REQUIRE(copy && (*copy = strndup(line, (size_t)length - 1)));
    }
    free(line);
    fclose(file);
}

static void free_lines(lines *text)
{
    SP_EACH (line, *text)
        free(*line);
    sp_array_free(text);
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    int order = strcmp(a->fields[RANK], b->fields[RANK]);
    order = order ? order : strcmp(a->fields[WORKER], b->fields[WORKER]);
    return order ? order : strcmp(a->fields[START], b->fields[START]);
}

/* No field of a simulated job has a comma. */
static void read_table(struct table *table, unsigned records, struct sp_interval interval)
{
    *table = (struct table){0};
    export_lines(&table->text, sp_export_task_csv, records, interval);
    for (size_t i = 1; i < table->text.count; i++) {
        struct row *row = sp_array_push(&table->rows);
        char *rest = table->text.items[i];
        for (int column = 0; column < COLUMNS; column++)
            REQUIRE(row && (row->fields[column] = strsep(&rest, ",")));
    }
    sp_array_sort(&table->rows, compare_rows);
    for (uint32_t i = 0; i < table->rows.count; i++)
        REQUIRE(!sp_map_put(&table->places, strtoull(table->rows.items[i].fields[TASK], NULL, 10), i));
    CU_ASSERT_EQUAL(table->places.count, table->rows.count);
}

static void free_table(struct table *table)
{
    free_lines(&table->text);
    sp_array_free(&table->rows);
    sp_map_free(&table->places);
}

/* Gives whether the list is cut short. */
static bool read_predecessors(struct sp_map *rows, const struct table *table, size_t row)
{
    char *at = table->rows.items[row].fields[PREDECESSORS], *end;
    for (uint64_t number; number = strtoull(at, &end, 10), end != at; at = end) {
        uint32_t place = sp_map_get(&table->places, number);
        REQUIRE(place != SP_NONE && !sp_map_put(rows, place, 0));
    }
    return strstr(at, "...");
}

/* No predecessor is made up, and none is missing unless the row says so. Gives whether it does. */
static bool compare_predecessors(const struct table *sliced, const struct table *whole, size_t row)
{
    struct sp_map found = {0}, wanted = {0};
    bool is_cut_short = read_predecessors(&found, sliced, row);
    REQUIRE(!read_predecessors(&wanted, whole, row));
    for (size_t i = 0; i < found.capacity; i++)
        REQUIRE(!found.slots[i].value_plus_one || sp_map_get(&wanted, found.slots[i].key) != SP_NONE);
    REQUIRE(is_cut_short || found.count == wanted.count);
    sp_map_free(&found);
    sp_map_free(&wanted);
    return is_cut_short;
}

static void compare_tables(const struct simulated_job *job, unsigned records, struct sp_interval interval)
{
    struct table whole, sliced;
    read_table(&whole, 0, interval);
    read_table(&sliced, records, interval);
    REQUIRE(whole.rows.count > 500 && sliced.rows.count == whole.rows.count);
    CU_ASSERT_STRING_EQUAL(sliced.text.items[0], whole.text.items[0]);
    size_t cut_short = 0;
    for (size_t row = 0; row < whole.rows.count; row++) {
        char **fields = sliced.rows.items[row].fields;
        for (int column = RANK; column < COLUMNS; column++)
            if (column != PREDECESSORS && column != CRITICAL && column != OUTLIER)
                REQUIRE(strcmp(fields[column], whole.rows.items[row].fields[column]) == 0);
        REQUIRE(!*fields[CRITICAL]);
        cut_short += compare_predecessors(&sliced, &whole, row);
    }
    /* Only a message that is under way at a cut loses its edge. */
    CU_ASSERT(cut_short <= (job->ranks > 1 ? whole.rows.count / 20 : 0));
    free_table(&whole);
    free_table(&sliced);
}

static void slices_change_no_row(void)
{
    uint64_t seed = 3;
    for (int round = 0; round < 3 * JOB_SHAPES; round++) {
        struct simulated_job job = random_job(&seed, (enum job_shape)(round % JOB_SHAPES));
        store_job(&job);
        struct sp_run run;
        open_job(&run, 0, &(sp_rank_choice){0});
        int64_t end = run.trace.windows.items->end;
        sp_run_free(&run);
        unsigned records = 200 + (unsigned)unit_random(&seed, 300);
        compare_tables(&job, records,
                       round < 2 * JOB_SHAPES ? all_time : (struct sp_interval){end / 8, end - end / 8});
    }
    remove_job();
}

/* Leaves out the number after the key: slices number their tasks, lanes and messages in another order. */
static void drop_number(char *line, const char *key)
{
    char *at = strstr(line, key);
    if (!at)
        return;
    at += strlen(key);
    const char *rest = at + strspn(at, "0123456789abcdefx");
    memmove(at, rest, strlen(rest) + 1);
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void read_events(lines *events, unsigned records)
{
    export_lines(events, sp_export_perfetto, records, all_time);
    SP_EACH (line, *events) {
        static const char *const keys[] = {"\"tid\":", "\"task\":", "\"bind_id\":\"", "\"sort_index\":"};
        for (size_t i = 0; i < SP_LENGTH(keys); i++)
            drop_number(*line, keys[i]);
        char *last = *line + strlen(*line) - 1;
        if (*last == ',')
            *last = '\0';
    }
    sp_array_sort(events, compare_texts);
}

static void slices_change_no_event(void)
{
    uint64_t seed = 4;
    for (int round = 0; round < 3 * JOB_SHAPES; round++) {
        struct simulated_job job = random_job(&seed, (enum job_shape)(round % JOB_SHAPES));
        struct job_truth truth = store_job(&job);
        lines whole, sliced;
        read_events(&whole, 0);
        read_events(&sliced, 200 + (unsigned)unit_random(&seed, 400));
        REQUIRE(whole.count > truth.tasks && sliced.count == whole.count);
        for (size_t i = 0; i < whole.count; i++)
            REQUIRE(strcmp(sliced.items[i], whole.items[i]) == 0);
        free_lines(&whole);
        free_lines(&sliced);
    }
    remove_job();
}

/* The events of Paje that have a time, as their kind and that time. States must stand in order. */
static void read_instants(lines *events, unsigned records)
{
    enum {
        FIRST_TIMED = 4,
        PUSH = 6,
        START_LINK = 8
    };
    export_lines(events, sp_export_paje, records, all_time);
    double latest = 0;
    SP_EACH (line, *events) {
        char *at;
        long kind = strtol(*line, &at, 10);
        double time = kind < FIRST_TIMED ? 0 : strtod(at, &at);
        *at = '\0';
        if (kind < PUSH || kind == START_LINK || !(time > 0))
            continue;
        REQUIRE(time >= latest);
        latest = time;
    }
    sp_array_sort(events, compare_texts);
}

static void paje_stays_in_order_of_time(void)
{
    uint64_t seed = 5;
    for (int round = 0; round < 2 * JOB_SHAPES; round++) {
        struct simulated_job job = random_job(&seed, (enum job_shape)(round % JOB_SHAPES));
        struct job_truth truth = store_job(&job);
        lines whole, sliced;
        read_instants(&whole, 0);
        read_instants(&sliced, 200 + (unsigned)unit_random(&seed, 400));
        REQUIRE(whole.count > 2 * truth.tasks && sliced.count == whole.count);
        for (size_t i = 0; i < whole.count; i++)
            REQUIRE(strcmp(sliced.items[i], whole.items[i]) == 0);
        free_lines(&whole);
        free_lines(&sliced);
    }
    remove_job();
}

static void a_full_disk_ends_the_export(void)
{
    store_job(&(struct simulated_job){JOB_CHOLESKY, 1, 2, 3000, 100000, 1000, 1});
    exporter *const exporters[] = {sp_export_task_csv, sp_export_perfetto, sp_export_paje};
    for (size_t i = 0; i < SP_LENGTH(exporters); i++) {
        struct sp_run run;
        struct sp_error error;
        open_job(&run, 200, &(sp_rank_choice){0});
        FILE *full = fopen("/dev/full", "we");
        REQUIRE(full);
        CU_ASSERT(exporters[i](full, &run, &error) < 0 && !*error.text);
        fclose(full);
        sp_run_free(&run);
    }
    remove_job();
}

UNIT_MAIN(UNIT(slices_change_no_row), UNIT(slices_change_no_event), UNIT(paje_stays_in_order_of_time),
          UNIT(a_full_disk_ends_the_export))
