# What a plug-in builds against: osmia/plugin.h and the headers that it includes, which are copied to
# include/osmia in the build folder. Their functions are exported with "osmia_" before their names,
# so that they cannot clash with another library's, and a pragma has the plug-in ask for them so.
set(interface_folder ${PROJECT_BINARY_DIR}/include/osmia)
set(waiting_headers include/osmia/plugin.h)
set(seen_headers "")
set(aliases "")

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
    string(APPEND aliases "EXTERN(${name})\nosmia_${name} = ${name};\n")
  endforeach()

  string(REPLACE "#include \"" "#include \"osmia/" text "${text}")
  string(REPLACE "#pragma once" "#pragma once${pragmas}" text "${text}")
  string(REGEX REPLACE "^(src|include/osmia)/" "" installed_name ${header})
  file(WRITE ${interface_folder}/${installed_name} "${text}")
endwhile()

set(alias_script ${PROJECT_BINARY_DIR}/plugin_aliases.ld)
file(CONFIGURE OUTPUT ${alias_script} CONTENT "${aliases}")
target_link_options(osmia PRIVATE ${alias_script} -Wl,--export-dynamic-symbol=osmia_*)
target_link_options(osmia_shared PRIVATE ${alias_script})
set_property(TARGET osmia osmia_shared PROPERTY LINK_DEPENDS ${alias_script})
install(DIRECTORY ${interface_folder} DESTINATION include)
