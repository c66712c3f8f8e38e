cmake_minimum_required(VERSION 3.22)
project(osmia VERSION 0.1.0 LANGUAGES C CXX)

option(OSMIA_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(OSMIA_FIND_RACES "Build with ThreadSanitizer" OFF)

set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# A run path that is to be rewritten on installing is padded with empty entries, each of which
# stands for the current folder.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include(cmake/libraries.cmake)

add_compile_definitions(_GNU_SOURCE OSMIA_VERSION="${PROJECT_VERSION}")
# Java neither fuses a multiplication with an addition nor sets errno.
add_compile_options(-Wall -Wextra -Wshadow -Werror -g -ffp-contract=off -fno-math-errno)
if(OSMIA_SANITIZE)
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  # The sanitizer stands in for dlopen, which then searches only an old-style run path.
  add_link_options(-fsanitize=address,undefined -Wl,--disable-new-dtags)
elseif(OSMIA_FIND_RACES)
  add_compile_options(-O1 -g1 -fsanitize=thread)
  add_link_options(-fsanitize=thread -Wl,--disable-new-dtags)
else()
  add_compile_options(-O3)
endif()

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c src/*.cc)
list(FILTER library_sources EXCLUDE REGEX "/src/(cli|server)/[^/]*$")
add_library(osmia_objects OBJECT ${library_sources})
target_include_directories(osmia_objects PUBLIC src include)
target_link_libraries(osmia_objects PUBLIC osmia_libraries)

# The Java glue is compiled where it runs, so its text goes into the library.
file(GLOB java_glue CONFIGURE_DEPENDS src/java/glue/*.java)
set_source_files_properties(src/java/classes.c PROPERTIES
  OBJECT_DEPENDS "${java_glue}" COMPILE_OPTIONS -Wa,-I${PROJECT_SOURCE_DIR}/src)
file(GLOB spark_glue CONFIGURE_DEPENDS src/spark/glue/*.java)
set_source_files_properties(src/spark/application.c PROPERTIES
  OBJECT_DEPENDS "${spark_glue}" COMPILE_OPTIONS -Wa,-I${PROJECT_SOURCE_DIR}/src)

add_library(osmia_static STATIC $<TARGET_OBJECTS:osmia_objects>)
target_include_directories(osmia_static PUBLIC src include)
target_link_libraries(osmia_static PUBLIC osmia_libraries)

add_library(osmia_shared SHARED $<TARGET_OBJECTS:osmia_objects>)
target_link_libraries(osmia_shared PRIVATE osmia_libraries)
set_target_properties(osmia_shared PROPERTIES OUTPUT_NAME osmia SOVERSION 0)

file(GLOB program_sources CONFIGURE_DEPENDS src/cli/*.c src/server/*.c)
add_executable(osmia ${program_sources})
target_link_libraries(osmia PRIVATE osmia_static)

include(cmake/plugin_interface.cmake)

# DuckDB goes in a folder of Osmia's own, where it cannot replace or hide another copy.
file(REAL_PATH ${DUCKDB_LIBRARY} duckdb_file)
set_target_properties(osmia PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/osmia;$ORIGIN")
set_target_properties(osmia_shared PROPERTIES INSTALL_RPATH "$ORIGIN/osmia;$ORIGIN")
install(TARGETS osmia osmia_shared RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(FILES ${duckdb_file} DESTINATION lib/osmia RENAME libduckdb.so)
install(FILES ${DUCKDB_ROOT}/LICENSE DESTINATION lib/osmia RENAME libduckdb.license OPTIONAL)
install(FILES include/osmia/osmia.h DESTINATION include/osmia)

install(DIRECTORY docs/ DESTINATION share/doc/osmia)

# The man page's options are the lines of --help.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/cli/options.c)
file(READ src/cli/options.c usage)
string(REGEX REPLACE ".*usage\\[\\] =\n *\"([^;]*(; [^;]*)*)\";\n.*" "\\1" usage "${usage}")
string(REGEX REPLACE "\"\n *\"" "" usage "${usage}")
string(REPLACE "\\n" "\n" usage "${usage}")
configure_file(packaging/osmia.1.in osmia.1 @ONLY)
configure_file(packaging/osmia.pc.in osmia.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/osmia.1 DESTINATION share/man/man1)
install(FILES ${PROJECT_BINARY_DIR}/osmia.pc DESTINATION lib/pkgconfig)

enable_testing()
add_subdirectory(tests/unit)
