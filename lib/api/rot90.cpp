#include "api/rot90.hpp"

#include <utility>

#include "core/checks.hpp"
#include "core/text.hpp"
#include "flipfold/reverse.hpp"
#include "flipfold/rot90.hpp"

namespace flipfold::detail {

Rotation::Rotation(const RawView& array, const Rot90Options& turn)
    : source(array.address(), array.layout()),
      options{.dims = {},
              .items_per_thread = turn.items_per_thread,
              .block_size = turn.block_size,
              .threads = turn.threads,
              .pool = turn.pool,
              .queue = turn.queue} {
  if (turn.dims.size() != 2)
    refuse("dims is ", to_string(turn.dims), ", but a rotation needs exactly two");
  const int rank = array.rank();
  checked_dims("dims", turn.dims, rank);
  const int from = static_cast<int>((turn.dims[0] + rank) % rank);
  const int towards = static_cast<int>((turn.dims[1] + rank) % rank);

  const std::int64_t turns = turn.turns & 3;
  if (turns == 1 || turns == 2) options.dims.push_back(from);
  if (turns == 2 || turns == 3) options.dims.push_back(towards);
  if (turns % 2 == 0) return;
  IndexList order;
  for (int d = 0; d < rank; ++d) order.push_back(d);
  std::swap(order[from], order[towards]);
  source = source.permute(order);
}

void rot90(const RawView& destination, const RawView& source, const Rot90Options& options) {
  const Rotation rotation(source, options);
  detail::reverse(destination, rotation.source, rotation.options);
}

RawArray rot90(const RawView& source, const Rot90Options& options) {
  const Rotation rotation(source, options);
  return detail::reversed(rotation.source, rotation.options);
}

}  // namespace flipfold::detail
