#include "storage/hbase/filters.h"

#include "clients/hbase/filter.h"
#include "storage/hbase/key_ranges.h"
#include "storage/hbase/patterns.h"
#include "storage/hbase/spellings.h"
#include "storage/store.h"

// The server runs every filter of the tree on every cell.
enum {
    MOST_COMPARED_RANGES = 8,
    MOST_TERMS = 64,
    LONGEST_FILTER_BYTES = 256 << 10,
    LONGEST_QUOTE = 60,
};

typedef LIST(RowTest) RowTestList;

typedef struct Translator {
    Arena *arena;
    const Mapping *mapping;
    bool tests_cells;
} Translator;

// A cell that a leaf tests.
typedef struct Subject {
    Arena *arena;
    Bytes family;
    Bytes qualifier;
    bool keeps_missing;
} Subject;

static const RowTest unknown = {.text = ""};

const char *quote_bytes(Arena *arena, Bytes bytes) {
    Buffer *text = buffer_create(arena);
    buffer_append_byte(text, '"');
    buffer_append_visible(text, (Bytes){bytes.data, min_size(bytes.length, LONGEST_QUOTE)});
    buffer_append_text(text, bytes.length > LONGEST_QUOTE ? "\"..." : "\"");
    return buffer_text(text);
}

static RowTest combine(Arena *arena, PredicateKind kind, RowTestList tests) {
    BytesList filters = {0};
    Buffer *text = buffer_create(arena);
    size_t byte_count = 0;
    bool is_exact = true;
    FOR_EACH (test, tests) {
        bool is_left_out =
            byte_count + test->filter.length > LONGEST_FILTER_BYTES || filters.count == MOST_TERMS;
        if (kind == PREDICATE_OR && (is_left_out || !test->filter.length))
            return unknown;
        is_exact &= test->is_exact && !is_left_out;
        if (is_left_out || !test->filter.length)
            continue;
        buffer_format(text, "%s%s",
                      !filters.count         ? ""
                      : kind == PREDICATE_OR ? " OR "
                                             : " AND ",
                      test->text);
        LIST_PUSH(arena, filters, test->filter);
        byte_count += test->filter.length;
    }
    if (kind == PREDICATE_OR && !filters.count)
        return unknown;
    return (RowTest){(kind == PREDICATE_OR ? filter_any_of : filter_all_of)(arena, filters),
                     arena_format(arena, kind == PREDICATE_OR && filters.count > 1 ? "(%s)" : "%s",
                                  buffer_text(text)),
                     is_exact};
}

static RowTest both(Arena *arena, RowTest first, RowTest second) {
    return combine(arena, PREDICATE_AND, (RowTestList){(RowTest[]){first, second}, 2, 0});
}

static RowTest test_cell(const Subject *subject, ByteTest test) {
    static const char *const relations[] = {"<", "<=", "=", "<>", ">=", ">"};
    Arena *arena = subject->arena;
    Buffer *text = buffer_create(arena);
    buffer_format(text, "%.*s:", BYTES_FORMAT(subject->family));
    buffer_append_visible(text, subject->qualifier);
    if (test.is_pattern)
        buffer_append_text(text, " fits a pattern");
    else
        buffer_format(text, " %s %s", relations[test.relation], quote_bytes(arena, test.operand));
    buffer_append_text(text, subject->keeps_missing ? " if present" : "");
    return (RowTest){
        filter_row_value(arena, subject->family, subject->qualifier, test, subject->keeps_missing),
        buffer_text(text), true};
}

static RowTest test_bound(const Subject *subject, Bound bound, Relation inclusive,
                          Relation exclusive) {
    if (bound.kind == BOUND_NONE)
        return (RowTest){.text = "", .is_exact = true};
    return test_cell(subject, (ByteTest){bound.kind == BOUND_INCLUSIVE ? inclusive : exclusive,
                                         bound.value.bytes, false});
}

