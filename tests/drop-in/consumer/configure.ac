# Finds PAPI as projects that use Autoconf do. AC_CHECK_LIB links without the header.
AC_INIT([consumer], [1])
AC_PROG_CC
AC_ARG_WITH([papi], [], [CPPFLAGS="-I$withval/include" LDFLAGS="-L$withval/lib"])
AC_CHECK_HEADER([papi.h], [], [AC_MSG_ERROR([no papi.h])])
AC_CHECK_LIB([papi], [PAPI_library_init], [], [AC_MSG_ERROR([no libpapi])])
AC_CHECK_FUNCS([PAPI_start_counters PAPI_flops PAPI_hl_region_begin PAPI_no_such_call])
AC_OUTPUT
