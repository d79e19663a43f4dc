if(PAPILLON_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()
include(../packages/user.cmake)

papillon_user_test(manual test_manual.py)

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
foreach(page IN LISTS pages)
  get_filename_component(name ${page} NAME_WE)
  papillon_user_test(manual_${name} run_page.py ${page})
endforeach()
set_tests_properties(manual_matlab manual_python manual_r PROPERTIES FIXTURES_REQUIRED packages)
