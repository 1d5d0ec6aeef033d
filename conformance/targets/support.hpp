// What a target declares that it can be asked. docs/protocol.md defines the line.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cases/case.hpp"
#include "flipfold/device.hpp"
#include "oracle/expectation.hpp"

namespace flipfold::conformance {

/// One `supports` line.
class Support {
 public:
  /// Throws InvalidArgument, which names the word that is wrong and those that are allowed.
  explicit Support(std::string_view line);

  /// All that a key can take.
  static const std::vector<std::string_view>& words_of(std::string_view key);

  /// A key that the line leaves out allows every word, except that `features` then allows none, and
  /// `ops` only reverse and the original operators.
  bool allows(std::string_view key, std::string_view word) const;
  bool allows_recipe(const std::optional<Op>& op, Element element) const;
  bool has_features(bool exact, std::optional<UserOperator> user, bool group) const;
  bool has_features(const Case& c) const;
  bool allows_result(const Case& c) const;
  /// The 32-bit type in which the target gives this call's positions or counts, if it does.
  std::optional<DType> narrow_positions(const Case& c) const;
  bool allows_dims(const Case& c) const;
  bool allows_view(std::string_view key, const Index& shape, const Placement& placement) const;
  bool allows_rank(std::int64_t rank) const { return within("ranks", rank); }
  bool allows(const Case& c) const;
  std::int64_t most_elements() const { return nearest("elements", INT64_MAX).value_or(INT64_MAX); }

  /// The legal value of a knob that is nearest below `wanted`, or else the least. Nothing if the
  /// target has no such knob.
  std::optional<std::int64_t> nearest(std::string_view knob, std::int64_t wanted) const;

  const Differences& differences() const { return differences_; }

 private:
  bool allows_own_result(const Case& c) const;
  bool within(std::string_view key, std::int64_t number) const;

  std::map<std::string, std::vector<std::string>, std::less<>> words_;
  std::map<std::string, std::vector<std::pair<std::int64_t, std::int64_t>>, std::less<>> ranges_;
  Differences differences_;
};

/// The first line that allows the case, or null.
const Support* support_for(std::span<const Support> supports, const Case& c);

/// All that the spec has, on one of flipfold's devices.
std::string everything(const DeviceInfo& device);

/// "reverse", or the operator's name.
std::string_view op_name(const std::optional<Op>& op);
/// As in a case line, but "bytes" for every opaque type.
std::string_view type_name(Element element);

inline constexpr std::array<std::string_view, 4> form_names{"into", "inplace", "alloc", "shared"};

constexpr std::string_view name(Form form) { return form_names[static_cast<std::size_t>(form)]; }

/// Each knob's name, and where a case has it.
inline constexpr std::array<std::pair<const char*, std::optional<std::int64_t> Case::*>, 3> knobs{
    {{"items_per_thread", &Case::items_per_thread},
     {"block_size", &Case::block_size},
     {"threads", &Case::threads}}};

}  // namespace flipfold::conformance
