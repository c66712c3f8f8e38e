#include "formats/parquet/nesting.h"

#include "base/vectorised.h"
#include "formats/columnar/group_reader.h"
#include "serde/convert.h"

enum {
    DEEPEST_ELEMENT = 255 // so a level fits in a byte
};

// The schema.

typedef struct SchemaReading {
    const ThriftValue *elements;
    size_t next;
    size_t leaf_count;
    Arena *arena;
} SchemaReading;

static const ParquetElement *read_element(SchemaReading *reading, const ParquetElement *parent,
                                          size_t depth) {
    const ThriftValue *fields = thrift_item(reading->elements, reading->next++);
    if (!fields || depth > DEEPEST_ELEMENT)
        return NULL;
    int64_t repetition =
        depth ? thrift_integer(fields, ELEMENT_REPETITION, PARQUET_REQUIRED) : PARQUET_REQUIRED;
    ParquetElement *element = ARENA_MAKE(
        reading->arena, ParquetElement, .fields = fields,
        .name = thrift_bytes(fields, ELEMENT_NAME), .is_repeated = repetition == PARQUET_REPEATED,
        .definition = parent->definition + (repetition != PARQUET_REQUIRED),
        .repetition = parent->repetition + (repetition == PARQUET_REPEATED),
        .ordinal = reading->leaf_count);
    int64_t child_count = thrift_integer(fields, ELEMENT_CHILD_COUNT, 0);
    reading->leaf_count += child_count <= 0 && thrift_field(fields, ELEMENT_PHYSICAL);
    for (int64_t i = 0; i < child_count; i++) {
        const ParquetElement *child = read_element(reading, element, depth + 1);
        if (!child)
            return NULL;
        LIST_PUSH(reading->arena, element->children, child);
    }
    return element;
}

const ParquetElement *parquet_read_schema(const ThriftValue *elements, size_t *leaf_count,
                                          Arena *arena) {
    SchemaReading reading = {.elements = elements, .arena = arena};
    const ParquetElement *root = read_element(&reading, &(ParquetElement){0}, 0);
    *leaf_count = reading.leaf_count;
    return root;
}

// Matching.

const ParquetElement *parquet_find_child(const ParquetMatcher *matcher, const ParquetElement *group,
                                         const Field *field, size_t place) {
    if (matcher->by_position ||
        (place < group->children.count &&
         bytes_equal_ignoring_case(group->children.items[place]->name, field->name)))
        return place < group->children.count ? group->children.items[place] : NULL;
    FOR_EACH (child, group->children) {
        if (bytes_equal_ignoring_case((*child)->name, field->name))
            return *child;
    }
    return NULL;
}

// Without a type, only its levels are wanted.
static ParquetLeaf *add_leaf(ParquetMatcher *matcher, const ParquetElement *element,
                             const Type *type) {
    Arena *arena = matcher->arena;
    ParquetLeaf *leaf =
        ARENA_MAKE(arena, ParquetLeaf, .ordinal = element->ordinal, .zone = matcher->time->zone,
                   .top_definition = element->definition, .top_repetition = element->repetition,
                   .page_arena = arena_create_child(arena), .unframed = buffer_create(arena));
    if (!parquet_find_meaning(element->fields, type ? type : type_of(TYPE_BIGINT), matcher->time,
                              &leaf->meaning, arena, matcher->error))
        return NULL;
    leaf->type = type ? type : leaf->meaning.stored;
    LIST_PUSH(arena, matcher->leaves, leaf);
    return leaf;
}

static ParquetNode *make_node(const ParquetMatcher *matcher, const Type *type,
                              uint32_t definition) {
    return ARENA_MAKE(matcher->arena, ParquetNode, .type = type, .definition = definition,
                      .children = ARENA_ARRAY(matcher->arena, ParquetNode *, type->children.count));
}

static ParquetNode *refuse(const ParquetMatcher *matcher, const char *stored, const Type *type) {
    refuse_stored_type(stored, type, matcher->error);
    return NULL;
}

