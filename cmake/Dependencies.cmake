find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

# Homebrew's folder is on no compiler's search path on Apple silicon.
if(APPLE)
  execute_process(COMMAND brew --prefix OUTPUT_VARIABLE homebrew OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  list(APPEND CMAKE_PREFIX_PATH ${homebrew})
endif()

set(TABWRIGHT_PACKAGES libcurl libcjson libwebsockets libpcre2-8 sqlite3 yaml-0.1 libcrypto
                       libidn2 libjpeg libpng)
pkg_check_modules(TABWRIGHT_DEPS IMPORTED_TARGET GLOBAL ${TABWRIGHT_PACKAGES})
if(NOT TABWRIGHT_DEPS_FOUND)
  message(FATAL_ERROR "A library is missing. On Debian, Ubuntu or macOS, run scripts/install-packages.")
endif()

# Only the program reads sheets. libcsv has no pkg-config file.
find_library(TABWRIGHT_CSV csv)
find_path(TABWRIGHT_CSV_HEADERS csv.h)
pkg_check_modules(TABWRIGHT_XLSX IMPORTED_TARGET libzip expat)
if(NOT TABWRIGHT_CSV OR NOT TABWRIGHT_CSV_HEADERS OR NOT TABWRIGHT_XLSX_FOUND)
  message(FATAL_ERROR "libcsv, libzip or expat is missing. On Debian, Ubuntu or macOS, run scripts/install-packages.")
endif()
set(TABWRIGHT_SHEET_LIBRARIES ${TABWRIGHT_CSV} PkgConfig::TABWRIGHT_XLSX)

# Optional: without it the program has no `worker` and no `batch --nats`.
pkg_check_modules(TABWRIGHT_NATS IMPORTED_TARGET libnats)

set(TABWRIGHT_LIBRARIES PkgConfig::TABWRIGHT_DEPS Threads::Threads m ${CMAKE_DL_LIBS} $<$<PLATFORM_ID:Darwin>:iconv>)
