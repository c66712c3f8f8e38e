#include "fs/s3_client.h"

#include "base/resources.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

// Where a bucket turned out to be, if that is not the user's region.
typedef struct BucketRegion {
    char name[32];
    atomic_flag is_claimed;
    atomic_bool is_known;
} BucketRegion;

static void *create_region(Arena *arena) {
    return ARENA_NEW(arena, BucketRegion);
}

// S3A's settings may be given for one bucket.
static const char *setting(const S3 *s3, const char *name) {
    const Remote *remote = &s3->remote;
    const char *general = hadoop_setting(remote->context, remote->site,
                                         arena_format(remote->arena, "fs.s3a.%s", name), NULL);
    const char *value = hadoop_setting(
        remote->context, remote->site,
        arena_format(remote->arena, "fs.s3a.bucket.%s.%s", s3->bucket, name), general);
    return value && *value ? value : NULL;
}

static AwsKeys find_keys(const S3 *s3) {
    static const char *const older[][2] = {{"fs.s3n.awsAccessKeyId", "fs.s3n.awsSecretAccessKey"},
                                           {"fs.s3.awsAccessKeyId", "fs.s3.awsSecretAccessKey"}};
    const Remote *remote = &s3->remote;
    AwsKeys keys = {setting(s3, "access.key"), setting(s3, "secret.key"),
                    setting(s3, "session.token")};
    for (size_t i = 0; i < COUNT_OF(older) && !keys.id && !keys.secret; i++)
        keys =
            (AwsKeys){.id = hadoop_setting(remote->context, remote->site, older[i][0], NULL),
                      .secret = hadoop_setting(remote->context, remote->site, older[i][1], NULL)};
    return keys;
}