static ParquetNode *match_fields(ParquetMatcher *matcher, const ParquetElement *group,
                                 const Type *type, bool is_map_entry) {
    ParquetNode *node = make_node(matcher, type, group->definition);
    for (size_t i = 0; i < type->children.count; i++) {
        const Field *field = &type->children.items[i];
        const ParquetElement *child = parquet_find_child(
            is_map_entry ? &(ParquetMatcher){.by_position = true} : matcher, group, field, i);
        node->children[i] = child ? parquet_match(matcher, child, field->type) : NULL;
        if (child && !node->children[i])
            return NULL;
        if (child)
            node->leaf = node->children[i]->leaf;
    }
    while (!node->leaf && group->children.count)
        group = group->children.items[0];
    if (!node->leaf)
        node->leaf = add_leaf(matcher, group, NULL);
    return node->leaf ? node : NULL;
}

static ParquetNode *match_one(ParquetMatcher *matcher, const ParquetElement *element,
                              const Type *type);

// Writers differ in whether the repeated group is the element, or only wraps it.
static bool wraps_element(const ParquetElement *repeated, const Type *element) {
    if (repeated->children.count != 1)
        return false;
    const ParquetElement *only = repeated->children.items[0];
    if (only->is_repeated)
        return false;
    if (element->kind != TYPE_STRUCT)
        return true;
    bool has_old_name =
        bytes_equal(repeated->name, bytes_of("array")) ||
        memmem(repeated->name.data, repeated->name.length, "_tuple", strlen("_tuple"));
    return only->children.count && !has_old_name;
}

static ParquetNode *match_list(ParquetMatcher *matcher, const ParquetElement *repeated,
                               const Type *type, bool may_wrap) {
    const Type *element = type_child(type, 0);
    ParquetNode *node = make_node(matcher, type, repeated->definition - 1);
    node->repeated = repeated;
    if (type->kind == TYPE_MAP)
        node->children[0] = repeated->children.count
                                ? match_fields(matcher, repeated, element, true)
                                : refuse(matcher, "a list", type);
    else if (may_wrap && wraps_element(repeated, element))
        node->children[0] = match_one(matcher, repeated->children.items[0], element);
    else
        node->children[0] = match_one(matcher, repeated, element);
    node->leaf = node->children[0] ? node->children[0]->leaf : NULL;
    return node->leaf ? node : NULL;
}

// One occurrence of an element that may be repeated.
static ParquetNode *match_one(ParquetMatcher *matcher, const ParquetElement *element,
                              const Type *type) {
    if (!element->children.count != !type_is_nested(type) || type->kind == TYPE_UNION)
        return refuse(matcher,
                      element->children.count ? "a nested value" : "a value that is not nested",
                      type);
    if (type->layout == LAYOUT_LIST)
        return element->children.count == 1 && element->children.items[0]->is_repeated
                   ? match_list(matcher, element->children.items[0], type, true)
                   : refuse(matcher, "a struct", type);
    int64_t converted = thrift_integer(element->fields, ELEMENT_CONVERTED, CONVERTED_NONE);
    if (type->kind == TYPE_STRUCT)
        return converted == CONVERTED_LIST || converted == CONVERTED_MAP
                   ? refuse(matcher, "a list or map", type)
                   : match_fields(matcher, element, type, false);
    ParquetNode *node = make_node(matcher, type, element->definition);
    node->leaf = add_leaf(matcher, element, type);
    return node->leaf ? node : NULL;
}

ParquetNode *parquet_match(ParquetMatcher *matcher, const ParquetElement *element,
                           const Type *type) {
    if (!element->is_repeated)
        return match_one(matcher, element, type);
    return type->layout == LAYOUT_LIST ? match_list(matcher, element, type, false)
                                       : refuse(matcher, "a list", type);
}

// Assembly. A node has a row for each element of the nearest list above it, or else for each row.

typedef struct Slots {
    uint32_t definition; // an entry with a lower one is in no such element
    uint32_t repetition; // an entry with a higher one continues the same element
    size_t count;
} Slots;

static uint32_t definition_at(const ParquetLeaf *leaf, size_t entry) {
    return leaf->run.definitions ? leaf->run.definitions[entry] : leaf->top_definition;
}

static bool starts_slot(const ParquetLeaf *leaf, size_t entry, uint32_t definition,
                        uint32_t repetition) {
    return (definition_at(leaf, entry) >= definition) &
           (!leaf->run.repetitions || leaf->run.repetitions[entry] <= repetition);
}

