// Delegation tokens, with which tasks sign in to a cluster that uses Kerberos.
#pragma once

#include "clients/hbase/config.h"

// Gives the config the token that this process was granted, or else offers to get one for others.
void hbase_delegate(const Context *context, const Properties *options, HBaseConfig *config,
                    Arena *arena);
