#include "clients/hbase/failure.h"

#include <stdio.h>

static const struct {
    const char *exception;
    Remedy remedy;
} remedies[] = {
    {"CallDroppedException", REMEDY_SEND_AGAIN},
    {"CallQueueTooBigException", REMEDY_SEND_AGAIN},
    {"MultiActionResultTooLarge", REMEDY_SEND_AGAIN},
    {"PleaseHoldException", REMEDY_SEND_AGAIN},
    {"RegionTooBusyException", REMEDY_SEND_AGAIN},
    {"RetryImmediatelyException", REMEDY_SEND_AGAIN},
    {"RpcThrottlingException", REMEDY_SEND_AGAIN},
    {"ServerTooBusyException", REMEDY_SEND_AGAIN},
    {"ThrottlingException", REMEDY_SEND_AGAIN},

    {"LeaseException", REMEDY_REOPEN},
    {"OutOfOrderScannerNextException", REMEDY_REOPEN},
    {"ScannerResetException", REMEDY_REOPEN},
    {"TimeoutIOException", REMEDY_REOPEN},
    {"UnknownScannerException", REMEDY_REOPEN},

    {"MasterNotRunningException", REMEDY_LOCATE},
    {"MasterStoppedException", REMEDY_LOCATE},
    {"NotServingRegionException", REMEDY_LOCATE},
    {"RegionMovedException", REMEDY_LOCATE},
    {"RegionOfflineException", REMEDY_LOCATE},
    {"RegionOpeningException", REMEDY_LOCATE},
    {"RegionServerAbortedException", REMEDY_LOCATE},
    {"RegionServerStoppedException", REMEDY_LOCATE},
    {"ServerNotRunningYetException", REMEDY_LOCATE},
    {"WrongRegionException", REMEDY_LOCATE},

    // Within a batch the server does not say which exceptions are final.
    {"AccessDeniedException", REMEDY_NONE},
    {"DoNotRetryIOException", REMEDY_NONE},
    {"FailedSanityCheckException", REMEDY_NONE},
    {"NoSuchColumnFamilyException", REMEDY_NONE},
    {"RowTooBigException", REMEDY_NONE},
    {"SpaceLimitingException", REMEDY_NONE},
};

enum {
    LONGEST_QUOTE = 400
};

// The first line of a stack trace, less the class names that start it.
static Bytes message_of(Bytes trace, Bytes class_name) {
    Bytes line = {"", 0};
    if (trace.length)
        bytes_next_part(&trace, '\n', &line);
    while (bytes_start_with(line, class_name) && line.length >= class_name.length + 2)
        line = bytes_after(line, class_name.length + 2);
    return (Bytes){line.data, min_size(line.length, LONGEST_QUOTE)};
}

bool failure_of_exception(Failure *failure, const Address *server, Bytes class_name, Bytes trace,
                          bool is_final) {
    Bytes name = class_name.length ? class_name : bytes_of("an error");
    const char *dot = memrchr(name.data, '.', name.length);
    if (dot)
        name = bytes_between(dot + 1, name.data + name.length);
    snprintf(failure->exception, sizeof failure->exception, "%.*s", BYTES_FORMAT(name));
    failure->remedy = is_final ? REMEDY_NONE : REMEDY_UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(remedies); i++) {
        if (text_equal(remedies[i].exception, failure->exception))
            failure->remedy = remedies[i].remedy;
    }
    Bytes message = message_of(trace, class_name);
    return error_set(failure->error, "%s:%d answered %s: %.*s", ADDRESS_FORMAT(*server),
                     failure->exception, BYTES_FORMAT(message));
}

bool failure_of_bad_reply(Failure *failure, const Address *server) {
    error_format(failure->error, "the reply from %s:%d is malformed", ADDRESS_FORMAT(*server));
    return failure_set(failure, REMEDY_UNKNOWN);
}
