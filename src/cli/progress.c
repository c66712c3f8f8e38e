#include "cli/progress.h"

#include "base/buffer.h"
#include "base/retry.h"

#include <stdio.h>

enum {
    QUIET_MS = 400,
    REFRESH_MS = 100,
    BAR_WIDTH = 20,
};

static void append_amount(Buffer *text, size_t amount, const char *const units[4]) {
    size_t unit = 0;
    double scaled = (double)amount;
    for (; scaled >= 1000 && unit < 3; unit++)
        scaled /= 1000;
    buffer_format(text, "  %.*f%s", unit > 0, scaled, units[unit]);
}

static void show(ProgressLine *line) {
    OsmiaProgress progress = osmia_progress(line->connection);
    double fraction = progress.fraction_read;
    double seconds = (double)(monotonic_ms() - line->started_ms) / 1000;
    Buffer text = {0};
    for (int i = 0; i < BAR_WIDTH; i++)
        buffer_append_text(&text, i < (int)(fraction * BAR_WIDTH) ? "█" : "░");
    append_amount(&text, progress.rows_read,
                  (const char *[]){" rows", "k rows", "M rows", "G rows"});
    append_amount(&text, progress.bytes_read, (const char *[]){" B", " kB", " MB", " GB"});
    if (fraction > 0 && fraction < 1)
        buffer_format(&text, "  %.0f s left", seconds / fraction - seconds + 0.5);
    else
        buffer_format(&text, "  %.0f s so far", seconds);
    fprintf(stderr, "\r%s\033[K", buffer_text(&text));
    buffer_free(&text);
    line->is_shown = true;
}

static void *refresh(void *argument) {
    ProgressLine *line = argument;
    pthread_mutex_lock(&line->lock);
    for (int64_t next_ms = line->started_ms + QUIET_MS; !line->is_ended; next_ms += REFRESH_MS) {
        struct timespec next = {next_ms / 1000, next_ms % 1000 * 1000000};
        if (pthread_cond_clockwait(&line->has_ended, &line->lock, CLOCK_MONOTONIC, &next) &&
            !line->is_ended)
            show(line);
    }
    pthread_mutex_unlock(&line->lock);
    return NULL;
}

void progress_start(ProgressLine *line, OsmiaConnection *connection) {
    *line = (ProgressLine){.connection = connection,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .has_ended = PTHREAD_COND_INITIALIZER,
                           .started_ms = monotonic_ms()};
    line->has_thread = pthread_create(&line->thread, NULL, refresh, line) == 0;
}

void progress_stop(ProgressLine *line) {
    if (!line->has_thread)
        return;
    pthread_mutex_lock(&line->lock);
    line->is_ended = true;
    pthread_cond_signal(&line->has_ended);
    pthread_mutex_unlock(&line->lock);
    pthread_join(line->thread, NULL);
    line->has_thread = false;
    if (line->is_shown)
        fputs("\r\033[K", stderr);
}
