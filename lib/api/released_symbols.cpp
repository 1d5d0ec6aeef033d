// What programs that were compiled against release 0.1 call. Their ReduceOptions end at `queue`.
#include "flipfold/reduce.hpp"

namespace flipfold {
namespace {

ReduceOptions completed(const ReduceOptions& old) {
  return {old.dims,  old.keepdims,         old.map,        old.init,    old.dtype,
          old.exact, old.items_per_thread, old.block_size, old.threads, old.pool,
          old.queue};
}

}  // namespace

FLIPFOLD_API Layout result_layout(Op op, const Layout& source, const ReduceOptions& options) {
  return options_2::result_layout(op, source, completed(options));
}

namespace detail {

FLIPFOLD_API void reduce(Op op, const RawView& destination, const RawView& source,
                         const ReduceOptions& options) {
  options_2::reduce(op, destination, source, completed(options));
}

FLIPFOLD_API RawArray reduced(Op op, std::optional<DType> result, const RawView& source,
                              const ReduceOptions& options) {
  return options_2::reduced(op, result, source, completed(options));
}

FLIPFOLD_API PreparedCall prepare(Op op, const RawView& destination, const RawView& source,
                                  const ReduceOptions& options) {
  return options_2::prepare(op, destination, source, completed(options));
}

FLIPFOLD_API std::string explain(Op op, const RawView& destination, const RawView& source,
                                 const ReduceOptions& options) {
  return options_2::explain(op, destination, source, completed(options));
}

}  // namespace detail
}  // namespace flipfold
