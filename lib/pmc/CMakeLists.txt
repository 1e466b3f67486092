# lib/base is part of libpmc, and the tools get it from the static library.
pmc_sources(sources ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/lib/base)
add_library(pmc_objects OBJECT ${sources})
set_target_properties(pmc_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(pmc_objects PRIVATE -fno-semantic-interposition)
target_compile_definitions(pmc_objects PRIVATE
  LIBPMC_DATADIR="${CMAKE_INSTALL_FULL_DATADIR}/libpmc")
target_link_libraries(pmc_objects PRIVATE pmc_strict)

add_library(pmc SHARED $<TARGET_OBJECTS:pmc_objects>)
add_library(pmc_static STATIC $<TARGET_OBJECTS:pmc_objects>)
add_library(pmc::pmc ALIAS pmc)
add_library(pmc::pmc_static ALIAS pmc_static)

set(export_map ${CMAKE_CURRENT_SOURCE_DIR}/libpmc.map)
set_target_properties(pmc PROPERTIES VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${export_map})
target_link_options(pmc PRIVATE LINKER:--version-script=${export_map})

foreach(library pmc pmc_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME pmc
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE Threads::Threads m)
endforeach()
