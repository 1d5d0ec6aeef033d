#pragma once

#include <string>
#include <type_traits>

#include "flipfold/array.hpp"
#include "flipfold/options.hpp"
#include "flipfold/prepared.hpp"

namespace flipfold {
namespace detail {

FLIPFOLD_API void reverse(const RawView& destination, const RawView& source,
                          const ReverseOptions& options);
FLIPFOLD_API RawArray reversed(const RawView& source, const ReverseOptions& options);
FLIPFOLD_API PreparedCall prepare(const RawView& destination, const RawView& source,
                                  const ReverseOptions& options);
FLIPFOLD_API std::string explain(const RawView& destination, const RawView& source,
                                 const ReverseOptions& options);

}  // namespace detail

/// Reverses `array` in place, with no temporary.
template <Output X>
void reverse(X&& array, const ReverseOptions& options = {}) {
  const auto& both = flipfold::view(array);
  detail::reverse(both, both, options);
}

/// Writes the reverse of `source` to `destination`, which has the same type and shape and is on
/// the same device. They may overlap.
template <Output Destination, Input Source>
void reverse(Destination&& destination, const Source& source, const ReverseOptions& options = {}) {
  detail::reverse(flipfold::view(destination), flipfold::view(source), options);
}

/// The reverse of `source`, as a new array on the same device.
template <Input Source>
[[nodiscard]] auto reversed(const Source& source, const ReverseOptions& options = {}) {
  return Array<std::remove_const_t<ElementOf<Source>>>(
      detail::reversed(flipfold::view(source), options));
}

/// The same call to `reverse`, made ready and not run. Pass one array twice for a call in place.
template <Output Destination, Input Source>
  requires(!detail::Temporary<Destination>)
[[nodiscard]] PreparedCall prepare_reverse(Destination&& destination, const Source& source,
                                           const ReverseOptions& options = {}) {
  return detail::prepare(flipfold::view(destination), flipfold::view(source), options);
}

/// The plan and the launches of the same call to `reverse`, as text for people. It runs nothing.
template <Input Destination, Input Source>
[[nodiscard]] std::string explain_reverse(const Destination& destination, const Source& source,
                                          const ReverseOptions& options = {}) {
  return detail::explain(flipfold::view(destination), flipfold::view(source), options);
}

// The rest catch mistakes.
/// \cond

template <Output Destination, Input Source>
  requires(detail::Temporary<Destination> || detail::Temporary<Source>)
FLIPFOLD_WARN_OF_TEMPORARY [[nodiscard]] PreparedCall prepare_reverse(
    Destination&& destination, Source&& source, const ReverseOptions& options = {}) {
  return prepare_reverse(destination, source, options);
}

template <detail::ReadOnly X>
FLIPFOLD_ADVISE("a const array cannot be reversed in place: write reversed(array)")
reverse(X&&, const ReverseOptions& = {}) = delete;
template <detail::ReadOnly Destination, Input Source>
FLIPFOLD_ADVISE_WRITABLE reverse(Destination&&, const Source&, const ReverseOptions& = {}) = delete;
template <detail::ReadOnly Destination, Input Source>
FLIPFOLD_ADVISE_WRITABLE prepare_reverse(Destination&&, const Source&,
                                         const ReverseOptions& = {}) = delete;
template <Input X>
FLIPFOLD_ADVISE_DIMS reverse(X&&, detail::Number auto) = delete;
template <Input Destination, Input Source>
FLIPFOLD_ADVISE_DIMS reverse(Destination&&, const Source&, detail::Number auto) = delete;
template <Input Source>
FLIPFOLD_ADVISE_DIMS reversed(const Source&, detail::Number auto) = delete;
/// \endcond

}  // namespace flipfold
