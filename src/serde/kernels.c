#include "serde/kernels.h"

const TextKernels *text_kernels_choose(const Context *context, Error *error) {
    const char *wanted = properties_get(context->settings, "osmia.simd", "auto");
    const TextKernels *const choices[] = {avx512_kernels(), avx2_kernels(), &portable_kernels};
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        if (choices[i] && (text_equal(wanted, "auto") || text_equal(wanted, choices[i]->name)))
            return choices[i];
    }
    error_set(error, "osmia.simd is \"%s\", which this processor does not have", wanted);
    error_hint(error, "set it to auto, portable, avx2 or avx512.");
    return NULL;
}
