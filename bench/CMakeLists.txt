file(GLOB sources CONFIGURE_DEPENDS programs/*.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(bench_${name} ${source})
  set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(bench_${name} PRIVATE pmc_static pmc_strict)
endforeach()
target_link_libraries(bench_recorder_replay PRIVATE pmc_analysis)
