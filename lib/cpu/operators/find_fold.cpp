#include "cpu/simd/fold.hpp"

namespace flipfold::detail::cpu {

const Fold* find_fold(Combine combine, Map map, DType input, DType work, Extra extra) {
  if (facts(combine).words == 1)
    return extra == Extra::none ? find_word_fold(combine, map, input, work) : nullptr;
  if (map != Map::identity) return nullptr;
  return combine == Combine::weighted_add ? find_weighted_fold(input, work, extra)
                                          : find_statistic_fold(combine, input, work, extra);
}

}  // namespace flipfold::detail::cpu
