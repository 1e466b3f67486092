# It is preloaded into every program that a test starts, so has no sanitizer.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
  list(FILTER sources EXCLUDE REGEX "/test_[^/]*$")
  add_library(pmu_model MODULE ${sources})
  set_target_properties(pmu_model PROPERTIES C_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${built}/model)
  target_compile_definitions(pmu_model PRIVATE _GNU_SOURCE)
  target_compile_options(pmu_model PRIVATE -U_FORTIFY_SOURCE
    -Wall -Wextra -Wconversion -Wshadow)
  target_link_libraries(pmu_model PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  add_dependencies(test_support pmu_model)
  foreach(name branches open_names regions)
    pmc_program(model_${name} ${CMAKE_CURRENT_LIST_DIR}/programs/${name}.c model)
    target_link_libraries(model_${name} PRIVATE test_support)
  endforeach()
endif()
