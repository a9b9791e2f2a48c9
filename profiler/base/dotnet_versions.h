/* The major versions of .NET that the tests run on. An older one is refused. A newer one is
 * accepted with a warning, and each feature that cannot check its assumptions there is off. */
#pragma once

enum {
    OLDEST_MAJOR_VERSION = 8,
    NEWEST_TESTED_MAJOR_VERSION = 11,
};
