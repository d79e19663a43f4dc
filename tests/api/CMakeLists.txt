# The shared library, on whichever source this machine has.
foreach(name information lending listed_events misuse options overflow short_threads)
  papillon_test(api_${name} SOURCES ${name}.c LIBRARIES papi ${CMAKE_DL_LIBS})
endforeach()
set_tests_properties(api_lending api_misuse api_short_threads PROPERTIES LABELS tsan)
