target_compile_definitions(test_package PRIVATE
  DWP_CORPUS="${PROJECT_SOURCE_DIR}/tests/fuzz/corpus/dwp")
