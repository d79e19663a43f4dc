include(CMakePackageConfigHelpers)

set(PAPI_INTERFACE_VERSION 7.2.0.0)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/PAPI)

install(DIRECTORY include/ TYPE INCLUDE FILES_MATCHING PATTERN "*.h")
install(FILES LICENSE TYPE DOC)

# Shared libraries only: many FindPAPI.cmake files prefer a libpapi.a, and then link it bare.
install(TARGETS papi EXPORT PAPI LIBRARY)
if(PAPILLON_OLDER_ABIS)
  install(TARGETS papi_7_0 papi_7_1 LIBRARY NAMELINK_SKIP)
endif()

install(EXPORT PAPI NAMESPACE PAPI:: FILE PAPITargets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(PAPIConfigVersion.cmake
  VERSION ${PAPI_INTERFACE_VERSION} COMPATIBILITY AnyNewerVersion)
install(FILES cmake/PAPIConfig.cmake ${PROJECT_BINARY_DIR}/PAPIConfigVersion.cmake
  DESTINATION ${package_folder})

set(pkgconfig_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH prefix_from_pkgconfig ${pkgconfig_folder} ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH include_from_pkgconfig ${pkgconfig_folder} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
function(install_pkgconfig name version link_flags)
  configure_file(cmake/papi.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
foreach(name papi papi-7.2 papi-${PAPI_INTERFACE_VERSION})
  install_pkgconfig(${name} ${PAPI_INTERFACE_VERSION} -lpapi)
endforeach()
# Whoever asks by this name wants Papillon at run time too, whatever PAPI the system has.
install_pkgconfig(papillon ${PROJECT_VERSION} "-Wl,-rpath,\${libdir} -lpapi")

foreach(kind BINDIR INCLUDEDIR LIBDIR MANDIR)
  file(RELATIVE_PATH ${kind} ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_${kind}})
endforeach()
file(RELATIVE_PATH prefix_from_module
  ${CMAKE_INSTALL_FULL_DATADIR}/modulefiles/papillon ${CMAKE_INSTALL_PREFIX})
configure_file(packaging/modulefile.in modulefile @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/modulefile RENAME ${PROJECT_VERSION}
  DESTINATION ${CMAKE_INSTALL_DATADIR}/modulefiles/papillon)
