// Quarter turns. Each is a reverse of the source, after its two dims are exchanged if need be.
#pragma once

#include <type_traits>

#include "flipfold/array.hpp"
#include "flipfold/options.hpp"

namespace flipfold {
namespace detail {

FLIPFOLD_API void rot90(const RawView& destination, const RawView& source,
                        const Rot90Options& options);
FLIPFOLD_API RawArray rot90(const RawView& source, const Rot90Options& options);

}  // namespace detail

/// `source`, turned as `numpy.rot90` turns it, as a new array on the same device.
template <Input Source>
[[nodiscard]] auto rot90(const Source& source, const Rot90Options& options = {}) {
  return Array<std::remove_const_t<ElementOf<Source>>>(
      detail::rot90(flipfold::view(source), options));
}

/// The same into `destination`, which has the turned shape. They may overlap.
template <Output Destination, Input Source>
void rot90(Destination&& destination, const Source& source, const Rot90Options& options = {}) {
  detail::rot90(flipfold::view(destination), flipfold::view(source), options);
}

/// \cond
template <detail::ReadOnly Destination, Input Source>
FLIPFOLD_ADVISE_WRITABLE rot90(Destination&&, const Source&, const Rot90Options& = {}) = delete;
template <Input Source>
FLIPFOLD_ADVISE("options have names: write rot90(array, {.turns = 3})")
rot90(const Source&, detail::Number auto) = delete;
/// \endcond

}  // namespace flipfold
