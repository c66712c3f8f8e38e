#include "algebra/archive.h"

uint64_t archive_number(Archive *archive, uint64_t value) {
    if (archive->is_reading)
        return wire_read_varint(&archive->reader.wire);
    wire_write_varint(archive->writer.out, value);
    return value;
}

size_t archive_count(Archive *archive, size_t count) {
    return archive->is_reading ? record_read_count(&archive->reader)
                               : archive_number(archive, count);
}

Bytes archive_bytes(Archive *archive, Bytes bytes) {
    if (archive->is_reading)
        return arena_copy_bytes(archive->reader.arena, wire_read_sized(&archive->reader.wire));
    wire_write_sized(archive->writer.out, bytes);
    return bytes;
}

const char *archive_text(Archive *archive, const char *text) {
    if (archive->is_reading)
        return record_read_text(&archive->reader);
    record_write_text(&archive->writer, text);
    return text;
}

void archive_texts(Archive *archive, TextList *texts) {
    ARCHIVE_LIST(archive, *texts);
    FOR_EACH (text, *texts)
        ARCHIVE_TEXT(archive, *text);
}

void archive_bytes_list(Archive *archive, BytesList *list) {
    ARCHIVE_LIST(archive, *list);
    FOR_EACH (bytes, *list)
        ARCHIVE_BYTES(archive, *bytes);
}

void archive_properties(Archive *archive, Properties *properties) {
    ARCHIVE_LIST(archive, *properties);
    FOR_EACH (property, *properties) {
        ARCHIVE_TEXT(archive, property->key);
        ARCHIVE_BYTES(archive, property->value);
    }
}

const void *archive_entry(Archive *archive, EntryKind kind, const void *entry) {
    if (archive->is_reading)
        return record_read_entry(&archive->reader, kind);
    record_write_entry(&archive->writer, kind, entry);
    return entry;
}

const Type *archive_type(Archive *archive, const Type *given) {
    size_t kind = archive_number(archive, given ? given->kind : 0);
    Type *type = given
                     ? (Type *)given
                     : arena_copy(archive->reader.arena,
                                  type_of(kind < TYPE_KIND_COUNT ? kind : TYPE_VOID), sizeof *type);
    ARCHIVE_NUMBER(archive, type->precision);
    ARCHIVE_NUMBER(archive, type->scale);
    ARCHIVE_NUMBER(archive, type->length);
    ARCHIVE_LIST(archive, type->children);
    FOR_EACH (child, type->children) {
        ARCHIVE_TEXT(archive, child->name);
        ARCHIVE(archive, child->type, archive_type(archive, child->type));
    }
    return type->kind == TYPE_DECIMAL && !given
               ? type_decimal(archive->reader.arena, type->precision, type->scale)
               : type;
}

static void archive_row(Archive *archive, Column *column, size_t row) {
    const Type *type = column->type;
    bool is_reading = archive->is_reading;
    if (archive_number(archive, !is_reading && column_is_null(column, row)) ||
        archive->reader.wire.failed) {
        if (is_reading)
            column_set_null(column, row);
    } else if (type->layout == LAYOUT_STRUCT) {
        for (size_t i = 0; i < type->children.count; i++)
            archive_row(archive, column->children[i], row);
    } else if (type->layout == LAYOUT_LIST) {
        size_t length = archive_count(archive, is_reading ? 0 : column_list(column, row).length);
        size_t first =
            is_reading ? column_set_list(column, row, length) : column_list(column, row).offset;
        for (size_t i = 0; i < length; i++)
            archive_row(archive, column->children[0], first + i);
    } else if (type->layout == LAYOUT_STRING) {
        Bytes bytes = archive_bytes(archive, is_reading ? (Bytes){0} : column_bytes(column, row));
        if (is_reading)
            column_set_bytes(column, row, bytes);
    } else {
        char *value = (char *)column->values + row * type->width_bytes;
        Bytes bytes = archive_bytes(archive, (Bytes){value, type->width_bytes});
        if (is_reading)
            memcpy(value, bytes.data, min_size(bytes.length, type->width_bytes));
    }
}

const Column *archive_column(Archive *archive, const Type *type, const Column *given) {
    size_t count = archive_count(archive, given ? given->count : 0);
    Column *column = given ? (Column *)given : column_create(archive->reader.arena, type, count);
    for (size_t row = 0; row < count; row++)
        archive_row(archive, column, row);
    return column;
}
