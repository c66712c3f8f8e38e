// The patterns of CAST(... FORMAT ...), which are those of SQL:2016.
#pragma once

#include "functions/row.h"

typedef enum SqlField {
    SQL_TEXT,
    SQL_SEPARATOR,
    SQL_YEAR,
    SQL_ROUNDED_YEAR,
    SQL_ISO_YEAR,
    SQL_QUARTER,
    SQL_MONTH,
    SQL_MONTH_NAME,
    SQL_WEEK,
    SQL_WEEK_OF_MONTH,
    SQL_ISO_WEEK,
    SQL_DAY,
    SQL_DAY_OF_YEAR,
    SQL_WEEKDAY,
    SQL_ISO_WEEKDAY,
    SQL_WEEKDAY_NAME,
    SQL_HOUR,
    SQL_HOUR_OF_HALF,
    SQL_HALF_OF_DAY,
    SQL_MINUTE,
    SQL_SECOND,
    SQL_SECOND_OF_DAY,
    SQL_FRACTION,
    SQL_ZONE_HOUR,
    SQL_ZONE_MINUTE,
    SQL_FIELD_COUNT,
} SqlField;

typedef struct SqlToken {
    SqlField field;
    int width;  // 0 for a fraction of any length
    Bytes text; // as it was written, since its case counts
    bool is_unpadded;
} SqlToken;

typedef struct SqlPattern {
    LIST(SqlToken) tokens;
    bool is_exact;
    bool has[SQL_FIELD_COUNT];
} SqlPattern;

// The Monday of the first ISO week of a year.
int32_t first_iso_day(int32_t year);
MUST_CHECK bool sql_pattern_check_for_reading(const SqlPattern *pattern, Error *error);
RowFunction sql_pattern_read;
