#include "formats/columnar/group_reader.h"

void group_reader_init(GroupReader *reader, const GroupMethods *methods, const RowSchema *schema,
                       const ReadRequest *request, Arena *arena) {
    *reader = (GroupReader){
        .methods = methods,
        .schema = schema,
        .request = request,
        .zone = zone_find(arena, bytes_of(schema->context->moment.zone_name)),
        .window = file_window_create(arena, 0),
        .positions = ARENA_ARRAY(arena, uint64_t, schema->columns.count),
        .decoded = ARENA_ARRAY(arena, const Column *, schema->columns.count),
    };
    reader->file_arena = arena_create_child(arena);
    reader->group_arena = arena_create_child(arena);
    reader->batch_arena = arena_create_child(arena);
}

bool group_reader_wants(const GroupReader *reader, size_t column) {
    FOR_EACH (wanted, reader->request->columns) {
        if (*wanted == column)
            return true;
    }
    return false;
}

bool group_reader_start_split(void *opaque, const FileSplit *split, Arena *arena, Error *error) {
    GroupReader *reader = opaque;
    InputFile *input = fs_open(reader->schema->context, &split->file, arena, error);
    if (!input)
        return false;
    fs_expect_end(input, split->end);
    file_window_attach(&reader->window, input, split->file.size);
    reader->split = split;
    reader->next_group = reader->group_rows = reader->batch_end = 0;
    if (reader->file.location && text_equal(reader->file.location, split->file.location) &&
        reader->file.identity == split->file.identity)
        return true;
    reader->file.location = NULL;
    arena_reset(reader->group_arena);
    arena_reset(reader->file_arena);
    reader->groups = (__typeof__(reader->groups)){0};
    if (!reader->methods->read_footer(reader, error))
        return false;
    FOR_EACH (group, reader->groups) {
        if (group->offset >= split->file.size || group->row_count > INT32_MAX)
            return refuse_corrupt("the footer that ends", split->file.size, error);
    }
    reader->file = split->file;
    reader->file.location = arena_copy_text(reader->file_arena, bytes_of(split->file.location));
    return true;
}

static bool name_group(const GroupReader *reader, Error *error) {
    return name_offset(reader->methods->group_name, group_reader_row_offset(reader, 0), error);
}

// Leaves the reader with no rows if the group is not wanted.
static bool start_next_group(GroupReader *reader, Error *error) {
    reader->group = reader->next_group++;
    reader->group_rows = reader->batch_end = 0;
    RowGroup group = reader->groups.items[reader->group];
    if (group.offset < reader->split->start || group.offset >= reader->split->end ||
        !group.row_count)
        return true;
    arena_reset(reader->group_arena);
    if (!statistics_allow(reader->request->predicate, reader->schema, reader->methods->describe,
                          reader, reader->group_arena))
        return true;
    reader->group_rows = group.row_count;
    FOR_EACH (column, reader->request->columns)
        reader->positions[*column] = 0;
    return !reader->request->columns.count || reader->methods->start_group(reader, error) ||
           name_group(reader, error);
}

bool group_reader_next_batch(void *opaque, size_t *row_count, Error *error) {
    GroupReader *reader = opaque;
    arena_reset(reader->batch_arena);
    for (;;) {
        uint64_t first = reader->batch_end;
        uint64_t end = min_size(first + BATCH_ROWS, reader->group_rows);
        if (first < end && reader->methods->narrow && reader->request->columns.count)
            reader->methods->narrow(reader, &first, &end);
        reader->batch_start = first;
        reader->batch_end = end;
        *row_count = end - first;
        if (*row_count || reader->next_group == reader->groups.count)
            return true;
        if (!start_next_group(reader, error))
            return false;
    }
}

static const Column *decode_batch(GroupReader *reader, size_t column, Error *error) {
    uint64_t position = reader->positions[column];
    if (position == reader->batch_end)
        return reader->decoded[column];
    if (position < reader->batch_start &&
        !reader->methods->skip(reader, column, position, reader->batch_start, error))
        return NULL;
    reader->positions[column] = reader->batch_end;
    reader->decoded[column] =
        reader->methods->decode(reader, column, reader->batch_end - reader->batch_start, error);
    return reader->decoded[column];
}

const Column *group_reader_read_column(void *opaque, size_t column, Selection rows, Arena *arena,
                                       Error *error) {
    GroupReader *reader = opaque;
    const Column *all = decode_batch(reader, column, error);
    if (!all) {
        error_prefix(error, "column \"%s\"", reader->schema->columns.items[column].name);
        name_group(reader, error);
        return NULL;
    }
    if (!all->indexes || !rows.indexes)
        return column_gather(arena, all, rows);
    uint32_t *indexes = arena_allocate(arena, rows.count * sizeof *indexes);
    for (size_t i = 0; i < rows.count; i++)
        indexes[i] = all->indexes[rows.indexes[i]];
    return column_of_entries(arena, all, indexes, rows.count);
}

uint64_t group_reader_row_offset(const void *opaque, UNUSED size_t row) {
    const GroupReader *reader = opaque;
    return reader->groups.items[reader->group].offset;
}

uint64_t group_reader_count_rows(void *opaque, const FileEntry *file, Arena *arena) {
    GroupReader *reader = opaque;
    Error ignored;
    uint64_t count = 0;
    if (!reader || !group_reader_start_split(reader, &(FileSplit){.file = *file}, arena, &ignored))
        return 0;
    FOR_EACH (group, reader->groups)
        count += group->row_count;
    return count;
}

bool refuse_stored_type(const char *stored, const Type *wanted, Error *error) {
    Buffer name = {0};
    type_append_name(&name, wanted);
    error_set(error, "the file has %s where the table has %s", stored, buffer_text(&name));
    buffer_free(&name);
    return false;
}

bool refuse_many_values(Error *error) {
    return error_set(
        error, "it is corrupt, or a page or a batch of rows has more than the limit of %d values",
        MOST_BATCH_VALUES);
}

const Column *column_of_entries(Arena *arena, const Column *entries, const uint32_t *indexes,
                                size_t count) {
    Column *column = column_view(arena, entries, entries->type, count);
    column->indexes = indexes;
    return column;
}

const Column *column_spread(Arena *arena, const Column *dense, uint64_t *validity, size_t count) {
    if (dense->count == count)
        return dense;
    if (!dense->count)
        return column_of_nulls(arena, dense->type, count);
    uint32_t *indexes = arena_allocate(arena, count * sizeof *indexes);
    size_t taken = 0;
    for (size_t row = 0; row < count; row++) {
        size_t source = min_size(taken, dense->count - 1);
        indexes[row] = dense->indexes ? dense->indexes[source] : (uint32_t)source;
        taken += validity[row / 64] >> row % 64 & 1;
    }
    Column *column =
        (Column *)column_flatten(arena, column_of_entries(arena, dense, indexes, count));
    column_add_nulls(column, &(Column){.validity = validity});
    return column;
}
