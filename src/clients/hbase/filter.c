#include "clients/hbase/filter.h"

#include "base/protobuf.h"
#include "clients/hbase/messages.h"

enum {
    MUST_PASS_ALL = 1,
    MUST_PASS_ONE = 2,
    JAVA_PATTERN_DOTALL = 32,
};

static size_t open_object(Buffer *buffer, const char *class_name) {
    size_t name = protobuf_open(buffer, PAIR_NAME);
    buffer_append_text(buffer, "org.apache.hadoop.hbase.filter.");
    buffer_append_text(buffer, class_name);
    protobuf_close(buffer, name);
    return protobuf_open(buffer, PAIR_VALUE);
}

typedef struct Draft {
    Buffer *buffer;
    size_t opened;
} Draft;

static Draft start(Arena *arena, const char *class_name) {
    Buffer *buffer = buffer_create(arena);
    return (Draft){buffer, open_object(buffer, class_name)};
}

static Bytes finish(Draft draft) {
    protobuf_close(draft.buffer, draft.opened);
    return buffer_bytes(draft.buffer);
}

static Bytes combine(Arena *arena, int rule, BytesList filters) {
    BytesList kept = {0};
    FOR_EACH (filter, filters) {
        if (filter->length)
            LIST_PUSH(arena, kept, *filter);
        else if (rule == MUST_PASS_ONE)
            return *filter;
    }
    if (kept.count <= 1)
        return kept.count ? kept.items[0] : (Bytes){0};
    Draft list = start(arena, "FilterList");
    protobuf_put_number(list.buffer, FILTER_LIST_OPERATOR, (uint64_t)rule);
    FOR_EACH (filter, kept)
        protobuf_put_bytes(list.buffer, FILTER_LIST_FILTER, *filter);
    return finish(list);
}

Bytes filter_all_of(Arena *arena, BytesList filters) {
    return combine(arena, MUST_PASS_ALL, filters);
}

Bytes filter_any_of(Arena *arena, BytesList filters) {
    return combine(arena, MUST_PASS_ONE, filters);
}

Bytes filter_both(Arena *arena, Bytes first, Bytes second) {
    return filter_all_of(arena, (BytesList){(Bytes[]){first, second}, 2, 0});
}

Bytes filter_either(Arena *arena, Bytes first, Bytes second) {
    return filter_any_of(arena, (BytesList){(Bytes[]){first, second}, 2, 0});
}

static void put_comparator(Buffer *buffer, int field, ByteTest test) {
    size_t comparator = protobuf_open(buffer, field);
    size_t body =
        open_object(buffer, test.is_pattern ? "RegexStringComparator" : "BinaryComparator");
    if (test.is_pattern) {
        protobuf_put_bytes(buffer, REGEX_PATTERN, test.operand);
        protobuf_put_number(buffer, REGEX_FLAGS, JAVA_PATTERN_DOTALL);
        protobuf_put_text(buffer, REGEX_CHARSET, "ISO-8859-1");
    } else {
        size_t comparable = protobuf_open(buffer, BINARY_COMPARATOR_COMPARABLE);
        protobuf_put_bytes(buffer, COMPARABLE_VALUE, test.operand);
        protobuf_close(buffer, comparable);
    }
    protobuf_close(buffer, body);
    protobuf_close(buffer, comparator);
}

static Bytes comparing(Arena *arena, const char *class_name, ByteTest test) {
    Draft filter = start(arena, class_name);
    size_t comparison = protobuf_open(filter.buffer, COMPARING_FILTER_COMPARISON);
    protobuf_put_number(filter.buffer, COMPARISON_OPERATOR, test.relation);
    put_comparator(filter.buffer, COMPARISON_COMPARATOR, test);
    protobuf_close(filter.buffer, comparison);
    return finish(filter);
}

Bytes filter_row_key(Arena *arena, ByteTest test) {
    return comparing(arena, "RowFilter", test);
}

Bytes filter_row_value(Arena *arena, Bytes family, Bytes qualifier, ByteTest test,
                       bool keeps_missing) {
    Draft filter = start(arena, "SingleColumnValueFilter");
    protobuf_put_bytes(filter.buffer, VALUE_FILTER_FAMILY, family);
    protobuf_put_bytes(filter.buffer, VALUE_FILTER_QUALIFIER, qualifier);
    protobuf_put_number(filter.buffer, VALUE_FILTER_OPERATOR, test.relation);
    put_comparator(filter.buffer, VALUE_FILTER_COMPARATOR, test);
    protobuf_put_number(filter.buffer, VALUE_FILTER_DROPS_MISSING, !keeps_missing);
    protobuf_put_number(filter.buffer, VALUE_FILTER_TESTS_LATEST, true);
    return finish(filter);
}

Bytes filter_row_ranges(Arena *arena, KeyRangeList ranges) {
    Draft filter = start(arena, "MultiRowRangeFilter");
    FOR_EACH (range, ranges) {
        size_t opened = protobuf_open(filter.buffer, RANGES_FILTER_RANGE);
        protobuf_put_bytes(filter.buffer, ROW_RANGE_START, range->start);
        protobuf_put_number(filter.buffer, ROW_RANGE_INCLUDES_START, true);
        protobuf_put_bytes(filter.buffer, ROW_RANGE_STOP, range->stop);
        protobuf_put_number(filter.buffer, ROW_RANGE_INCLUDES_STOP, false);
        protobuf_close(filter.buffer, opened);
    }
    return finish(filter);
}

Bytes filter_family(Arena *arena, Bytes family) {
    return comparing(arena, "FamilyFilter", (ByteTest){RELATION_EQUAL, family, false});
}

Bytes filter_qualifier(Arena *arena, Bytes qualifier) {
    return comparing(arena, "QualifierFilter", (ByteTest){RELATION_EQUAL, qualifier, false});
}

Bytes filter_qualifier_prefix(Arena *arena, Bytes prefix) {
    Draft filter = start(arena, "ColumnPrefixFilter");
    protobuf_put_bytes(filter.buffer, PREFIX_FILTER_PREFIX, prefix);
    return finish(filter);
}

Bytes filter_first_cell(Arena *arena) {
    return finish(start(arena, "FirstKeyOnlyFilter"));
}

static Bytes key_only(Arena *arena, bool gives_lengths) {
    Draft filter = start(arena, "KeyOnlyFilter");
    protobuf_put_number(filter.buffer, KEY_ONLY_FILTER_GIVES_LENGTH, gives_lengths);
    return finish(filter);
}

Bytes filter_without_values(Arena *arena) {
    return key_only(arena, false);
}

Bytes filter_value_lengths(Arena *arena) {
    return key_only(arena, true);
}
