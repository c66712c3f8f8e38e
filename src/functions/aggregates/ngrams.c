// ngrams and context_ngrams. Hive estimates the frequencies; these are exact.
#include "functions/aggregates/states.h"
#include "functions/binding.h"
#include "functions/tables.h"
#include "functions/value_set.h"
#include "types/compare.h"

#include <stdlib.h>

typedef struct Counts {
    ValueSet ngrams;
    Column *frequencies;
} Counts;

typedef struct Pattern {
    const Column *words; // that must stand around an n-gram, with NULL where its own go; or NULL
    size_t length;
    size_t wanted_count;
} Pattern;

static const Type *ngram_type(const Call *call) {
    return type_child(type_child(call->result_type, 0), 0);
}

static void add_ngram(const Invocation *invocation, Counts *counts, const Column *ngrams,
                      size_t row, double frequency) {
    if (!counts->frequencies)
        *counts =
            (Counts){value_set_create(invocation->scratch_arena, ngram_type(invocation->call)),
                     column_create(invocation->scratch_arena, type_of(TYPE_DOUBLE), 0)};
    column_adopt(counts->ngrams.values, invocation->scratch_arena);
    column_adopt(counts->frequencies, invocation->scratch_arena);
    size_t place = value_set_add(&counts->ngrams, ngrams, row);
    if (place == counts->frequencies->count)
        column_set_real(counts->frequencies, column_extend(counts->frequencies, 1), 0);
    ((double *)counts->frequencies->values)[place] += frequency;
}

static bool fits(const Pattern *pattern, const Column *words, size_t first) {
    for (size_t i = 0; pattern->words && i < pattern->length; i++) {
        if (!column_is_null(pattern->words, i) && compare_rows(pattern->words, i, words, first + i))
            return false;
    }
    return true;
}

static void add_sentence(const Invocation *invocation, Counts *counts, const Column *sentences,
                         size_t row, Column *ngram) {
    const Pattern *pattern = invocation->call->data;
    ListEntry list = column_is_null(sentences, row) ? (ListEntry){0} : column_list(sentences, row);
    for (size_t first = list.offset; first + pattern->length <= list.offset + list.length;
         first++) {
        if (!fits(pattern, sentences->children[0], first))
            continue;
        size_t start = ngram->children[0]->count;
        for (size_t i = 0; i < pattern->length; i++) {
            if (!pattern->words || column_is_null(pattern->words, i))
                column_set_from(ngram->children[0], column_extend(ngram->children[0], 1),
                                sentences->children[0], first + i);
        }
        *(ListEntry *)ngram->values = (ListEntry){start, ngram->children[0]->count - start};
        add_ngram(invocation, counts, ngram, 0, 1);
    }
}

static bool update(const Invocation *invocation, void *const *states, UNUSED Error *error) {
    const Column *texts = invocation->arguments[0];
    Column *ngram = column_create(invocation->arena, ngram_type(invocation->call), 1);
    bool has_sentences = type_is_nested(texts->children[0]->type);
    FOR_EACH_VALID_ROW (row, texts) {
        ListEntry sentences = has_sentences ? column_list(texts, row) : (ListEntry){row, 1};
        for (size_t i = 0; i < sentences.length; i++)
            add_sentence(invocation, states[row], has_sentences ? texts->children[0] : texts,
                         sentences.offset + i, ngram);
    }
    return true;
}

static void combine(const Invocation *invocation, void *const *sources, void *const *targets) {
    for (size_t row = 0; row < invocation->row_count; row++) {
        const Counts *source = sources[row];
        for (size_t i = 0; source->frequencies && i < source->frequencies->count; i++)
            add_ngram(invocation, targets[row], source->ngrams.values, i,
                      column_real(source->frequencies, i));
    }
}