static RowTest test_range(const Subject *subject, Range range) {
    if (range_is_point(type_of(TYPE_BINARY), &range))
        return test_bound(subject, range.low, RELATION_EQUAL, RELATION_EQUAL);
    // Being there at all takes a filter too.
    if (range.low.kind == BOUND_NONE && range.high.kind == BOUND_NONE)
        range.low = (Bound){BOUND_INCLUSIVE, {.bytes = bytes_of("")}};
    return both(subject->arena,
                test_bound(subject, range.low, RELATION_GREATER_OR_EQUAL, RELATION_GREATER),
                test_bound(subject, range.high, RELATION_LESS_OR_EQUAL, RELATION_LESS));
}

static ByteTest byte_test_of(Arena *arena, const char *start, Pattern pattern) {
    return (ByteTest){pattern.rejects ? RELATION_NOT_EQUAL : RELATION_EQUAL,
                      bytes_of(arena_format(arena, "\\A%s(?:%s)", start, pattern.text)), true};
}

// Drops what lies within the spellings, but is read as NULL.
static RowTest test_not_null(const Subject *subject, const ValueFormat *format,
                             const Domain *spelled) {
    if (format->encoding == ENCODING_TEXT && format->text->has_null_text &&
        domain_contains(spelled, (Scalar){.bytes = format->text->null_text}))
        return test_cell(subject, (ByteTest){RELATION_NOT_EQUAL, format->text->null_text, false});
    if (format->encoding == ENCODING_TEXT || format->type->kind == TYPE_BINARY ||
        domain_list_values(subject->arena, spelled, MOST_COMPARED_RANGES, &(ScalarList){0}))
        return (RowTest){.text = "", .is_exact = true};
    const char *width = arena_format(subject->arena, "\\A.{%d}\\z", format->type->width_bytes);
    return test_cell(subject, (ByteTest){RELATION_EQUAL, bytes_of(width), true});
}

static RowTest test_by_comparisons(const Subject *subject, const ValueFormat *format,
                                   const Domain *domain) {
    Arena *arena = subject->arena;
    Spellings spellings = spellings_of(arena, format, domain, (SpellingWishes){0});
    RangeList ranges = spellings.bytes.ranges;
    if (ranges.count > MOST_COMPARED_RANGES) {
        ranges = (RangeList){(Range[]){domain_hull(&spellings.bytes)}, 1, 0};
        ranges.items = arena_copy(arena, ranges.items, sizeof(Range));
        spellings.is_exact = false;
    }
    RowTestList terms = {0};
    FOR_EACH (range, ranges)
        LIST_PUSH(arena, terms, test_range(subject, *range));
    RowTest test = combine(arena, PREDICATE_OR, terms);
    test.is_exact &= spellings.is_exact;
    return test.is_exact && !domain->has_null
               ? both(arena, test, test_not_null(subject, format, &spellings.bytes))
               : test;
}

static RowTest test_value(const Subject *subject, const ValueFormat *format, const Domain *domain) {
    bool is_parsed = format->encoding == ENCODING_TEXT && !type_is_text(format->type);
    Pattern pattern = is_parsed || (domain->has_null && format->encoding == ENCODING_BINARY) ||
                              domain->ranges.count > MOST_COMPARED_RANGES
                          ? pattern_of(subject->arena, format, domain, NO_DELIMITER)
                          : (Pattern){0};
    if (!pattern.text)
        return is_parsed ? unknown : test_by_comparisons(subject, format, domain);
    RowTest test = test_cell(subject, byte_test_of(subject->arena, "", pattern));
    test.is_exact = pattern.is_exact;
    return test;
}

// Only a map key with a single spelling names one cell.
static bool find_map_cell(const Slot *slot, const Column *key, Subject *subject) {
    Buffer *qualifier = buffer_create(subject->arena);
    if (slot->hides_prefix)
        buffer_append(qualifier, slot->qualifier);
    if (!format_keeps_order(&slot->map_key) || !type_equal(key->type, slot->map_key.type) ||
        !value_encode(&slot->map_key, key, 0, qualifier, &(Error){0}))
        return false;
    subject->qualifier = buffer_bytes(qualifier);
    return bytes_start_with(subject->qualifier, slot->qualifier);
}

