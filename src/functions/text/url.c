// The parts of a URL, as java.net.URL finds them.
#include "base/characters.h"
#include "functions/nested/nested.h"
#include "functions/tables.h"

typedef enum UrlPart {
    URL_HOST,
    URL_PATH,
    URL_QUERY,
    URL_REF,
    URL_PROTOCOL,
    URL_FILE,
    URL_AUTHORITY,
    URL_USERINFO,
    URL_PART_COUNT
} UrlPart;

static const char *const part_names[URL_PART_COUNT] = {"HOST",     "PATH", "QUERY",     "REF",
                                                       "PROTOCOL", "FILE", "AUTHORITY", "USERINFO"};

// A part that is missing has no `data`.
typedef struct Url {
    Bytes parts[URL_PART_COUNT];
} Url;

// Keeps what comes before the separator, and returns what follows it.
static Bytes cut_after(Bytes *text, char separator) {
    Bytes rest = *text;
    bytes_next_part(&rest, separator, text);
    return rest;
}

static bool read_protocol(Bytes name, Url *url) {
    static const char *const protocols[] = {"http", "https", "ftp", "file", "jar", "mailto"};
    for (size_t i = 0; i < COUNT_OF(protocols); i++) {
        if (bytes_equal_ignoring_case(name, protocols[i])) {
            url->parts[URL_PROTOCOL] = bytes_of(protocols[i]);
            return true;
        }
    }
    return false;
}

static bool read_authority(Bytes authority, Url *url) {
    url->parts[URL_AUTHORITY] = authority;
    Bytes host = cut_after(&authority, '@');
    if (host.data)
        url->parts[URL_USERINFO] = authority;
    else
        host = authority;
    const char *bracket =
        host.length && host.data[0] == '[' ? memchr(host.data, ']', host.length) : host.data;
    if (!bracket)
        return false;
    Bytes end = bytes_between(bracket, host.data + host.length);
    Bytes port = cut_after(&end, ':');
    url->parts[URL_HOST] = bytes_between(host.data, end.data + end.length);
    for (size_t i = 0; i < port.length; i++) {
        if (!ascii_is_digit(port.data[i]))
            return false;
    }
    return true;
}

static bool parse_url(Bytes text, Url *url) {
    *url = (Url){.parts[URL_HOST] = bytes_of("")};
    Bytes protocol = bytes_trim(text);
    Bytes rest = cut_after(&protocol, ':');
    if (!rest.data || !read_protocol(protocol, url))
        return false;
    url->parts[URL_REF] = cut_after(&rest, '#');
    if (bytes_start_with(rest, bytes_of("//"))) {
        size_t end = 2;
        while (end < rest.length && rest.data[end] != '/' && rest.data[end] != '?')
            end++;
        if (!read_authority(bytes_between(rest.data + 2, rest.data + end), url))
            return false;
        rest = bytes_after(rest, end);
    }
    url->parts[URL_FILE] = rest;
    url->parts[URL_QUERY] = cut_after(&rest, '?');
    url->parts[URL_PATH] = rest;
    return true;
}

static Bytes find_parameter(Bytes query, Bytes key) {
    for (Bytes pair; bytes_next_part(&query, '&', &pair);) {
        if (pair.length > key.length && pair.data[key.length] == '=' && bytes_start_with(pair, key))
            return bytes_after(pair, key.length + 1);
    }
    return (Bytes){0};
}

// With a key, only QUERY has anything.
static Bytes find_part(const Url *url, Bytes name, Bytes key) {
    for (size_t i = 0; i < URL_PART_COUNT; i++) {
        if (bytes_equal(name, bytes_of(part_names[i])))
            return !key.data        ? url->parts[i]
                   : i == URL_QUERY ? find_parameter(url->parts[i], key)
                                    : (Bytes){0};
    }
    return (Bytes){0};
}

static bool url_part(Row *row) {
    Url url;
    if (!parse_url(row_text(row, 0), &url))
        return return_null(row);
    Bytes part = find_part(&url, row_text(row, 1), row_has(row, 2) ? row_text(row, 2) : (Bytes){0});
    return part.data ? return_slice(row, part) : return_null(row);
}

static bool url_parts(Row *row) {
    Url url;
    bool is_valid = row_has(row, 0) && parse_url(row_text(row, 0), &url);
    size_t tuple = column_set_list(row->result, row->index, 1);
    for (size_t i = 1; i < row->argument_count; i++) {
        Bytes part = {0};
        if (is_valid && row_has(row, i)) {
            Bytes name = row_text(row, i);
            Bytes key = cut_after(&name, ':');
            part = find_part(&url, name, key);
        }
        Column *column = row->result->children[0]->children[i - 1];
        if (part.data)
            column_set_bytes(column, tuple, part);
        else
            column_set_null(column, tuple);
    }
    return true;
}

const Function url_functions[] = {
    SCALAR("parse_url", "parse_url(url, part[, key])",
           "The HOST, PATH, QUERY, REF, PROTOCOL, FILE, AUTHORITY or USERINFO, or the value of a "
           "key in the QUERY.",
           "string string string? -> string", url_part),
    SIGNED(FUNCTION_TABLE, "parse_url_tuple", "parse_url_tuple(url, part, ...)",
           "One row with those parts of the URL; QUERY:key is the value of a key.",
           "string string string*", url_parts, .refine = tuple_refine),
    {0},
};
