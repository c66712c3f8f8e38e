// osmia fetch-hive: has Maven put Hive's classes where Osmia looks for them.
#pragma once

// Returns the exit status, if it returns at all.
int fetch_hive(void);
