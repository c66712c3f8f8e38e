// The parts of the arithmetic operators.
#pragma once

#include "functions/binding.h"

typedef enum Operator {
    OPERATOR_ADD,
    OPERATOR_SUBTRACT,
    OPERATOR_MULTIPLY,
    OPERATOR_DIVIDE,
    OPERATOR_REMAINDER,
    OPERATOR_POSITIVE_REMAINDER,
    OPERATOR_AND,
    OPERATOR_OR,
    OPERATOR_XOR,
    OPERATOR_COUNT,
} Operator;

static inline Operator call_operator(const Call *call) {
    return *(const Operator *)call->function->definition;
}

// Both operands are integers or decimals.
MUST_CHECK bool decimal_arithmetic_bind(Call *call);
// Adds or subtracts, where an operand is a date, a timestamp or an interval.
MUST_CHECK bool time_arithmetic_bind(Call *call, Error *error);
