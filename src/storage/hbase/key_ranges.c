#include "storage/hbase/key_ranges.h"

#include "storage/hbase/spellings.h"
#include "storage/store.h"

#include <stdlib.h>

enum {
    // Beyond this, more parts of a key and more spellings of a number are left to filters.
    MOST_RANGES = 50000,
    MOST_TAILS = 2000,
};

static Bytes join(Arena *arena, Bytes first, Bytes second) {
    char *joined = arena_allocate(arena, first.length + second.length + 1);
    if (first.length)
        memcpy(joined, first.data, first.length);
    if (second.length)
        memcpy(joined + first.length, second.data, second.length);
    return (Bytes){joined, first.length + second.length};
}

static Bytes prefix_end(Arena *arena, Bytes prefix) {
    return range_of_prefix(arena, prefix).high.value.bytes;
}

bool key_ranges_are_points(KeyRangeList ranges) {
    FOR_EACH (range, ranges) {
        if (!key_range_is_point(*range))
            return false;
    }
    return true;
}

KeyRange key_range_after(Arena *arena, Bytes prefix, KeyRange tail) {
    return (KeyRange){join(arena, prefix, tail.start), tail.stop.length
                                                           ? join(arena, prefix, tail.stop)
                                                           : prefix_end(arena, prefix)};
}

KeyRangeList key_ranges_within(Arena *arena, KeyRangeList ranges, KeyRange bounds) {
    size_t first = 0;
    for (size_t end = ranges.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (key_is_before(bounds.start, ranges.items[middle].stop))
            end = middle;
        else
            first = middle + 1;
    }
    KeyRangeList within = {0};
    for (size_t i = first; i < ranges.count && key_is_before(ranges.items[i].start, bounds.stop);
         i++)
        LIST_PUSH(arena, within, key_range_intersect(ranges.items[i], bounds));
    return within;
}

static int compare_starts(const void *left, const void *right) {
    return bytes_compare(((const KeyRange *)left)->start, ((const KeyRange *)right)->start);
}

// Sorts and merges.
static KeyRangeList tidy(KeyRangeList ranges) {
    if (ranges.count)
        qsort(ranges.items, ranges.count, sizeof(KeyRange), compare_starts);
    size_t count = 0;
    FOR_EACH (range, ranges) {
        KeyRange *last = count ? &ranges.items[count - 1] : NULL;
        if (!key_is_before(range->start, range->stop))
            continue;
        if (!last || (last->stop.length && bytes_compare(range->start, last->stop) > 0))
            ranges.items[count++] = *range;
        else if (last->stop.length && key_is_before(last->stop, range->stop))
            last->stop = range->stop;
    }
    ranges.count = count;
    return ranges;
}

static void add_conjuncts(Arena *arena, const Predicate *predicate, PredicateList *conjuncts) {
    if (predicate->kind != PREDICATE_AND)
        LIST_PUSH(arena, *conjuncts, predicate);
    for (size_t i = 0; predicate->kind == PREDICATE_AND && i < predicate->parts.count; i++)
        add_conjuncts(arena, predicate->parts.items[i], conjuncts);
}

PredicateList predicate_conjuncts(Arena *arena, const Predicate *predicate) {
    PredicateList conjuncts = {0};
    add_conjuncts(arena, predicate, &conjuncts);
    return conjuncts;
}

const KeyPart *key_part_of(const Mapping *mapping, const Predicate *leaf) {
    FOR_EACH (part, mapping->shape.parts) {
        if (part->column == leaf->column && part->path.count == leaf->path.count &&
            (!part->path.count || part->path.items[0].field == leaf->path.items[0].field))
            return part;
    }
    return NULL;
}

// With `only`, every leaf must test that part.
static bool tests_key(const Mapping *mapping, const Predicate *predicate, const KeyPart *only) {
    if (predicate->kind == PREDICATE_DOMAIN) {
        const KeyPart *part = key_part_of(mapping, predicate);
        return part && (!only || part == only);
    }
    FOR_EACH (part, predicate->parts) {
        if (!tests_key(mapping, *part, only))
            return false;
    }
    return true;
}

bool predicate_is_on_key(const Mapping *mapping, const Predicate *predicate) {
    return tests_key(mapping, predicate, NULL);
}

static bool tests_one_part(const Mapping *mapping, const Predicate *predicate) {
    FOR_EACH (part, mapping->shape.parts) {
        if (tests_key(mapping, predicate, part))
            return true;
    }
    return false;
}

// Goes through the parts in order. Single values of one make prefixes for the next.
typedef struct Walk {
    Arena *arena;
    const KeyShape *shape;
    const Domain *domains; // of each part
    size_t most_ranges;
    KeyRangeList ranges;
    bool is_exact;

} Walk;

static bool are_free(const Walk *walk, size_t first) {
    for (size_t i = first; i < walk->shape->parts.count; i++) {
        if (!domain_is_all(&walk->domains[i]))
            return false;
    }
    return true;
}

