// Users' Java classes, run in a JVM that each connection starts when it first needs one.
#pragma once

#include "formats/format.h"
#include "functions/function.h"
#include "storage/handler.h"

// The jars that have been added, with commas between them. The name is Hive's.
#define ADDED_JARS_SETTING "hive.added.jars.path"
#define HIVE_HOME_SETTING "osmia.hive.home"
#define JAVA_OPTIONS_SETTING "osmia.java.options"

// Adds reflect and its kin, and the SerDe of HBase's key factories.
void java_register(Arena *arena, Registry *registry);

// A plan knows a Java function as "$name:class", which is all that it takes to load it again.
const char *java_function_name(Arena *arena, const char *name, const char *class_name);
bool is_java_function_name(const char *name);
const Function *java_function_load(const Context *context, const char *name, Arena *arena,
                                   Error *error);

// Both stand for any class. They find which in the schema.
extern const Serde java_serde;
extern const Format java_format;

// Gives a Thrift table that has neither columns nor a definition that of its class in a jar.
MUST_CHECK bool java_define_thrift_table(const Context *context, Table *table, Arena *arena,
                                         Error *error);

// The added jars, and those of hive.aux.jars.path and HIVE_AUX_JARS_PATH.
TextList java_user_jars(const Context *context, Arena *arena);
