// A wrong token only sends a request to the wrong node, so no query would show it.
#include "clients/cql/token.h"
#include "support.h"

// The Murmur3 tokens are those that Cassandra's token() gives.
static void keys_have_their_tokens(void **state) {
    static const struct {
        Partitioner partitioner;
        const char *parts[2];
        const char *token;
    } cases[] = {
        {PARTITIONER_MURMUR3, {"a"}, "-8839064797231613815"},
        {PARTITIONER_MURMUR3, {"\xFF\x80\xFE"}, "6419002184176651259"},
        {PARTITIONER_MURMUR3, {"0123456789abcdef"}, "5467490433528156583"},
        {PARTITIONER_MURMUR3,
         {"0123456789abcdef0123456789abcdef01234567ééé"},
         "3047825421213480614"},
        {PARTITIONER_MURMUR3, {"a", "bc"}, "-1461468050663314383"},
        {PARTITIONER_RANDOM, {"a"}, "16955237001963240173058271559858726497"},
        {PARTITIONER_RANDOM, {"b"}, "144992942750327304334463589818972416113"},
        {PARTITIONER_BYTE_ORDERED, {"ab"}, "6162"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *second = cases[i].parts[1];
        Bytes parts[] = {bytes_of(cases[i].parts[0]), bytes_of(second ? second : "")};
        Token token =
            token_of_key(cases[i].partitioner, parts, second ? 2 : 1, buffer_create(*state));
        assert_true(token == token_parse(cases[i].partitioner, cases[i].token));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {ARENA_TEST(keys_have_their_tokens)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
