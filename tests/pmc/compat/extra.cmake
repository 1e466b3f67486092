target_compile_definitions(test_freebsd_pool PRIVATE
  MACHINES="${CMAKE_CURRENT_LIST_DIR}/../event/machines")
