#include "base/suggest.h"

enum {
    LONGEST_NAME = 127
};

// Edits that turn one name into the other, where swapping two neighbours is one edit.
static size_t edit_distance(Bytes left, Bytes right) {
    uint8_t edits[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (size_t i = 0; i <= left.length; i++) {
        for (size_t j = 0; j <= right.length; j++) {
            size_t best = max_size(i, j);
            if (i && j) {
                bool differs = ascii_lower(left.data[i - 1]) != ascii_lower(right.data[j - 1]);
                best = min_size(min_size(edits[i - 1][j], edits[i][j - 1]) + 1,
                                (size_t)edits[i - 1][j - 1] + differs);
            }
            if (i > 1 && j > 1 && left.data[i - 1] == right.data[j - 2] &&
                left.data[i - 2] == right.data[j - 1])
                best = min_size(best, (size_t)edits[i - 2][j - 2] + 1);
            edits[i][j] = (uint8_t)best;
        }
    }
    return edits[left.length][right.length];
}

void suggestion_consider(Suggestion *suggestion, const char *candidate) {
    Bytes wanted = bytes_of(suggestion->wanted);
    Bytes name = bytes_of(candidate);
    if (wanted.length > LONGEST_NAME || name.length > LONGEST_NAME)
        return;
    size_t distance = edit_distance(wanted, name);
    bool is_near = distance <= min_size((wanted.length + 1) / 3, 4);
    if (is_near && (!suggestion->nearest || distance < suggestion->distance)) {
        suggestion->nearest = candidate;
        suggestion->distance = distance;
    }
}
