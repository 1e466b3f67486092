# Embeds the flame graph's page, as the arrays that format/assets.h declares.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  file(GLOB page_files CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/page/*)
  set(embedded ${CMAKE_CURRENT_BINARY_DIR}/report_assets.c)
  add_custom_command(OUTPUT ${embedded}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${embedded} -P ${CMAKE_CURRENT_LIST_FILE}
    DEPENDS ${page_files} ${CMAKE_CURRENT_LIST_FILE}
    VERBATIM)
  target_sources(pmc_analysis PRIVATE ${embedded})
  return()
endif()

cmake_minimum_required(VERSION 3.20)
set(source "#include \"analysis/format/assets.h\"\n")

set(folder ${CMAKE_CURRENT_LIST_DIR}/page)

# embed(array text) defines a string.
function(embed array text)
  string(HEX "${text}" bytes)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
  string(REPLACE "'\\x0a'," "'\\n',\n" bytes "${bytes}")
  set(source "${source}\nconst char ${array}[] = {\n${bytes}0 };\n" PARENT_SCOPE)
endfunction()

# add_module(name) appends a module to `script', after those that it imports.
# They all become one, so no two may have the same name at their top level.
function(add_module name)
  if(name IN_LIST added)
    return()
  endif()
  list(APPEND added ${name})
  file(READ ${folder}/${name} text)
  string(REGEX MATCHALL "\nimport [^\n]* from \"./[a-z_]+\\.js" imports "${text}")
  foreach(line IN LISTS imports)
    string(REGEX REPLACE ".*/" "" imported "${line}")
    add_module(${imported})
  endforeach()
  string(REGEX REPLACE "\nimport [^\n]*" "" text "${text}")
  string(REPLACE "\nexport " "\n" text "${text}")
  set(script "${script}${text}\n" PARENT_SCOPE)
  set(added ${added} PARENT_SCOPE)
endfunction()

file(READ ${folder}/page.html page)
file(READ ${folder}/style.css style)
add_module(main.js)
embed(asset_page "${page}")
embed(asset_style "${style}")
embed(asset_script "${script}")
file(WRITE ${OUTPUT} "${source}")
