# The targets `package' (three .deb files) and `package_source'.
set(CPACK_PACKAGE_CONTACT "The libpmc for Linux authors" CACHE STRING
  "The packages' maintainer")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)

set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(library_package libpmc${PROJECT_VERSION_MAJOR})
set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME ${library_package})
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "The shared library: pmc(3) and pmclog(3).")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libpmc-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS
  "${library_package} (= ${PROJECT_VERSION}), libc6-dev")
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "Headers, static library and manual.")
set(CPACK_DEBIAN_TOOLS_PACKAGE_NAME pmcstat)
set(CPACK_DEBIAN_TOOLS_PACKAGE_RECOMMENDS "${library_package}, \
libllvm14 | libllvm15 | libllvm16 | libllvm17 | libllvm18 | libllvm19")
set(CPACK_DEBIAN_TOOLS_PACKAGE_SUGGESTS libdebuginfod1)
set(CPACK_DEBIAN_TOOLS_DESCRIPTION
  "The tools: pmc(1), pmcstat(8), pmcannotate(8) and pmccontrol(8).")

set(CPACK_SOURCE_GENERATOR TXZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME libpmc-${PROJECT_VERSION})
string(REGEX REPLACE "([][+.*()^$?|])" "\\\\\\1" source ${PROJECT_SOURCE_DIR})
set(CPACK_SOURCE_IGNORE_FILES "^${source}/build[^/]*(/|$)" "^${source}/\\.git(/|$)"
  /_CPack_Packages/ /__pycache__/ "/\\.mypy_cache/")

include(CPack)
