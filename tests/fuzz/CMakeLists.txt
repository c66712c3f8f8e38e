# The libFuzzer targets, as a project of their own, since they need clang. `run` builds them.
cmake_minimum_required(VERSION 3.22)
project(osmia_fuzz LANGUAGES C CXX)

set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(root ${PROJECT_SOURCE_DIR}/../..)
include(${root}/cmake/libraries.cmake)

# GCC defines the last, which makes arenas poison their free memory.
add_compile_definitions(_GNU_SOURCE OSMIA_VERSION="0" __SANITIZE_ADDRESS__)
add_compile_options(-gline-tables-only -O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,address,undefined)

# Each pattern is below src/.
function(add_layer name below)
  list(TRANSFORM ARGN PREPEND ${root}/src/)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${root}/src ${root}/include ${root}/tests/unit)
  target_link_libraries(${name} PUBLIC ${below})
endfunction()

add_layer(common osmia_libraries base/*.c* types/*.c* codec/*.c* clients/*.c fs/*.c)
add_layer(readers common serde/*.c* formats/*.c*)
add_layer(decoders common parse/*.c catalog/metastore/decode.c storage/store.c storage/handler.c
  storage/cassandra/notation.c storage/cassandra/pairs.c storage/cassandra/values_read.c
  server/http.c server/link.c server/protocol.c server/sasl.c)

add_executable(files files.c ${root}/tests/unit/support.c)
target_link_libraries(files PRIVATE readers)

add_executable(messages messages.c peer.c cql.c hbase.c hiveql.c metastore.c server.c
  ${root}/tests/unit/support.c)
target_link_libraries(messages PRIVATE decoders)
foreach(replaced socket_connect socket_is_stale send recv deadline_sleep)
  target_link_options(messages PRIVATE -Wl,--wrap=${replaced})
endforeach()
