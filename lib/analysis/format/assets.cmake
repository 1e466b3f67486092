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

set(source "#include \"analysis/format/assets.h\"\n")

# embed(array file...) defines a string of the files' contents.
function(embed array)
  string(APPEND source "\nconst char ${array}[] = {\n")
  foreach(name ${ARGN})
    file(READ ${CMAKE_CURRENT_LIST_DIR}/page/${name} bytes HEX)
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
    string(REPLACE "'\\x0a'," "'\\n',\n" bytes "${bytes}")
    string(APPEND source "${bytes}")
  endforeach()
  set(source "${source}0 };\n" PARENT_SCOPE)
endfunction()

embed(asset_page page.html)
embed(asset_style style.css)
embed(asset_script model.js format.js graph.js table.js choices.js main.js)
file(WRITE ${OUTPUT} "${source}")
