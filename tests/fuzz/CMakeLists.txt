# The libFuzzer targets, as a project of their own, since they need clang. `run` builds them.
cmake_minimum_required(VERSION 3.22)
project(osmia_fuzz LANGUAGES C CXX)

set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(root ${PROJECT_SOURCE_DIR}/../..)
include(${root}/cmake/libraries.cmake)

# GCC defines the last, which makes arenas poison their free memory.
add_compile_definitions(_GNU_SOURCE OSMIA_VERSION="0" __SANITIZE_ADDRESS__)
add_compile_options(-g -O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,address,undefined)

foreach(folder base types codec clients fs serde formats)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${root}/src/${folder}/*.c ${root}/src/${folder}/*.cc)
  list(APPEND sources ${found})
endforeach()
list(FILTER sources EXCLUDE REGEX "/clients/(hbase|cql)/")
add_library(readers STATIC ${sources})
target_include_directories(readers PUBLIC ${root}/src ${root}/tests/unit)
target_link_libraries(readers PUBLIC osmia_libraries)

add_executable(fuzz targets.c ${root}/tests/unit/support.c)
target_link_libraries(fuzz PRIVATE readers)
