# What a plug-in builds against: osmia/plugin.h and the headers that it includes, which are copied to
# include/osmia in the build folder. Their functions are exported with "osmia_" before their names,
# so that they cannot clash with another library's, and a pragma has the plug-in ask for them so.
set(interface_folder ${PROJECT_BINARY_DIR}/include/osmia)
set(waiting_headers include/osmia/plugin.h)
set(seen_headers "")
set(aliases [[
// An indirect function is the one way to give a hidden function a second name from another file.
#define EXPORT(name) \
    void name(void); \
    static void (*find_##name(void))(void) { return name; } \
    __attribute__((visibility("default"), ifunc("find_" #name))) void osmia_##name(void);
]])

while(waiting_headers)
  list(POP_FRONT waiting_headers header)
  if(header IN_LIST seen_headers)
    continue()
  endif()
  list(APPEND seen_headers ${header})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)

  string(REGEX MATCHALL "#include \"[^\"]+" includes "${text}")
  list(TRANSFORM includes REPLACE "#include \"" src/)
  list(APPEND waiting_headers ${includes})

  # A declaration starts a line, and has the function's name before the last "(" on it.
  string(REGEX REPLACE "\n(MUST_CHECK )?(static|typedef|SPECIALISED)" "\n " declared "${text}")
  string(REGEX REPLACE "\n(PRINTF_LIKE\\([^)]*\\)|__attribute__\\(\\([a-z_]*\\)\\)) ?" "\n" declared "${declared}")
  string(REGEX MATCHALL "\n(Kernel [a-z_]+|[A-Za-z][A-Za-z0-9_ *]*[ *][a-z][a-z0-9_]+\\()" names "${declared}")
  list(TRANSFORM names REPLACE "^.*[ *]([a-z0-9_]+)\\(?$" "\\1")
  set(pragmas "")
  foreach(name IN LISTS names)
    string(APPEND pragmas "\n#pragma redefine_extname ${name} osmia_${name}")
    string(APPEND aliases "EXPORT(${name})\n")
  endforeach()

  string(REPLACE "#include \"" "#include \"osmia/" text "${text}")
  string(REPLACE "#pragma once" "#pragma once${pragmas}" text "${text}")
  string(REGEX REPLACE "^(src|include/osmia)/" "" installed_name ${header})
  file(WRITE ${interface_folder}/${installed_name} "${text}")
endwhile()

set(alias_source ${PROJECT_BINARY_DIR}/plugin_exports.c)
file(CONFIGURE OUTPUT ${alias_source} CONTENT "${aliases}")
# Its functions run as the program is loaded, before a sanitizer has started.
set_source_files_properties(${alias_source} PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
target_sources(osmia PRIVATE ${alias_source})
target_sources(osmia_shared PRIVATE ${alias_source})
target_link_options(osmia PRIVATE -Wl,--export-dynamic-symbol=osmia_*)
install(DIRECTORY ${interface_folder} DESTINATION include)