// A name with a dot does not fit the certificate of AWS's hosts.
static const char *bucket_url(S3 *s3, Arena *arena) {
    AwsService *service = s3->service;
    if (s3->region->is_known && !text_equal(service->region, s3->region->name))
        aws_service_move(service, s3->region->name);
    if (service->has_own_endpoint || strpbrk(s3->bucket, "._ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
        return arena_format(arena, "%s/%s", service->endpoint, s3->bucket);
    return arena_format(arena, "https://%s.%.*s", s3->bucket,
                        BYTES_FORMAT(url_authority(service->endpoint)));
}

const char *s3_key(const char *location) {
    const char *path = location_path(location);
    return path + (*path == '/');
}

static bool address(Remote *remote, RemoteCall *call, Error *error) {
    S3 *s3 = (S3 *)remote;
    HttpRequest *request = &call->http->request;
    request->url = arena_format(call->attempt, "%s/%s%s%s", bucket_url(s3, call->attempt),
                                url_escape(call->attempt, bytes_of(s3_key(call->location)), true),
                                call->query ? "?" : "", call->query ? call->query : "");
    request->authorities_file = s3->service->authorities_file;
    if (call->method[0] == 'P')
        LIST_PUSH(call->attempt, request->headers, "content-type:application/octet-stream");
    return s3->is_anonymous || aws_sign(s3->service, request, call->attempt, error);
}

static bool learns_region(S3 *s3, const HttpCall *http) {
    BucketRegion *region = s3->region;
    const char *name = arena_copy_text(s3->remote.arena, http_header(http, "x-amz-bucket-region"));
    if (!aws_is_region(name) || strlen(name) >= sizeof region->name ||
        (http->status != 301 && http->status != 307 && http->status != 400))
        return false;
    if (!atomic_flag_test_and_set(&region->is_claimed)) {
        memcpy(region->name, name, strlen(name) + 1);
        region->is_known = true;
    }
    return true;
}

uint64_t s3_identity(Bytes entity_tag) {
    while (entity_tag.length && *entity_tag.data == '"')
        entity_tag = bytes_after(entity_tag, 1);
    while (entity_tag.length && entity_tag.data[entity_tag.length - 1] == '"')
        entity_tag.length--;
    return bytes_hash(entity_tag);
}

// A copy, and the end of an upload, may report their failure in the body of a 200.
static bool has_failed(const RemoteCall *call) {
    const HttpCall *http = call->http;
    Bytes start = buffer_bytes(&http->body);
    const char *root = call->method[0] == 'P'
                           ? memmem(start.data, start.length, "<Error>", strlen("<Error>"))
                           : NULL;
    return http->status / 100 != 2 || root;
}

static Verdict judge(Remote *remote, RemoteCall *call, Error *error) {
    S3 *s3 = (S3 *)remote;
    const HttpCall *http = call->http;
    bool is_other =
        s3->file &&
        (http->status == 416 ||
         (http->status / 100 == 2 && s3_identity(http_header(http, "etag")) != s3->file->identity));
    if (!is_other && !has_failed(call))
        return VERDICT_DONE;
    const XmlElement *refusal =
        is_other ? NULL : xml_parse(buffer_bytes(&http->body), call->attempt, error);
    const char *code = xml_child_text(refusal, "Code");
    const char *message = xml_child_text(refusal, "Message");
    Verdict verdict = remote_judge_status(call, error);
    if (code)
        error_format(error, "S3 answered %s: %s", code, message ? message : "");
    if (http->status == 403)
        error_format_hint(error, "check the AWS keys, and that they may use the bucket %s.",
                          s3->bucket);
    if (is_other || (http->status == 404 &&
                     (!code || text_equal(code, "NoSuchKey") || text_equal(code, "NoSuchUpload"))))
        return VERDICT_ABSENT;
    if (!s3->service->has_own_endpoint && learns_region(s3, http) && !call->retry.failure_count)
        return VERDICT_AGAIN;
    return http->status == 200 || (code && text_equal(code, "RequestTimeout")) ? VERDICT_LATER
                                                                               : verdict;
}

static void ask_range(RemoteCall *call, uint64_t offset, size_t length, Arena *arena) {
    LIST_PUSH(arena, call->headers,
              arena_format(arena, "range:bytes=%" PRIu64 "-%" PRIu64, offset, offset + length - 1));
}

S3 *s3_open(const Context *context, const char *location, Arena *arena, Error *error) {
    S3 *s3 = ARENA_MAKE(
        arena, S3, {context, arena, address, judge, .ask_range = ask_range},
        .bucket = arena_copy_text(arena, location_authority(location)),
        .root = arena_format(arena, "%.*s/",
                             BYTES_FORMAT(bytes_between(location, location_path(location)))));
    if (!remote_open(&s3->remote, location, error))
        return NULL;
    const char *providers = setting(s3, "aws.credentials.provider");
    const char *endpoint = setting(s3, "endpoint");
    const char *uses_tls = setting(s3, "connection.ssl.enabled");
    if (endpoint && !strstr(endpoint, "://") && uses_tls &&
        bytes_equal_ignoring_case(bytes_of(uses_tls), "false"))
        endpoint = arena_format(arena, "http://%s", endpoint);
    s3->is_anonymous = providers && !strchr(providers, ',') && strstr(providers, "Anonymous");
    s3->region =
        context_resource(context, arena_format(arena, "region %s", s3->bucket), create_region);
    s3->service = aws_service_open(
        context,
        (AwsChoices){"s3", endpoint, setting(s3, "endpoint.region"), "us-east-1", find_keys(s3)},
        arena, error);
    return s3->service ? s3 : NULL;
}

const XmlElement *s3_ask(S3 *s3, RemoteCall *call, Error *error) {
    if (!remote_perform(&s3->remote, call, error) || call->is_absent)
        return NULL;
    const XmlElement *reply = xml_parse(buffer_bytes(&call->http->body), call->attempt, error);
    if (!reply)
        error_format_prefix(error, "the reply of %s is not XML", s3->service->endpoint);
    return reply;
}

// A kind that is not known is sent as it is, so S3 refuses it and nothing is stored unprotected.
void s3_add_encryption(S3 *s3, RemoteCall *call) {
    Arena *arena = s3->remote.arena;
    const char *kind = setting(s3, "encryption.algorithm");
    const char *key = setting(s3, kind ? "encryption.key" : "server-side-encryption.key");
    kind = kind ? kind : setting(s3, "server-side-encryption-algorithm");
    bool uses_key = kind && text_equal(kind, "SSE-KMS");
    if (kind)
        LIST_PUSH(
            arena, call->headers,
            arena_format(arena, "x-amz-server-side-encryption:%s", uses_key ? "aws:kms" : kind));
    if (uses_key && key)
        LIST_PUSH(arena, call->headers,
                  arena_format(arena, "x-amz-server-side-encryption-aws-kms-key-id:%s", key));
}

static FileEntry read_entry(const S3 *s3, const XmlElement *element, bool is_escaped,
                            Arena *arena) {
    bool is_folder = text_equal(element->name, "CommonPrefixes");
    const char *key = xml_child_text(element, is_folder ? "Prefix" : "Key");
    const char *size = xml_child_text(element, "Size");
    const char *tag = xml_child_text(element, "ETag");
    const char *modified = xml_child_text(element, "LastModified");
    struct tm time = {0};
    if (!key)
        return (FileEntry){0};
    char *location =
        arena_format(arena, "%s%s", s3->root, is_escaped ? url_unescape(arena, key) : key);
    if (is_folder)
        location[strlen(location) - 1] = '\0';
    return (FileEntry){
        .location = location,
        .is_folder = is_folder,
        .size = size ? strtoull(size, NULL, 10) : 0,
        .identity = s3_identity(bytes_of(tag ? tag : "")),
        .volume = bytes_hash(bytes_of(s3->bucket)),
        .modified_seconds =
            modified && strptime(modified, "%Y-%m-%dT%H:%M:%S", &time) ? timegm(&time) : 0};
}

static const char *listing_query(const S3Listing *listing, Arena *arena) {
    const char *key = s3_key(listing->folder);
    Buffer *query = buffer_create(arena);
    if (listing->next_page)
        buffer_format(query, "continuation-token=%s&",
                      url_escape(arena, bytes_of(listing->next_page), false));
    buffer_format(query, "%sencoding-type=url&list-type=2&",
                  listing->is_deep ? "" : "delimiter=%2F&");
    if (listing->most_count)
        buffer_format(query, "max-keys=%zu&", listing->most_count);
    buffer_format(query, "prefix=%s%s", url_escape(arena, bytes_of(key), false), *key ? "%2F" : "");
    return buffer_text(query);
}

bool s3_list_page(S3 *s3, S3Listing *listing, Arena *arena, FileEntryList *entries, Error *error) {
    RemoteCall *call =
        remote_call(&s3->remote, "GET", s3->root, listing_query(listing, s3->remote.arena));
    const XmlElement *page = s3_ask(s3, call, error);
    if (!page)
        return false;
    const char *is_cut = xml_child_text(page, "IsTruncated");
    const char *token = xml_child_text(page, "NextContinuationToken");
    listing->is_finished = is_cut && text_equal(is_cut, "false");
    if (!listing->is_finished && !token)
        return error_set(error, "%s does not list objects as S3 does", s3->service->endpoint);
    listing->next_page = token ? arena_copy_text(s3->remote.arena, bytes_of(token)) : NULL;
    bool is_escaped = xml_child_text(page, "EncodingType");
    FOR_EACH (child, page->children) {
        FileEntry entry = read_entry(s3, *child, is_escaped, arena);
        if (entry.location)
            LIST_PUSH(arena, *entries, entry);
    }
    arena_reset(call->attempt);
    buffer_free(&call->http->body);
    call->http->body = (Buffer){0};
    return true;
}
