// What a filter says about columns, in a form that a store can act on. Everything here may be wider
// than the filter that it came from, and is never narrower.
#pragma once

#include "types/column.h"

// A value of a type that is not nested. The type's layout says which member holds it.
typedef union Scalar {
    Int128 integer;
    double real;
    Bytes bytes;
} Scalar;

typedef enum BoundKind {
    BOUND_NONE,
    BOUND_INCLUSIVE,
    BOUND_EXCLUSIVE,
} BoundKind;

typedef struct Bound {
    BoundKind kind;
    Scalar value;
} Bound;

typedef struct Range {
    Bound low;
    Bound high;
} Range;

typedef LIST(Range) RangeList;

// A set of values. The ranges are in order, not empty, and do not touch. For integer layouts both
// bounds are inclusive and within the type, or absent.
typedef struct Domain {
    const Type *type;
    RangeList ranges;
    bool has_null;
} Domain;

Scalar scalar_at(Arena *arena, const Column *column, size_t row);
int scalar_compare(const Type *type, Scalar left, Scalar right);

// The ranges may be in any order, empty or overlapping.
Domain domain_of_ranges(Arena *arena, const Type *type, RangeList ranges, bool has_null);
Domain domain_all(Arena *arena, const Type *type);
Domain domain_unite(Arena *arena, const Domain *left, const Domain *right);
Domain domain_intersect(Arena *arena, const Domain *left, const Domain *right);
// Every value that is not in the domain, NULL included.
Domain domain_complement(Arena *arena, const Domain *domain);
bool domain_is_all(const Domain *domain);
bool domain_is_empty(const Domain *domain);
bool domain_contains(const Domain *domain, Scalar value);
bool range_is_point(const Type *type, const Range *range);
// The byte strings that start with `prefix`.
Range range_of_prefix(Arena *arena, Bytes prefix);

typedef enum PredicateKind {
    PREDICATE_AND, // of no parts: any row
    PREDICATE_OR,  // of no parts: no row
    PREDICATE_DOMAIN,
} PredicateKind;

typedef struct Predicate Predicate;
typedef LIST(const Predicate *) PredicateList;

// A step from a nested value to a part of it.
typedef struct PathStep {
    size_t field;      // of a struct
    const Column *key; // of a map, as one row; NULL for a struct
} PathStep;

typedef LIST(PathStep) Path;

// The filter's tree, for what a domain per column cannot say. NOT is already folded into the
// leaves.
struct Predicate {
    PredicateKind kind;
    PredicateList parts;
    size_t column; // the table's
    Path path;
    Domain domain;
};

// The values that a column, or a part of one, can have in a row that the predicate accepts.
Domain predicate_domain(Arena *arena, const Predicate *predicate, size_t column, Path path,
                        const Type *type);
