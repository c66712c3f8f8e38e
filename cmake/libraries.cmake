# The libraries that Osmia stands on. scripts/install-packages installs them.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(packaged REQUIRED IMPORTED_TARGET
  libisal
  libmd
  libpcre2-8
  libutf8proc
  simdjson
  sqlite3
)

add_library(osmia_libraries INTERFACE)
target_link_libraries(osmia_libraries INTERFACE
  PkgConfig::packaged
  Threads::Threads
  cctz
  m
  ${CMAKE_DL_LIBS}
)

# Only its headers, since it is loaded when a statement needs it.
pkg_check_modules(xml REQUIRED libxml-2.0)
target_include_directories(osmia_libraries SYSTEM INTERFACE ${xml_INCLUDE_DIRS})

# DuckDB is opened at run time, by the first statement that needs it, so only its header is needed
# here. The build tree links to the library so that the program finds it beside itself.
set(DUCKDB_ROOT "" CACHE PATH "A folder with duckdb_v2.h and libduckdb.so, directly or in include/ and lib/")
find_path(DUCKDB_INCLUDE duckdb_v2.h HINTS ${DUCKDB_ROOT} PATH_SUFFIXES include REQUIRED)
find_library(DUCKDB_LIBRARY duckdb HINTS ${DUCKDB_ROOT} PATH_SUFFIXES lib REQUIRED)
target_include_directories(osmia_libraries SYSTEM INTERFACE ${DUCKDB_INCLUDE})
file(CREATE_LINK ${DUCKDB_LIBRARY} ${CMAKE_BINARY_DIR}/libduckdb.so SYMBOLIC)
