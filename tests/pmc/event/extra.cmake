foreach(target test_specifier test_machines test_tables test_topdown
    test_ibs_rapl fuzz_specifier)
  target_compile_definitions(${target} PRIVATE
    MACHINES="${CMAKE_CURRENT_LIST_DIR}/machines")
endforeach()
target_sources(test_topdown PRIVATE
  ${PROJECT_SOURCE_DIR}/tools/pmcstat/catalog/topdown.c)
target_include_directories(test_topdown PRIVATE ${PROJECT_SOURCE_DIR}/tools)
