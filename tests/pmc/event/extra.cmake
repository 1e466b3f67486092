foreach(target test_specifier test_machines test_tables test_topdown
    test_ibs_rapl fuzz_specifier)
  target_compile_definitions(${target} PRIVATE
    MACHINES="${CMAKE_CURRENT_LIST_DIR}/machines")
endforeach()
