/* The acceptance kit's site (tests/acceptance/README.md), for tests in C. */
#pragma once

#include "tests/support/testing.h"

typedef struct test_site test_site;

test_site *test_site_start(void);
void test_site_stop(test_site *site);

/* Serves html at path, and returns its URL on site A. {{A}} and {{B}} in it become the origins.
 * Strings from here last until the site stops. */
const char *test_site_page(test_site *site, const char *path, const char *html);
/* The URL of a path on site 'A' or 'B'. */
const char *test_site_url(test_site *site, char which, const char *path);

/* What pages passed to report() since the last call, joined with "|". */
const char *test_site_take_events(test_site *site);
/* The paths that were requested since the last call, joined with "|". */
const char *test_site_take_requests(test_site *site);
