# What `cmake --install' puts under a prefix, in three components. Nothing that
# is installed names the prefix, so it may be chosen late or moved.
include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/pmc)
install(TARGETS pmc pmc_static EXPORT pmc
  LIBRARY COMPONENT library NAMELINK_COMPONENT development
  ARCHIVE COMPONENT development)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT library)
install(DIRECTORY include/ TYPE INCLUDE COMPONENT development)

install(EXPORT pmc NAMESPACE pmc:: FILE pmcTargets.cmake
  DESTINATION ${package_directory} COMPONENT development)
write_basic_package_version_file(pmcConfigVersion.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES cmake/pmcConfig.cmake ${PROJECT_BINARY_DIR}/pmcConfigVersion.cmake
  DESTINATION ${package_directory} COMPONENT development)

foreach(kind LIBDIR INCLUDEDIR)
  file(RELATIVE_PATH pkgconfig_to_${kind}
    ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_${kind}})
endforeach()
configure_file(cmake/libpmc.pc.in libpmc.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/libpmc.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)

# Installs a section's pages, with a link for each other name in NAME.
function(pmc_install_manual section component)
  set(links ${PROJECT_BINARY_DIR}/man${section})
  set(destination ${CMAKE_INSTALL_MANDIR}/man${section})
  file(REMOVE_RECURSE ${links})
  file(MAKE_DIRECTORY ${links})
  file(GLOB pages CONFIGURE_DEPENDS man/*.${section})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
  foreach(page ${pages})
    get_filename_component(target ${page} NAME)
    file(STRINGS ${page} lines REGEX "^\\.N[md] ")
    foreach(line ${lines})
      if(NOT line MATCHES "^\\.Nm ([-A-Za-z0-9_.]+)")
        break()
      endif()
      set(name ${CMAKE_MATCH_1}.${section})
      if(NOT EXISTS ${PROJECT_SOURCE_DIR}/man/${name})
        file(CREATE_LINK ${target} ${links}/${name} SYMBOLIC)
      endif()
    endforeach()
  endforeach()
  install(FILES ${pages} DESTINATION ${destination} COMPONENT ${component})
  install(DIRECTORY ${links}/ DESTINATION ${destination} COMPONENT ${component})
endfunction()

pmc_install_manual(3 development)
pmc_install_manual(7 library)

if(PMC_TOOLS)
  install(TARGETS pmc_command pmcstat pmccontrol pmcannotate COMPONENT tools)
  install(FILES $<TARGET_FILE_DIR:pmc_command>/pmcprof TYPE BIN COMPONENT tools)
  pmc_install_manual(1 tools)
  pmc_install_manual(8 tools)
  foreach(command pmc pmcprof pmcstat)
    install(FILES completions/pmc.bash RENAME ${command} COMPONENT tools
      DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  endforeach()
  # Debian's zsh looks in one directory below /usr, and in another elsewhere.
  foreach(directory vendor-completions site-functions)
    install(FILES completions/_pmc COMPONENT tools
      DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${directory})
  endforeach()
  install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT tools)
  install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR}
    COMPONENT tools PATTERN CMakeLists.txt EXCLUDE)
endif()
