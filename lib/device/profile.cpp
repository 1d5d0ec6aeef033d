#include "device/profile.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "core/text.hpp"

namespace flipfold::detail::device {
namespace {

constexpr std::size_t most_file_bytes = 1 << 16;
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

Knobs completed(Knobs given, const Knobs& tuned) {
  if (given.items_per_thread == 0) given.items_per_thread = tuned.items_per_thread;
  if (given.block_size == 0) given.block_size = tuned.block_size;
  return given;
}

std::string as_word(std::string_view name) {
  std::string word(name);
  std::replace(word.begin(), word.end(), ' ', '_');
  return word;
}

/// With one space between words, and none at the ends.
std::string tidy(const std::string& text) {
  std::istringstream words(text);
  std::string line;
  for (std::string word; words >> word;) line += concat(line.empty() ? "" : " ", word);
  return line;
}

std::string identity_of(const DeviceInfo& device) {
  return tidy(concat("device ", device.name, "; ", device.driver, "; ", device.compute_units));
}

/// Calls `visit(call, kind, knobs)` for each entry.
void for_each_entry(auto& profile, const auto& visit) {
  for (std::size_t k = 0; k < profile.moves.size(); ++k)
    visit("reverse", as_word(move_kind_names[k]), profile.moves[k]);
  for (std::size_t k = 0; k < profile.reductions.size(); ++k)
    visit("reduce", as_word(reduce_kind_names[k]), profile.reductions[k]);
}

bool read_entry(Profile& profile, const std::string& line, const DeviceInfo& device) {
  std::istringstream words(line);
  std::string call;
  std::string kind;
  Knobs knobs;
  words >> call >> kind >> knobs.items_per_thread >> knobs.block_size;
  Knobs* const entry = profile.find(call, kind);
  if (words.fail() || !words.eof() || entry == nullptr) return false;
  *entry = knobs;
  return knobs.items_per_thread >= 1 && knobs.items_per_thread <= max_items_per_thread &&
         knobs.block_size >= 1 && knobs.block_size <= device.max_block_size;
}

}  // namespace

Knobs Profile::knobs_for(MoveKind kind, const Knobs& given) const {
  return completed(given, moves[static_cast<std::size_t>(kind)]);
}

Knobs Profile::knobs_for(ReduceKind kind, const Knobs& given) const {
  return completed(given, reductions[static_cast<std::size_t>(kind)]);
}

Knobs* Profile::find(std::string_view call, std::string_view kind) {
  Knobs* found = nullptr;
  for_each_entry(*this, [&](std::string_view its_call, const std::string& its_kind, Knobs& knobs) {
    if (its_call == call && its_kind == kind) found = &knobs;
  });
  return found;
}

ProfileStatus read_profile(Profile& profile, const std::filesystem::path& path,
                           const DeviceInfo& device) {
  profile = {};
  std::ifstream file(path, std::ios::binary);
  if (!file) return ProfileStatus::missing;
  std::string text(most_file_bytes, '\0');
  text.resize(static_cast<std::size_t>(file.read(text.data(), std::ssize(text)).gcount()));
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());

  std::vector<std::string> lines;
  std::istringstream all(text);
  for (std::string line; std::getline(all, line);) {
    line = tidy(line);
    if (!line.empty() && line[0] != '#') lines.push_back(line);
  }
  if (lines.size() < 3 || lines[0] != "flipfold profile 1" || !lines[1].starts_with("device ") ||
      lines.back() != "end")
    return ProfileStatus::damaged;
  if (lines[1] != identity_of(device)) return ProfileStatus::stale;

  Profile read;
  for (std::size_t i = 2; i + 1 < lines.size(); ++i) {
    if (!read_entry(read, lines[i], device)) return ProfileStatus::damaged;
  }
  profile = read;
  return ProfileStatus::loaded;
}

std::string profile_text(const Profile& profile, const DeviceInfo& device) {
  std::string text = concat("flipfold profile 1\n", identity_of(device),
                            "\n# call, kind of plan, items_per_thread, block_size\n");
  for_each_entry(profile, [&](const char* call, const std::string& kind, const Knobs& knobs) {
    if (knobs.block_size != 0)
      text += concat(call, " ", kind, " ", knobs.items_per_thread, " ", knobs.block_size, "\n");
  });
  return text + "end\n";
}

}  // namespace flipfold::detail::device
