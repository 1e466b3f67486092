target_compile_definitions(test_log_records PRIVATE
  GOLDEN_LOG="${CMAKE_CURRENT_LIST_DIR}/format1.pmclog"
  CHECKSUMS_LOG="${CMAKE_CURRENT_LIST_DIR}/format1-checksums.pmclog")
