#include "profiler/shared/base/glob.h"

#include "profiler/shared/base/unicode.h"

static bool same_letter(uint8_t a, uint8_t b, bool any_case)
{
    return a == b || ascii_folded(a, any_case) == ascii_folded(b, any_case);
}

/* Only the last star is ever given more text, so the time is at most the product of the lengths. */
bool glob_matches(struct reader glob, struct reader name, bool any_case)
{
    size_t g = 0, n = 0, after_star = 0, star_end = 0;
    while (n < name.left) {
        if (g < glob.left && glob.next[g] == '*') {
            after_star = ++g;
            star_end = n;
        } else if (g < glob.left && same_letter(glob.next[g], name.next[n], any_case)) {
            g++;
            n++;
        } else if (after_star > 0) {
            g = after_star;
            n = ++star_end;
        } else {
            return false;
        }
    }
    while (g < glob.left && glob.next[g] == '*')
        g++;
    return g == glob.left;
}

bool glob_matches_end(struct reader glob, struct reader name, bool any_case)
{
    while (!glob_matches(glob, name, any_case)) {
        const uint8_t *dot = memchr(name.next, '.', name.left);
        if (!dot || (glob.left > 0 && glob.next[0] == '*'))
            return false;
        reader_bytes(&name, (size_t)(dot + 1 - name.next));
    }
    return true;
}
