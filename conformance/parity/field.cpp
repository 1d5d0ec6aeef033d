#include "parity/field.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "workers/catalogue.hpp"

namespace flipfold::conformance {
namespace {

void invite_flipfold(Lineup& lineup, const WorkerOptions& options) {
  for (const Field& field : lineup.fields()) {
    if (field.targets.front()->is_flipfold() || !is_device(field.device().id)) continue;
    try {
      auto device = open_target(field.device().id, options);
      if (!device->device().emulated) lineup.targets.push_back(std::move(device));
    } catch (const DeviceNotFound& error) {
      lineup.absent.emplace_back(field.device().id, error.what());
    }
  }
}

}  // namespace

std::vector<Field> Lineup::fields() const {
  std::vector<Field> fields;
  for (const bool is_flipfold : {true, false}) {
    for (const auto& target : targets) {
      if (target->is_flipfold() != is_flipfold) continue;
      const auto field = std::find_if(fields.begin(), fields.end(), [&](const Field& one) {
        return one.device().id == target->device().id;
      });
      (field != fields.end() ? *field : fields.emplace_back()).targets.push_back(target.get());
    }
  }
  return fields;
}

Lineup line_up(const std::vector<std::string>& names, bool only, const WorkerOptions& options) {
  Lineup lineup{open_targets(names, options), {}};
  std::erase_if(lineup.targets, [&](const auto& target) {
    if (!target->device().emulated) return false;
    const char* const reason = "is emulated, and so is never timed";
    if (!names.empty()) detail::refuse(target->name(), " ", reason);
    lineup.absent.emplace_back(target->name(), detail::concat("it ", reason));
    return true;
  });
  if (!only) {
    const bool names_a_peer =
        std::any_of(lineup.targets.begin(), lineup.targets.end(),
                    [](const auto& target) { return is_bundled(target->invocation()); });
    invite_flipfold(lineup, options);
    if (!names_a_peer) {
      for (auto& absence : add_peers(lineup.targets, options)) lineup.absent.push_back(absence);
    }
  }
  for (const auto& target : lineup.targets) target->pause();
  return lineup;
}

}  // namespace flipfold::conformance
