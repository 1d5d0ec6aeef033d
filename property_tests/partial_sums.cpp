#include "partial_sums.hpp"

#include <algorithm>

#include "flipfold/flipfold.hpp"
#include "generators/rng.hpp"
#include "targets/device_target.hpp"
#include "testing/hard_sums.hpp"

namespace flipfold::conformance {

Judgement judge_in_parts(const Device& device, const Case& c) {
  if (!invalid_arguments(c, INT32_MAX).empty()) return {Verdict::inconclusive};
  const Memory memory = make_memory(c);
  ReduceOptions options = reduce_options(c);
  options.dtype = destination_element(c).dtype;
  Array<std::byte> on_host = Device::cpu().upload(memory.buffers[0]);
  if (memory.where) options.where = view_of(on_host, *memory.where);
  const AnyArray due = reduce(c.op.value(), view_of(on_host, memory.source), options);

  Rng rng(c.seed);
  const std::vector<bool> named = named_dims(c);
  const auto dim = static_cast<int>(std::ranges::find(named, true) - named.begin());
  const bool can_cut = dim < std::ssize(named);
  Index cuts{0, can_cut ? c.shape[dim] : 0};
  for (int more = 0; can_cut && more < 2; ++more) cuts.push_back(rng.between(0, c.shape[dim]));
  std::ranges::sort(cuts);

  Array<std::byte> resident = device.upload(memory.buffers[0]);
  std::vector<PartialSum> parts;
  for (std::size_t i = 0; i + 1 < cuts.size(); ++i, options.init.reset()) {
    const auto piece_of = [&](const Place& place) {
      const AnyView whole = view_of(resident, place.broadcast_to(c.shape));
      return can_cut ? whole.slice(dim, cuts[i], cuts[i + 1]) : whole;
    };
    if (memory.where) options.where = piece_of(*memory.where);
    parts.push_back(partial_sum(piece_of(memory.source), options));
  }
  rng.shuffle(parts);
  PartialSum merged(due.dtype(), due.shape());
  std::vector<std::int64_t> limbs = merged.limbs();
  for (const PartialSum& part : parts) {
    merged += PartialSum::from_bytes(part.to_bytes());
    std::ranges::transform(limbs, part.limbs(), limbs.begin(), std::plus());
  }

  if (testing::bits_of(c.op == Op::mean ? merged.mean() : merged.value()) != testing::bits_of(due))
    return {Verdict::fail, "its partial sums come to other bits"};
  if (merged.with_limbs(limbs).to_bytes() != merged.to_bytes())
    return {Verdict::fail, "the limbs of its partial sums come to other bytes"};
  return {};
}

}  // namespace flipfold::conformance
