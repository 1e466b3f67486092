pmc_sources(sources ${CMAKE_CURRENT_SOURCE_DIR}/common)
add_library(pmc_tools STATIC ${sources})
target_include_directories(pmc_tools PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(pmc_tools PUBLIC pmc_analysis PRIVATE pmc_strict)

foreach(tool pmcstat pmccontrol pmcannotate)
  pmc_sources(sources ${CMAKE_CURRENT_SOURCE_DIR}/${tool})
  add_executable(${tool} ${sources})
  target_link_libraries(${tool} PRIVATE pmc_tools pmc_strict)
endforeach()

# The target `pmc' is the library.
pmc_sources(sources ${CMAKE_CURRENT_SOURCE_DIR}/pmc)
add_executable(pmc_command ${sources})
set_target_properties(pmc_command PROPERTIES OUTPUT_NAME pmc)
target_link_libraries(pmc_command PRIVATE pmc_tools pmc_strict)
# Its other name, since linuxptp has a pmc too.
add_custom_command(TARGET pmc_command POST_BUILD COMMAND ${CMAKE_COMMAND}
  -E create_symlink pmc $<TARGET_FILE_DIR:pmc_command>/pmcprof)
