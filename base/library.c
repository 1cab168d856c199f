/* The public functions that belong to no handle. */
#include <stdlib.h>

#include "tabwright.h"

const char *tw_version(void)
{
    return TW_VERSION;
}

void tw_string_free(char *string)
{
    free(string);
}
