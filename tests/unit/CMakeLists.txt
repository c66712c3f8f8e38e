# Each *_test.c is a program. The other C files here are what they share.
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
file(GLOB_RECURSE tests CONFIGURE_DEPENDS *_test.c)
file(GLOB_RECURSE support CONFIGURE_DEPENDS *.c)
list(FILTER support EXCLUDE REGEX "_test\\.c$")

add_library(test_support STATIC EXCLUDE_FROM_ALL ${support})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC osmia_static PkgConfig::cmocka)

add_custom_target(unit_tests)
foreach(source ${tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE test_support)
  set_target_properties(${name} PROPERTIES BUILD_RPATH ${CMAKE_BINARY_DIR})
  add_dependencies(unit_tests ${name})
  add_test(NAME ${name} COMMAND ${name})
endforeach()
