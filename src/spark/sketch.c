#include "spark/sketch.h"

#include <math.h>

static const double BIAS = 0.7183; // for this number of registers

void sketch_merge(Sketch *sketch, const Sketch *other) {
    for (size_t i = 0; i < SKETCH_REGISTERS; i++)
        sketch->ranks[i] = (uint8_t)max_size(sketch->ranks[i], other->ranks[i]);
}

// A few keys are better counted by the registers that they have left empty.
double sketch_count(const Sketch *sketch) {
    double sum = 0;
    double empty_count = 0;
    for (size_t i = 0; i < SKETCH_REGISTERS; i++) {
        sum += ldexp(1, -sketch->ranks[i]);
        empty_count += !sketch->ranks[i];
    }
    double count = BIAS * SKETCH_REGISTERS * SKETCH_REGISTERS / sum;
    return count < 2.5 * SKETCH_REGISTERS && empty_count > 0
               ? SKETCH_REGISTERS * log(SKETCH_REGISTERS / empty_count)
               : count;
}
