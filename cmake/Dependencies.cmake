find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

set(TABWRIGHT_PACKAGES libcurl libcjson libwebsockets libpcre2-8 sqlite3 yaml-0.1 libcrypto
                       libjpeg libpng)
pkg_check_modules(TABWRIGHT_DEPS IMPORTED_TARGET GLOBAL ${TABWRIGHT_PACKAGES})
if(NOT TABWRIGHT_DEPS_FOUND)
  message(FATAL_ERROR "A library is missing. On Debian or Ubuntu, run scripts/install-packages.")
endif()

# Only the program reads CSV. libcsv has no pkg-config file.
find_library(TABWRIGHT_CSV csv)
if(NOT TABWRIGHT_CSV)
  message(FATAL_ERROR "libcsv is missing. On Debian or Ubuntu, run scripts/install-packages.")
endif()

# Optional: without it the program has no `worker` and no `batch --nats`.
pkg_check_modules(TABWRIGHT_NATS IMPORTED_TARGET libnats)

set(TABWRIGHT_LIBRARIES PkgConfig::TABWRIGHT_DEPS Threads::Threads m)
