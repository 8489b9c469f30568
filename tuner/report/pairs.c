#include "tuner/report/pairs.h"

json_t *
pairs_list(const json_t *result)
{
    json_t *others = json_at(result, "others");
    return json_array_size(others) ? json_incref(others)
                                   : json_pack("[o]", json_copy((json_t *) result));
}
