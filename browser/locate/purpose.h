#pragma once

/* What an element is sought for, which narrows a target that is plain text. */
typedef enum {
    TW_PURPOSE_POINT,
    TW_PURPOSE_CLICK,
    TW_PURPOSE_TYPE,
    TW_PURPOSE_CHOOSE,
    TW_PURPOSE_UPLOAD
} tw_purpose;