static int compare_commonest_first(const void *left, const void *right, void *state) {
    const Counts *counts = state;
    size_t rows[] = {*(const uint32_t *)left, *(const uint32_t *)right};
    int order = compare_rows(counts->frequencies, rows[1], counts->frequencies, rows[0]);
    return order ? order
                 : compare_rows(counts->ngrams.values, rows[0], counts->ngrams.values, rows[1]);
}

static bool finish(const Invocation *invocation, void *const *states, Column *result,
                   UNUSED Error *error) {
    const Pattern *pattern = invocation->call->data;
    for (size_t row = 0; row < invocation->row_count; row++) {
        const Counts *counts = states[row];
        if (!counts->frequencies) {
            column_set_null(result, row);
            continue;
        }
        size_t count = counts->frequencies->count;
        uint32_t *order = ARENA_ARRAY(invocation->arena, uint32_t, count);
        for (size_t i = 0; i < count; i++)
            order[i] = (uint32_t)i;
        qsort_r(order, count, sizeof *order, compare_commonest_first, states[row]);
        count = min_size(count, pattern->wanted_count);
        size_t first = column_set_list(result, row, count);
        for (size_t i = 0; i < count; i++) {
            column_set_from(result->children[0]->children[0], first + i, counts->ngrams.values,
                            order[i]);
            column_set_from(result->children[0]->children[1], first + i, counts->frequencies,
                            order[i]);
        }
    }
    return true;
}

static bool read_context(Call *call, Pattern *pattern, Error *error) {
    const Column *context = call->constants[1];
    if (!context || context->type->kind != TYPE_ARRAY || column_is_null(context, 0) ||
        !column_list(context, 0).length)
        return call_refuses(call, 1, "a constant array of words and NULLs", error);
    ListEntry list = column_list(context, 0);
    Column *words = column_of_nulls(call->arena, type_of(TYPE_STRING), list.length);
    if (type_is_text(context->children[0]->type)) {
        words = column_create(call->arena, words->type, list.length);
        for (size_t i = 0; i < list.length; i++)
            column_set_from(words, i, context->children[0], list.offset + i);
    }
    *pattern = (Pattern){words, list.length, pattern->wanted_count};
    return true;
}

static bool bind_ngrams(Call *call, Error *error) {
    static const Aggregate aggregate = {
        .state_size = sizeof(Counts), .update = update, .combine = combine, .finish = finish};
    int64_t length = 0;
    int64_t count;
    bool has_context = text_equal(call->function->name, "context_ngrams");
    if (!call_expects_count(call, 3, 4, error) ||
        !call_reads_integer(call, 2, 1, INT32_MAX, &count, error) ||
        (!has_context && !call_reads_integer(call, 1, 1, INT32_MAX, &length, error)))
        return false;
    const Type *word = call->argument_types[0];
    for (int depth = 0; depth < 2 && word->kind == TYPE_ARRAY; depth++)
        word = type_child(word, 0);
    if (word == call->argument_types[0] || !type_is_text(word))
        return call_refuses(call, 0, "an array of strings, or of such arrays", error);
    Pattern *pattern =
        ARENA_MAKE(call->arena, Pattern, .length = (size_t)length, .wanted_count = (size_t)count);
    FieldList fields = {0};
    LIST_PUSH(call->arena, fields,
              {.name = "ngram", .type = type_array(call->arena, type_of(TYPE_STRING))});
    LIST_PUSH(call->arena, fields, {.name = "estfrequency", .type = type_of(TYPE_DOUBLE)});
    call->data = pattern;
    return (!has_context || read_context(call, pattern, error)) &&
           call_aggregates(call, type_array(call->arena, type_struct(call->arena, fields)),
                           &aggregate);
}

const Function ngram_functions[] = {
    {"ngrams", FUNCTION_AGGREGATE, "ngrams(words, n, count)",
     "The commonest runs of n words, with their frequencies.", bind_ngrams, NULL},
    {"context_ngrams", FUNCTION_AGGREGATE, "context_ngrams(words, context, count)",
     "The words that most often stand where the context has NULLs.", bind_ngrams, NULL},
    {0},
};