static RowTest test_map_entry(const Slot *slot, const Predicate *leaf, Subject *subject) {
    if (leaf->path.count != 1 || leaf->domain.has_null ||
        !find_map_cell(slot, leaf->path.items[0].key, subject))
        return unknown;
    // An empty cell is no entry.
    return both(subject->arena, test_value(subject, &slot->value, &leaf->domain),
                test_cell(subject, (ByteTest){RELATION_NOT_EQUAL, bytes_of(""), false}));
}

static RowTest test_key_part(const Translator *translator, const KeyPart *part,
                             const Domain *domain) {
    Arena *arena = translator->arena;
    const KeyShape *shape = &translator->mapping->shape;
    size_t number = (size_t)(part - shape->parts.items);
    int delimiter = shape->is_padded || !shape->delimiter.length
                        ? NO_DELIMITER
                        : (uint8_t)shape->delimiter.data[0];
    size_t offset = shape->salt_buckets > 0;
    for (size_t i = 0; shape->is_padded && i < number; i++)
        offset += shape->parts.items[i].format.width + shape->delimiter.length;
    const char *start = arena_format(arena, ".{%zu}", offset);
    if (number && !shape->is_padded)
        start = arena_format(arena, "%s(?:[^\\x%02X]*+\\x%02X){%zu}", start, delimiter, delimiter,
                             number);
    bool takes_rest = number + 1 == shape->parts.count && !shape->ignores_extra_parts;
    Pattern pattern =
        pattern_of(arena, &part->format, domain, takes_rest ? NO_DELIMITER : delimiter);
    // A key may end before this part, and then matches no pattern.
    bool may_be_missing = number && !shape->is_padded;
    if (!pattern.text || (may_be_missing && domain->has_null && !pattern.rejects))
        return unknown;
    return (RowTest){filter_row_key(arena, byte_test_of(arena, start, pattern)),
                     shape->parts.count > 1
                         ? arena_format(arena, "key part %zu fits a pattern", number + 1)
                         : "key fits a pattern",
                     pattern.is_exact};
}

static const Slot *slot_of(const Mapping *mapping, const Predicate *leaf) {
    return leaf->column < mapping->table->storage.columns.count ? mapping->by_column[leaf->column]
                                                                : NULL;
}

static RowTest test_leaf(const Translator *translator, const Predicate *leaf) {
    const KeyPart *part = key_part_of(translator->mapping, leaf);
    if (part)
        return test_key_part(translator, part, &leaf->domain);
    const Slot *slot = slot_of(translator->mapping, leaf);
    if (!slot || !translator->tests_cells || slot->packing || slot->kind < SLOT_CELL)
        return unknown;
    Subject subject = {translator->arena, slot->family, slot->qualifier, leaf->domain.has_null};
    if (slot->kind == SLOT_MAP)
        return test_map_entry(slot, leaf, &subject);
    return leaf->path.count ? unknown : test_value(&subject, &slot->value, &leaf->domain);
}

static RowTest test_all(const Translator *translator, PredicateKind kind, PredicateList parts) {
    RowTestList tests = {0};
    if (kind == PREDICATE_OR && parts.count > MOST_TERMS)
        return unknown;
    FOR_EACH (part, parts)
        LIST_PUSH(translator->arena, tests,
                  (*part)->kind == PREDICATE_DOMAIN
                      ? test_leaf(translator, *part)
                      : test_all(translator, (*part)->kind, (*part)->parts));
    return combine(translator->arena, kind, tests);
}

RowTest row_test_of(Arena *arena, const Mapping *mapping, PredicateList conjuncts,
                    bool tests_cells) {
    return test_all(&(Translator){arena, mapping, tests_cells}, PREDICATE_AND, conjuncts);
}

bool predicate_needs_cell(const Mapping *mapping, const Predicate *predicate) {
    if (predicate->kind == PREDICATE_DOMAIN) {
        const Slot *slot = slot_of(mapping, predicate);
        return slot && slot->kind >= SLOT_CELL && !predicate->domain.has_null;
    }
    bool needs_all = predicate->kind == PREDICATE_OR;
    FOR_EACH (part, predicate->parts) {
        if (predicate_needs_cell(mapping, *part) != needs_all)
            return !needs_all;
    }
    return needs_all;
}
