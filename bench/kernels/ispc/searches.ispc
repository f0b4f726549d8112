// Twins of kernels in chuchu/searches.chuchu.

#include "kernels.h"

export i64 count_byte(const u8 text[], u8 wanted, usize n) {
    int32 found = 0;
    foreach (i = 0 ... n) {
        if (text[i] == wanted) found++;
    }
    return reduce_add(found);
}