// For a leaf in no list, whose entries are the rows. Gives how many reach the level.
VECTORISED static size_t mark_defined(const uint8_t *definitions, size_t count, uint32_t level,
                                      uint64_t *validity) {
    size_t total = 0;
    for (size_t first = 0; first < count; first += 64) {
        uint8_t flags[64] = {0};
        for (size_t i = 0, length = min_size(count - first, 64); i < length; i++)
            flags[i] = definitions[first + i] >= (uint8_t)level;
        for (size_t i = 0; i < 64; i += 8) {
            uint64_t eight;
            memcpy(&eight, flags + i, sizeof eight);
            // The multiplications gather the bytes' low bits, and add them up.
            validity[first / 64] |= eight * UINT64_C(0x0102040810204080) >> 56 << i;
            total += eight * UINT64_C(0x0101010101010101) >> 56;
        }
    }
    return total;
}

// NULL if the leaf does not have as many slots as the others do.
static uint64_t *find_validity(const ParquetNode *node, Slots slots, size_t *valid_count,
                               Arena *arena) {
    const ParquetLeaf *leaf = node->leaf;
    uint64_t *validity =
        ARENA_ARRAY(arena, uint64_t, validity_words(max_size(leaf->run.count, slots.count)));
    size_t row = 0;
    *valid_count = 0;
    if (leaf->run.count == slots.count && !leaf->top_repetition && leaf->run.definitions) {
        *valid_count = mark_defined(leaf->run.definitions, slots.count, node->definition, validity);
        return validity;
    }
    for (size_t entry = 0; entry < leaf->run.count; entry++) {
        uint64_t starts = starts_slot(leaf, entry, slots.definition, slots.repetition);
        uint64_t is_valid = starts & (definition_at(leaf, entry) >= node->definition);
        validity[row / 64] |= is_valid << row % 64;
        *valid_count += is_valid;
        row += starts;
    }
    return row == slots.count ? validity : NULL;
}

// Gives the slots of the elements.
static Slots measure_lists(const ParquetNode *node, Slots slots, ListEntry *lists) {
    const ParquetLeaf *leaf = node->leaf;
    Slots elements = {node->repeated->definition, node->repeated->repetition, 0};
    // With no branch, since where lists end cannot be foreseen. `lists` has room for one more.
    size_t count = 0;
    for (size_t entry = 0; entry < leaf->run.count; entry++) {
        lists[count].offset = elements.count;
        count += starts_slot(leaf, entry, slots.definition, slots.repetition);
        elements.count +=
            (count > 0) & starts_slot(leaf, entry, elements.definition, elements.repetition);
    }
    lists[count].offset = elements.count;
    for (size_t i = 0; i < count; i++)
        lists[i].length = lists[i + 1].offset - lists[i].offset;
    return elements;
}

static const Column *assemble(const ParquetNode *node, Slots slots, Arena *arena) {
    const Type *type = node->type;
    const LeafRun *run = &node->leaf->run;
    if (!type_is_nested(type) && run->values->count == slots.count)
        return run->values;
    size_t valid_count;
    uint64_t *validity = find_validity(node, slots, &valid_count, arena);
    if (!validity || !type_is_nested(type))
        return validity && valid_count == run->values->count
                   ? column_spread(arena, run->values, validity, slots.count)
                   : NULL;
    Column *column = column_of_parent(arena, type, slots.count + 1);
    column->count = slots.count;
    if (valid_count < slots.count)
        column_add_nulls(column, &(Column){.validity = validity});
    if (type->layout == LAYOUT_LIST)
        slots = measure_lists(node, slots, column->values);
    for (size_t i = 0; i < type->children.count; i++) {
        const Column *child = node->children[i]
                                  ? assemble(node->children[i], slots, arena)
                                  : column_of_nulls(arena, type_child(type, i), slots.count);
        if (!child)
            return NULL;
        column->children[i] = (Column *)column_flatten(arena, child);
    }
    return column;
}

const Column *parquet_assemble(const ParquetNode *node, size_t row_count, Arena *arena,
                               Error *error) {
    const Column *column = assemble(node, (Slots){.count = row_count}, arena);
    if (!column)
        error_set(error, "the levels of its pages are corrupt");
    return column;
}