static bool may_be_missing(const Walk *walk, size_t first) {
    for (size_t i = first; i < walk->shape->parts.count; i++) {
        if (!walk->domains[i].has_null)
            return false;
    }
    return !walk->shape->is_padded;
}

static bool ends_in_delimiter(const KeyShape *shape, size_t part) {
    return !shape->is_padded && (part + 1 < shape->parts.count || shape->ignores_extra_parts);
}

static void add_prefix(Walk *walk, Bytes prefix) {
    LIST_PUSH(walk->arena, walk->ranges, {prefix, prefix_end(walk->arena, prefix)});
}

static void add_point(Walk *walk, Bytes key) {
    LIST_PUSH(walk->arena, walk->ranges, {key, key_successor(walk->arena, key)});
}

// A part that is the start of the stop sorts before it, but its delimiter may take the key past it.
static void add_shorter_parts(Walk *walk, Bytes prefix, KeyRange range) {
    Bytes delimiter = walk->shape->delimiter;
    for (size_t length = 0; length < range.stop.length; length++) {
        Bytes part = {range.stop.data, length};
        if ((uint8_t)delimiter.data[0] >= (uint8_t)range.stop.data[length] &&
            bytes_compare(part, range.start) >= 0)
            add_prefix(walk, join(walk->arena, join(walk->arena, prefix, part), delimiter));
    }
}

static void add_range(Walk *walk, size_t part, Bytes prefix, Range range) {
    Arena *arena = walk->arena;
    Bytes (*after)(Arena *, Bytes) = walk->shape->is_padded ? prefix_end : key_successor;
    KeyRange tail = {range.low.value.bytes, range.high.value.bytes};
    if (range.low.kind != BOUND_INCLUSIVE)
        tail.start = range.low.kind == BOUND_NONE ? bytes_of("") : after(arena, tail.start);
    if (range.high.kind != BOUND_EXCLUSIVE)
        tail.stop = range.high.kind == BOUND_NONE ? bytes_of("") : after(arena, tail.stop);
    if ((range.low.kind == BOUND_EXCLUSIVE && !tail.start.length) ||
        (range.high.kind == BOUND_EXCLUSIVE && !tail.stop.length))
        return;
    LIST_PUSH(arena, walk->ranges, key_range_after(arena, prefix, tail));
    if (ends_in_delimiter(walk->shape, part))
        add_shorter_parts(walk, prefix, tail);
    walk->is_exact &= are_free(walk, part + 1);
}

static BytesList walk_part(Walk *walk, size_t part, BytesList prefixes) {
    const KeyShape *shape = walk->shape;
    SpellingWishes wishes = {walk->most_ranges / prefixes.count, !are_free(walk, part + 1)};
    if (wishes.wants_points)
        wishes.most_ranges /= 100;
    Spellings spellings =
        spellings_of(walk->arena, &shape->parts.items[part].format, &walk->domains[part], wishes);
    RangeList ranges = spellings.bytes.ranges;
    walk->is_exact &= spellings.is_exact && !ends_in_delimiter(shape, part);
    if (prefixes.count > 1 && ranges.count > walk->most_ranges / prefixes.count) {
        ranges.items[0] = domain_hull(&spellings.bytes);
        ranges.count = min_size(ranges.count, 1);
        walk->is_exact = false;
    }
    bool is_last = part + 1 == shape->parts.count;
    BytesList longer = {0};
    FOR_EACH (prefix, prefixes) {
        FOR_EACH (range, ranges) {
            if (!range_is_point(spellings.bytes.type, range)) {
                add_range(walk, part, *prefix, *range);
                continue;
            }
            Bytes key = join(walk->arena, *prefix, range->low.value.bytes);
            if (is_last || may_be_missing(walk, part + 1))
                add_point(walk, key);
            if (!is_last || shape->ignores_extra_parts)
                LIST_PUSH(walk->arena, longer, join(walk->arena, key, shape->delimiter));
        }
    }
    return longer;
}

static KeyRangeList walk_from(Walk *walk, size_t part) {
    BytesList prefixes = {0};
    LIST_PUSH(walk->arena, prefixes, bytes_of(""));
    for (; prefixes.count && !are_free(walk, part); part++)
        prefixes = walk_part(walk, part, prefixes);
    FOR_EACH (prefix, prefixes)
        add_prefix(walk, *prefix);
    return tidy(walk->ranges);
}

static Walk start_walk(Arena *arena, const Mapping *mapping, const Predicate *predicate,
                       size_t most_ranges) {
    const KeyShape *shape = &mapping->shape;
    Domain *domains = ARENA_ARRAY(arena, Domain, shape->parts.count);
    for (size_t i = 0; i < shape->parts.count; i++) {
        const KeyPart *part = &shape->parts.items[i];
        domains[i] =
            predicate_domain(arena, predicate, part->column, part->path, part->format.type);
    }
    return (Walk){arena, shape, domains, most_ranges, .is_exact = true};
}

