// Calls to one bucket of S3, and its listings.
#pragma once

#include "clients/aws/aws.h"
#include "clients/xml.h"
#include "fs/remote.h"

typedef struct S3 {
    Remote remote;
    AwsService *service;
    const char *bucket;
    const char *root; // the bucket's location
    bool is_anonymous;
    struct BucketRegion *region;
    const FileEntry *file; // that is being read
} S3;

S3 *s3_open(const Context *context, const char *location, Arena *arena, Error *error);
// The key, which is empty for the bucket itself.
const char *s3_key(const char *location);
uint64_t s3_identity(Bytes entity_tag);
// Makes the call, which must find its object, and gives the XML of its reply.
const XmlElement *s3_ask(S3 *s3, RemoteCall *call, Error *error);
// For a call that makes an object.
void s3_add_encryption(S3 *s3, RemoteCall *call);

// A page of the objects whose keys start with a folder's and a slash.
typedef struct S3Listing {
    const char *folder;
    bool is_deep; // then it has no folders, but their markers, whose locations end with a slash
    size_t most_count; // 0 for as many as S3 gives
    const char *next_page;
    bool is_finished;
} S3Listing;

MUST_CHECK bool s3_list_page(S3 *s3, S3Listing *listing, Arena *arena, FileEntryList *entries,
                             Error *error);

// In s3_upload.c.

void *s3_create(const Context *context, const char *location, Arena *arena, Error *error);
bool s3_write(void *created, Bytes bytes, Error *error);
bool s3_finish(void *created, Error *error);
// Within S3, so no byte comes here.
MUST_CHECK bool s3_copy(S3 *s3, const FileEntry *from, const char *to, Error *error);
