// Sends a query's rows to a table's handler, and hands the files that it staged to a commit.
#pragma once

#include "analyze/analyze.h"
#include "session/partitions.h"
#include "storage/files/files.h"

typedef struct Writing {
    // Set by the caller.
    const Table *table; // a made-up one for a directory
    TextList partition; // a value for each partition column, which is NULL for a dynamic one
    WriteKind kind;
    IndexList assigned;
    bool overwrites;
    Query *query; // gives the table's columns and, if any is dynamic, all its partition columns

    const Handler *handler;
    const WriterMethods *methods;
    Write write;
    Arena *writers_arena;
    LIST(void *) writers;
    BytesList messages;
    bool is_open; // begun, and neither committed nor aborted
} Writing;

typedef LIST(Writing) WritingList;

// Fills what the caller is to set, but for the kind of write. The query is left NULL if IF NOT
// EXISTS finds the partition.
MUST_CHECK bool analyze_table_insert(Run *run, const InsertSyntax *insert, Writing *writing);
// What an INSERT, or an UPDATE, DELETE or MERGE, would write.
MUST_CHECK bool insert_writings(Run *run, const Statement *statement, WritingList *writings);
MUST_CHECK bool change_writings(Run *run, const Statement *statement, WritingList *writings);

bool writing_is_dynamic(const Writing *writing);
// Whether a table that the run has read may have the same rows as this one.
bool run_reads_table(const Run *run, const Table *table);
// Plans all the queries and runs them. Only then do stores change, and are files ready to publish.
MUST_CHECK bool writings_run(Commit *commit, WritingList writings);
// After commit_begin. It adds the partitions that are new.
MUST_CHECK bool writings_publish(Commit *commit, WritingList writings);
// Publishes files in a table, or in its partition with these values. They are in the format of
// `written`, or with NULL in whichever the partition has. `changed` is shared by a commit's calls.
MUST_CHECK bool publish_in_table(Commit *commit, const Table *table, TextList values,
                                 const Storage *written, Publication publication, Map *changed);
// Where the rows of a table, or of its partition with these values, are or would be.
MUST_CHECK bool find_destination(Run *run, const Table *table, TextList values, Storage *storage);