static KeyRangeList intersect(Arena *arena, KeyRangeList left, KeyRangeList right) {
    KeyRangeList both = {0};
    FOR_EACH (bounds, left) {
        KeyRangeList within = key_ranges_within(arena, right, *bounds);
        FOR_EACH (range, within)
            LIST_PUSH(arena, both, *range);
    }
    return both;
}

static KeyCover cover_all_of(Arena *arena, const Mapping *mapping, const Predicate *predicate,
                             size_t most_ranges);

static KeyCover cover_any_of(Arena *arena, const Mapping *mapping, PredicateList terms,
                             size_t most_ranges) {
    KeyCover cover = {.is_exact = true};
    FOR_EACH (term, terms) {
        KeyCover part = cover_all_of(arena, mapping, *term, most_ranges / terms.count + 1);
        FOR_EACH (range, part.ranges)
            LIST_PUSH(arena, cover.ranges, *range);
        cover.is_exact &= part.is_exact;
    }
    cover.ranges = tidy(cover.ranges);
    return cover;
}

// An OR that ties several parts together says more than their domains do.
static KeyCover cover_all_of(Arena *arena, const Mapping *mapping, const Predicate *predicate,
                             size_t most_ranges) {

    PredicateList tangled = {0};
    PredicateList conjuncts = predicate_conjuncts(arena, predicate);
    FOR_EACH (conjunct, conjuncts) {
        if ((*conjunct)->kind == PREDICATE_OR && mapping->shape.parts.count > 1 &&
            !tests_one_part(mapping, *conjunct))
            LIST_PUSH(arena, tangled, *conjunct);
    }
    Walk walk = start_walk(arena, mapping, predicate, most_ranges);
    KeyCover cover = {.ranges = walk_from(&walk, 0)};
    cover.is_exact = walk.is_exact;
    FOR_EACH (choice, tangled) {
        KeyCover terms = cover_any_of(arena, mapping, (*choice)->parts, most_ranges);
        cover.ranges = intersect(arena, cover.ranges, terms.ranges);
        cover.is_exact &= terms.is_exact;
    }
    return cover;
}

static SkipScan find_skip_scan(Arena *arena, const Mapping *mapping, const Predicate *predicate) {
    Walk walk = start_walk(arena, mapping, predicate, MOST_TAILS);
    size_t part = 0;
    while (part < walk.shape->parts.count &&
           domain_list_values(arena, &walk.domains[part], MOST_LISTED_VALUES, &(ScalarList){0}))
        part++;
    for (part++; part < walk.shape->parts.count; part++) {
        if (domain_is_all(&walk.domains[part]))
            continue;
        KeyRangeList tails = walk_from(&walk, part);
        bool is_useless =
            tails.count == 1 && !tails.items[0].start.length && !tails.items[0].stop.length;
        return is_useless || may_be_missing(&walk, part) || tails.count > MOST_TAILS
                   ? (SkipScan){0}
                   : (SkipScan){part, tails};
    }
    return (SkipScan){0};
}

static KeyRangeList add_salt(Arena *arena, const KeyShape *shape, KeyRangeList ranges) {
    KeyRangeList salted = {0};
    FOR_EACH (range, ranges) {
        for (size_t bucket = 0; bucket < shape->salt_buckets; bucket++) {
            char salt = (char)bucket;
            if (!key_range_is_point(*range) || salt == key_salt(shape, range->start))
                LIST_PUSH(arena, salted, key_range_after(arena, (Bytes){&salt, 1}, *range));
        }
    }
    return tidy(salted);
}

// HBase takes no longer bound than its longest key, and no key can be beyond it.
static KeyRangeList within_longest_key(Arena *arena, KeyRangeList ranges) {
    FOR_EACH (range, ranges) {
        Bytes *bounds[] = {&range->start, &range->stop};
        for (size_t i = 0; i < COUNT_OF(bounds); i++) {
            if (bounds[i]->length > HBASE_MAX_KEY_BYTES)
                *bounds[i] = key_successor(arena, (Bytes){bounds[i]->data, HBASE_MAX_KEY_BYTES});
        }
    }
    return tidy(ranges);
}

KeyCover key_cover(Arena *arena, const Mapping *mapping, const Predicate *predicate) {
    const KeyShape *shape = &mapping->shape;
    KeyCover cover =
        cover_all_of(arena, mapping, predicate, MOST_RANGES / max_size(shape->salt_buckets, 1));
    if (shape->salt_buckets)
        cover.ranges = add_salt(arena, shape, cover.ranges);
    cover.ranges = within_longest_key(arena, cover.ranges);
    if (shape->parts.count > 1)
        cover.skip = find_skip_scan(arena, mapping, predicate);
    return cover;
}
