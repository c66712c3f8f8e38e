// What the grammars of the statements share.
#pragma once

#include "parse/parser.h"
#include "parse/statement.h"

Mention parse_mentioned_name(Parser *parser);
// A string that holds no NUL: a path, a class, a comment.
Mention parse_mentioned_string(Parser *parser);
// Takes DATABASE or SCHEMA.
bool parser_accept_database(Parser *parser);
// Fails at the first of these phrases that is next, as one that Hive has and Osmia lacks. `before`
// is what the message puts in front of it.
void parser_refuse(Parser *parser, const char *before, const char *const *phrases, size_t count);

Properties parse_properties(Parser *parser);
// The PARTITION clause, if one is next.
PartitionSyntax parse_partition(Parser *parser, bool allows_ranges);
Field parse_column(Parser *parser, ConstraintList *constraints);
FieldList parse_columns(Parser *parser, ConstraintList *constraints);
// Both read their clause if it is next.
void parse_buckets(Parser *parser, Storage *storage);
void parse_storage(Parser *parser, StorageSyntax *storage);
// After STORED AS or SET FILEFORMAT.
void parse_file_format(Parser *parser, StorageSyntax *storage);

// Each starts after its first word.
void parse_create(Parser *parser, Statement *statement);
void parse_alter(Parser *parser, Statement *statement);
void parse_update(Parser *parser, Statement *statement);
void parse_delete(Parser *parser, Statement *statement);
void parse_merge(Parser *parser, Statement *statement);
void parse_truncated_columns(Parser *parser, Statement *statement);
void parse_show(Parser *parser, Statement *statement);
void parse_describe(Parser *parser, Statement *statement);
// AS query
void parse_view_query(Parser *parser, Statement *statement);
