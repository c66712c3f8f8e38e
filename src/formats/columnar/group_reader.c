#include "formats/columnar/group_reader.h"

#include "types/row_bits.h"

enum {
    // A share starts in the middle of a compressed block of each column, so it must be far longer.
    SHARE_ROWS = 250000
};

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
    reader->next_group = reader->end_row = reader->batch_end = 0;
    if (reader->file.location && text_equal(reader->file.location, split->file.location) &&
        reader->file.identity == split->file.identity)
        return true;
    reader->file.location = NULL;
    reader->started_group = SIZE_MAX;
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

static uint64_t count_shares(const GroupReader *reader) {
    RowGroup group = reader->groups.items[reader->group];
    return group.cut_rows && !fs_is_remote(reader->file.location)
               ? max_size(group.row_count / SHARE_ROWS, 1)
               : 1;
}

bool group_reader_shares_group(const GroupReader *reader) {
    return count_shares(reader) > 1;
}

// The shares are spread evenly over the group's bytes. Gives the first row of the first one that
// starts at or after an offset.
static uint64_t row_at(const GroupReader *reader, uint64_t offset) {
    const RowGroup *group = &reader->groups.items[reader->group];
    if (offset <= group->offset)
        return 0;
    bool has_next = reader->group + 1 < reader->groups.count && group[1].offset > group->offset;
    uint64_t size = (has_next ? group[1].offset : reader->file.size) - group->offset;
    uint64_t count = count_shares(reader);
    uint64_t share = (min_size(offset - group->offset, size) * count + size - 1) / size;
    return share == count ? group->row_count
                          : share * group->row_count / count / group->cut_rows * group->cut_rows;
}

// Then its dictionaries need not be read again.
static bool can_go_on(const GroupReader *reader, uint64_t first_row) {
    FOR_EACH (column, reader->request->columns) {
        if (reader->positions[*column] > first_row)
            return false;
    }
    return reader->started_group == reader->group;
}

// Leaves the reader with no rows if the group is not wanted.
static bool start_next_group(GroupReader *reader, Error *error) {
    reader->group = reader->next_group++;
    reader->batch_end = row_at(reader, reader->split->start);
    reader->end_row = row_at(reader, reader->split->end);
    if (reader->batch_end >= reader->end_row || can_go_on(reader, reader->batch_end))
        return true;
    reader->started_group = SIZE_MAX;
    arena_reset(reader->group_arena);
    if (!statistics_allow(reader->request->predicate, reader->schema, reader->methods->describe,
                          reader, reader->group_arena)) {
        reader->batch_end = reader->end_row;
        return true;
    }
    reader->group_rows = reader->groups.items[reader->group].row_count;
    FOR_EACH (column, reader->request->columns)
        reader->positions[*column] = 0;
    if (reader->request->columns.count && !reader->methods->start_group(reader, error))
        return name_group(reader, error);
    reader->started_group = reader->group;
    return true;
}

bool group_reader_next_batch(void *opaque, size_t *row_count, Error *error) {
    GroupReader *reader = opaque;
    arena_reset(reader->batch_arena);
    for (;;) {
        uint64_t first = reader->batch_end;
        uint64_t end = min_size(first + BATCH_ROWS, reader->end_row);
        if (first < end && reader->methods->narrow && reader->request->columns.count)
            reader->methods->narrow(reader, &first, &end);
        reader->batch_start = min_size(first, reader->end_row);
        reader->batch_end = min_size(end, reader->end_row);
        *row_count = reader->batch_end - reader->batch_start;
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
    uint32_t *indexes = ARENA_ARRAY(arena, uint32_t, count);
    uint32_t taken = 0;
    FOR_EACH_MARKED_ROW (row, validity, count) {
        indexes[row] = dense->indexes ? dense->indexes[taken] : taken;
        taken++;
    }
    Column *column =
        (Column *)column_flatten(arena, column_of_entries(arena, dense, indexes, count));
    column_add_nulls(column, &(Column){.validity = validity});
    return column;
}
