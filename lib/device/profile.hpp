// A device's best knobs for each kind of plan, and their file: see docs/formats.md.
#pragma once

#include <array>
#include <filesystem>
#include <string>

#include "core/reduce_plan.hpp"
#include "core/reverse_plan.hpp"
#include "flipfold/device.hpp"

namespace flipfold::detail::device {

/// A knob of 0 is left to the defaults.
struct Profile {
  std::array<Knobs, move_kind_names.size()> moves{};
  std::array<Knobs, reduce_kind_names.size()> reductions{};

  /// The caller's knobs, with the profile's for those that are not set.
  Knobs knobs_for(MoveKind kind, const Knobs& given) const;
  Knobs knobs_for(ReduceKind kind, const Knobs& given) const;

  /// The entry that has these names, as in "reverse" and "short_rows", or null.
  Knobs* find(std::string_view call, std::string_view kind);
};

/// Leaves `profile` empty unless the whole file is good.
ProfileStatus read_profile(Profile& profile, const std::filesystem::path& path,
                           const DeviceInfo& device);

std::string profile_text(const Profile& profile, const DeviceInfo& device);

}  // namespace flipfold::detail::device
