AC_INIT([signalbox], [0.1.0])
AC_CONFIG_SRCDIR([lib/error.c])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall -Werror])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_SEARCH_LIBS([pthread_create], [pthread])
AC_SEARCH_LIBS([u8_check], [unistring], [], [AC_MSG_ERROR([libunistring is missing])])

PKG_CHECK_MODULES([DEPS], [libevent_core >= 2.1 libevent_extra libcurl >= 7.80 jansson >= 2.13
	sqlite3 libpcre2-8 yaml-0.1 libmd gumbo libedit libseccomp >= 2.5])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [CHECK_CFLAGS="-Werror"])
AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
	[CHECK_CFLAGS="$CHECK_CFLAGS -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AC_SUBST([CHECK_CFLAGS])

# A call makes some 400 small allocations, which take a quarter of its time in glibc.
AC_ARG_WITH([mimalloc], [AS_HELP_STRING([--without-mimalloc], [use the C library's malloc])])
AS_IF([test "$with_mimalloc" != no && test "$enable_sanitizers" != yes],
	[AC_CHECK_LIB([mimalloc], [mi_malloc], [MALLOC_LIBS=-lmimalloc])])
AC_SUBST([MALLOC_LIBS])

AC_CONFIG_HEADERS([config.h])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
